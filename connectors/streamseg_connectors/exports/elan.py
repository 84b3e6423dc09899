"""ELAN's annotation format, EAF 3.0: a tier for each level, and one that depends on it for each detail."""

from datetime import UTC, datetime
from itertools import count
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from streamseg_connectors.exports.chapters import Chapter, FinishedRecording, one_line

_HEAD = {
    "AUTHOR": "streamseg",
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
# The name, whether it has times, and its constraint. Only finer levels need the second.
_DEPENDENT_TYPES = (
    ("detail", "false", "Symbolic_Association", "One to one with its segment"),
    ("part", "true", "Included_In", "Within its segment"),
)


def elan(recording: FinishedRecording) -> str:
    levels = [recording.cues(chapters) for chapters in recording.levels()]
    document = Element("ANNOTATION_DOCUMENT", _HEAD, DATE=datetime.now(UTC).isoformat(timespec="seconds"))
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    slots, ids = SubElement(document, "TIME_ORDER"), (f"a{number}" for number in count(1))

    def slot(seconds: float) -> str:
        name = f"ts{len(slots) + 1}"
        SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(round(1_000 * seconds)))
        return name

    def span(begin: float, end: float) -> dict[str, str]:
        return {"TIME_SLOT_REF1": slot(begin), "TIME_SLOT_REF2": slot(end)}

    def annotate(tier: Element, kind: str, value: str, **links: str) -> str:
        annotation = SubElement(
            SubElement(tier, "ANNOTATION"), kind, links, ANNOTATION_ID=(name := next(ids))
        )
        SubElement(annotation, "ANNOTATION_VALUE").text = one_line(value)
        return name

    place = {"LINGUISTIC_TYPE_REF": "segment"}
    for level, cues in enumerate(levels, 1):
        suffix = f"-{level}" * (level > 1)
        segments = SubElement(document, "TIER", place, TIER_ID=(own := f"segments{suffix}"))
        tiers: dict[str, Element] = {}
        for begin, end, chapter in cues:
            parent = annotate(segments, "ALIGNABLE_ANNOTATION", chapter.label, **span(begin, end))
            for name, value in _details(chapter).items():
                if name not in tiers:
                    kind = "detail" if level == 1 else "part"
                    links = {"TIER_ID": name + suffix, "LINGUISTIC_TYPE_REF": kind, "PARENT_REF": own}
                    tiers[name] = SubElement(document, "TIER", links)
                # pympi cannot follow a reference into a tier that has both a parent and times of its own.
                if level == 1:
                    annotate(tiers[name], "REF_ANNOTATION", value, ANNOTATION_REF=parent)
                else:
                    annotate(tiers[name], "ALIGNABLE_ANNOTATION", value, **span(begin, end))
        place = {"LINGUISTIC_TYPE_REF": "part", "PARENT_REF": own}

    # ELAN numbers new annotations from here.
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(int(next(ids)[1:]) - 1)
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="segment", TIME_ALIGNABLE="true")
    dependents = _DEPENDENT_TYPES[: len(levels)]
    for name, is_aligned, stereotype, _ in dependents:
        links = {"LINGUISTIC_TYPE_ID": name, "TIME_ALIGNABLE": is_aligned, "CONSTRAINTS": stereotype}
        SubElement(document, "LINGUISTIC_TYPE", links)
    for *_, stereotype, description in dependents:
        SubElement(document, "CONSTRAINT", STEREOTYPE=stereotype, DESCRIPTION=description)
    indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'


def _details(chapter: Chapter) -> dict[str, str]:
    segment = chapter.segment
    details = {name: ", ".join(getattr(segment, name)) for name in ("keywords", "speakers", "channels")}
    # A model's name stands in the segment's own tier alone, so that there is one place to correct it.
    numbers = {
        "movement": None if segment.movement else chapter.movement,
        "item": segment.item,
        "topic": segment.topic,
    }
    details |= {name: str(value) for name, value in numbers.items() if value is not None}
    return {name: value for name, value in details.items() if value}
