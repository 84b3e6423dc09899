"""A Word document, as Teams and Google Meet save a transcript. Its text is read as Markdown would be."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from streamseg_connectors.intake.detection.lines import are_words
from streamseg_connectors.intake.detection.transcript_headers import parse_header
from streamseg_connectors.readers import captions, plain, table
from streamseg_connectors.readers.entries import Item, Notice, UnreadableError
from streamseg_connectors.readers.formats import BY_SUFFIX
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.other_files import WORKBOOK_ADVICE
from streamseg_connectors.readers.reading import seekable
from streamseg_connectors.readers.speakers import is_name

# Of the unpacked text with its markup. Pictures are never unpacked.
MAX_BYTES, MAX_TAGS = 100_000_000, 3_000_000
MAX_BLOCKS = 200_000
# Enough to tell the layout.
OPENING_LINES = 40

_BODY = re.compile(r"word/document\d*\.xml")
_CUE = re.compile(str(BY_SUFFIX[".vtt"].signature))
_HEADING_STYLE = re.compile(r"Title|Subtitle|Heading(\d)")
_LIST_STYLE = re.compile(r"List(?:Bullet|Number)(\d?)")
_PARAGRAPH, _RUN, _TABLE, _ROW, _CELL = map(qn, ("w:p", "w:r", "w:tbl", "w:tr", "w:tc"))
_TEXT = {qn(f"w:{name}") for name in ("t", "tab", "ptab", "br", "cr", "noBreakHyphen")}
_REMOVED = {qn("w:del"), qn("w:moveFrom")}


class Block(NamedTuple):
    """A paragraph's lines, or a table's rows with tabs between the cells."""

    rows: list[str]
    is_table: bool = False


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    blocks = blocks_of(stream)
    # The turns are either in tables or outside them. The rest is a title, or who took part.
    sizes = [
        sum(len(row) for each in blocks if each.is_table == kind for row in each.rows) for kind in (0, 1)
    ]
    in_tables = sizes[True] > sizes[False]
    rows = [row for each in blocks if each.is_table == in_tables for row in each.rows]
    if all(sizes):
        yield Notice(0, "left out the text outside the tables" if in_tables else "left out the tables")
    opening = list(islice(filter(None, (row.strip()[:1000] for row in rows)), OPENING_LINES))
    if any(map(_CUE.match, opening)):
        yield from captions.read(enumerate(rows, 1))
    elif in_tables and any(parse_header(row).is_sure for row in opening):
        yield from table.read(Lines(io.BytesIO("\n".join(rows).encode())))
    elif opening and not any(are_words([row]) for row in opening[len(opening) // 2 :]):
        raise UnreadableError("this Word document holds no speech; save a table of frames as CSV")
    else:
        lines = enumerate((row.strip() for row in (map(_as_turn, rows) if in_tables else rows)), 1)
        yield from plain.read((line for line in lines if line[1]), is_document=True)


def blocks_of(stream: BinaryIO) -> list[Block]:
    """The body, without what is deleted, drawn, or at the head and foot of its pages."""
    try:
        if (body := parse_xml(_body_of(stream)).find(qn("w:body"))) is not None:
            blocks = list(islice(_blocks(body), MAX_BLOCKS + 1))
            if len(blocks) > MAX_BLOCKS:
                raise UnreadableError(
                    f"a Word document may unpack to {MAX_BLOCKS:,} paragraphs; save it as .txt"
                )
            return blocks
    except UnreadableError:
        raise
    except Exception:  # zipfile, zlib and lxml have no error in common.
        body = None
    raise UnreadableError(
        "this is not a whole Word document, or it has a password; download it again, or save it as .txt"
    )


def _body_of(stream: BinaryIO) -> bytes:
    """python-docx would unpack every member, whatever its size, so it is given only this one."""
    copy = seekable(stream)
    try:
        with ZipFile(copy) as archive:
            members = (each for each in archive.infolist() if _BODY.fullmatch(each.filename))
            member = next(members, None)
            if not member or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                is_workbook = "xl/workbook.xml" in archive.namelist()
                raise UnreadableError(
                    WORKBOOK_ADVICE
                    if is_workbook
                    else "this zip archive is not a Word document; unpack it, or export its text as .txt"
                )
            with archive.open(member) as packed:
                xml = b"" if member.file_size > MAX_BYTES else packed.read(member.file_size)
    finally:
        if copy is not stream:
            copy.close()
    if member.file_size > MAX_BYTES or xml.count(b"<") + xml.count(b"=") // 2 > MAX_TAGS:
        raise UnreadableError(
            f"a Word document may unpack to {MAX_BYTES:,} bytes and {MAX_TAGS:,} tags; save it as .txt"
        )
    return xml


def _within(element: Any, *tags: str) -> Iterator[Any]:
    """The outermost of these, through links, tracked changes and content controls."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _REMOVED:
            yield from _within(child, *tags)


def _blocks(body: Any) -> Iterator[Block]:
    for element in _within(body, _PARAGRAPH, _TABLE):
        if element.tag == _PARAGRAPH:
            text = _text_of(element)
            yield Block((_marker_of(element) + text if text.strip() else "").split("\n"))
            continue
        for row in _within(element, _ROW):
            cells = ["\n".join(map(_text_of, _within(cell, _PARAGRAPH))) for cell in _within(row, _CELL)]
            # A table of one column only draws boxes around paragraphs.
            line = "\t".join(" ".join(cell.split()) for cell in cells)
            yield Block(cells[0].split("\n")) if len(cells) == 1 else Block([line], is_table=True)


def _text_of(paragraph: Any) -> str:
    return "".join(str(part) for run in _within(paragraph, _RUN) for part in run if part.tag in _TEXT)


def _marker_of(paragraph: Any) -> str:
    """Markdown's, for a heading or an item of a list."""
    style = paragraph.style or ""
    if heading := _HEADING_STYLE.fullmatch(style):
        return "#" * min(int(heading[1] or 0) + 1, 6) + " "
    if (numbering := paragraph.pPr.numPr if paragraph.pPr is not None else None) is not None:
        return "  " * min(numbering.ilvl.val if numbering.ilvl is not None else 0, 8) + "- "
    listed = _LIST_STYLE.fullmatch(style)
    return "  " * (int(listed[1] or 1) - 1) + "- " if listed else ""


def _as_turn(row: str) -> str:
    """A row of a table that has no header, as "0:05 Chair: Good morning."."""
    *others, speech = row.rstrip("\t").split("\t")
    names = [cell.removesuffix(":") for cell in others if is_name(cell.removesuffix(":"))]
    rest = [cell for cell in others if cell and cell.removesuffix(":") not in names[:1]]
    return " ".join([*rest, *(f"{name}:" for name in names[:1]), speech])
