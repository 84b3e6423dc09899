"""An agenda from its file."""

import io
from pathlib import Path

from streamseg import SettingsError, StreamsegError
from streamseg.interface import MAX_TEXT, LineError, Reading, read
from streamseg_connectors.readers.entries import UnreadableError, located
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.other_files import advice_for

# UTF-8 takes up to four for a character.
_MAX_BYTES = 4 * MAX_TEXT
_DOCUMENTS = (b"%PDF-", b"\xd0\xcf\x11\xe0")
_ZIP = b"PK\x03\x04"


def read_agenda(path: Path, encoding: str | None = None) -> Reading:
    """Whatever goes wrong is bad input, and names the file."""
    try:
        return read(_text_of(path, encoding))
    except OSError as error:
        raise StreamsegError(f"{path}: {error.strerror or error}") from None
    except LineError as error:
        raise StreamsegError(located(path, error.line, error.cause)) from None
    except (UnreadableError, SettingsError) as error:
        raise StreamsegError(located(path, getattr(error, "line", None), str(error))) from None


def _text_of(path: Path, encoding: str | None) -> str:
    with path.open("rb") as file:
        is_zip = path.suffix.lower() == ".docx" or file.peek(len(_ZIP)).startswith(_ZIP)
        if is_zip and not advice_for(path.suffix):
            from streamseg_connectors.readers import word

            return "\n".join(row for block in word.blocks_of(file) for row in block.rows)
        content = file.read(_MAX_BYTES + 1)
    if advice_for(path.suffix) or content.startswith(_DOCUMENTS):
        raise UnreadableError(
            "an agenda must be plain text or .docx, not PDF, .doc or a workbook; "
            'copy the list into a .txt file, or export the sheet as "CSV UTF-8"'
        )
    if len(content) > _MAX_BYTES:
        raise UnreadableError(f"an agenda may have {MAX_TEXT:,} characters; give only the list of items")
    lines = Lines(io.BytesIO(content), encoding)
    text = "\n".join(line for _, line in lines)
    if lines.fault:
        raise lines.fault
    return text
