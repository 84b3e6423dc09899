"""A Word document, as Teams and Google Meet save a transcript. Its paragraphs are read as plain text."""

from collections.abc import Iterator
from typing import BinaryIO
from zipfile import BadZipFile

import docx

from streamseg_connectors.readers import plain
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.reading import seekable


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    try:
        paragraphs = docx.Document(seekable(stream)).paragraphs
    except (BadZipFile, KeyError, SyntaxError, ValueError):
        raise UnreadableError("this is not a whole Word document; download or save it again") from None
    rows = (row.strip() for paragraph in paragraphs for row in paragraph.text.splitlines())
    yield from plain.read(enumerate(filter(None, rows), 1))
