"""One tier of an ELAN file."""

import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

from streamseg import RecordError
from streamseg_connectors.readers.label_files.marks import Mark, content_of
from streamseg_connectors.readers.label_files.names import UNNAMED

_ANNOTATIONS = "ANNOTATION/*"


def read(path: Path, tier: str | None, take: str | None) -> list[Mark]:
    """`take` is the name of the take's file, which may be linked with an offset."""
    content = content_of(path)
    try:
        document = fromstring(content.lstrip())
    except (ParseError, LookupError, ValueError) as error:
        raise RecordError(f"{path}: this is no whole ELAN file ({error}); save it again from ELAN") from None
    if (header := document.find("HEADER")) is None:
        raise RecordError(f"{path}: this is no ELAN file")
    if (unit := header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
        raise RecordError(
            f"{path}: its times are in {unit}; save it again from ELAN, which uses milliseconds"
        )
    tiers = {each.get("TIER_ID", ""): each for each in document.iterfind("TIER")}
    if (name := _chosen(path, tiers, tier)) is None:
        return []
    slots = {
        each.get("TIME_SLOT_ID"): each.get("TIME_VALUE", "") for each in document.iterfind("TIME_ORDER/*")
    }
    by_id = {each.get("ANNOTATION_ID"): each for each in document.iterfind(f"TIER/{_ANNOTATIONS}")}
    words = _words_for_letters(tiers.get("movement")) if name == "segments" else {}

    def mark(annotation: Element) -> Mark:
        text, timed = _text(annotation), annotation
        if UNNAMED.fullmatch(text):
            text = words.get(annotation.get("ANNOTATION_ID"), text)
        for _ in tiers:
            if not timed.get("PREVIOUS_ANNOTATION") and (parent := timed.get("ANNOTATION_REF")) in by_id:
                timed = by_id[parent] if parent else timed
        try:
            start, end = (int(slots[timed.get(f"TIME_SLOT_REF{n}")]) + _offset(header, take) for n in (1, 2))
            return Mark(start / 1_000, end / 1_000, text)
        except (KeyError, ValueError, OverflowError):
            raise RecordError(
                f'{path}: "{text}" on the tier "{name}" has no times of its own; '
                "align it in ELAN, or give another --tier"
            ) from None

    return [mark(each) for each in tiers[name].iterfind(_ANNOTATIONS)]


def _text(annotation: Element) -> str:
    return (annotation.findtext("ANNOTATION_VALUE") or "").strip()


def _chosen(path: Path, tiers: dict[str, Element], wanted: str | None) -> str | None:
    """By default the one tier with text that is below no other such."""
    filled = [name for name, each in tiers.items() if any(map(_text, each.iterfind(_ANNOTATIONS)))]
    if wanted is None:
        fitting = [name for name in filled if tiers[name].get("PARENT_REF") not in filled]
    else:
        fitting = [wanted] if wanted in tiers else [name for name in tiers if name.lower() == wanted.lower()]
    if len(fitting) == 1 or not filled:
        return next(iter(fitting), None)
    cause = "several tiers could hold the movements" if wanted is None else f'it has no tier "{wanted}"'
    raise RecordError(f"{path}: {cause}; give --tier one of {', '.join(map(repr, fitting or filled))}")


def _words_for_letters(tier: Element | None) -> dict[str | None, str]:
    """An export with no model has a letter under each segment, and a person may write the name there."""
    annotations = [] if tier is None else tier.findall(_ANNOTATIONS)
    named = (each for each in annotations if not re.fullmatch("[A-Z]{0,2}", _text(each)))
    return {each.get("ANNOTATION_REF"): _text(each) for each in named}


def _offset(header: Element, take: str | None) -> int:
    """The milliseconds into the take at which ELAN's time line begins."""
    for link in header:
        if unquote(link.get("LINK_URL") or link.get("MEDIA_URL") or "").rpartition("/")[2] == take:
            return int(link.get("TIME_ORIGIN", 0))
    return 0
