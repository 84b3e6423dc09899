"""ELAN's annotation format, EAF 3.0: a tier of segments, and one that depends on it for each detail."""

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


def elan(recording: FinishedRecording) -> str:
    cues = recording.cues()
    document = Element("ANNOTATION_DOCUMENT", _HEAD, DATE=datetime.now(UTC).isoformat(timespec="seconds"))
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    slots, ids = SubElement(document, "TIME_ORDER"), (f"a{number}" for number in count(1))

    def slot(seconds: float) -> str:
        name = f"ts{len(slots) + 1}"
        SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(round(1_000 * seconds)))
        return name

    def annotate(tier: Element, kind: str, value: str, **links: str) -> str:
        annotation = SubElement(
            SubElement(tier, "ANNOTATION"), kind, links, ANNOTATION_ID=(name := next(ids))
        )
        SubElement(annotation, "ANNOTATION_VALUE").text = one_line(value)
        return name

    segments = SubElement(document, "TIER", TIER_ID="segments", LINGUISTIC_TYPE_REF="segment")
    tiers: dict[str, Element] = {}
    for begin, end, chapter in cues:
        span = {"TIME_SLOT_REF1": slot(begin), "TIME_SLOT_REF2": slot(end)}
        parent = annotate(segments, "ALIGNABLE_ANNOTATION", chapter.label, **span)
        for name, value in _details(chapter).items():
            if name not in tiers:
                links = {"TIER_ID": name, "LINGUISTIC_TYPE_REF": "detail", "PARENT_REF": "segments"}
                tiers[name] = SubElement(document, "TIER", links)
            annotate(tiers[name], "REF_ANNOTATION", value, ANNOTATION_REF=parent)

    # ELAN numbers new annotations from here.
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(int(next(ids)[1:]) - 1)
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="segment", TIME_ALIGNABLE="true")
    tied = "Symbolic_Association"
    SubElement(
        document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="detail", TIME_ALIGNABLE="false", CONSTRAINTS=tied
    )
    SubElement(document, "CONSTRAINT", STEREOTYPE=tied, DESCRIPTION="One to one with its segment")
    indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'


def _details(chapter: Chapter) -> dict[str, str]:
    segment = chapter.segment
    details = {name: ", ".join(getattr(segment, name)) for name in ("keywords", "speakers", "channels")}
    numbers = {"movement": chapter.movement, "item": segment.item, "topic": segment.topic}
    details |= {name: str(value) for name, value in numbers.items() if value is not None}
    return {name: value for name, value in details.items() if value}
