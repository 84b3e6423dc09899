"""What the formats share whose rows a library decodes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO, TypeAlias

from streamseg_connectors.intake.tables.columns import Column
from streamseg_connectors.intake.tables.sample import hold_back, settle
from streamseg_connectors.readers.entries import Entry, Item, Notice, UnreadableError
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.reading import seekable

BLOCK_VALUES = 100_000
# For what a library can only unpack whole.
MAX_BYTES = 2**31
SECONDS = "time (s)"

Row: TypeAlias = Sequence[Any]


@contextmanager
def opened(stream: BinaryIO, format: str) -> Iterator[BinaryIO]:
    """The stream, made seekable. Whatever a library raises within is taken for damage to the file."""
    try:
        with ExitStack() as stack:
            file = seekable(stream)
            yield file if file is stream else stack.enter_context(file)
    except UnreadableError:
        raise
    except Exception as error:  # The libraries raise every kind, from KeyError to MemoryError.
        cause = "".join(filter(str.isprintable, str(error)[:120])) or type(error).__name__
        raise UnreadableError(f"cannot read this as {format} ({cause}); copy or save it again") from error


def check_size(what: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(
            f"{what} unpacks to {size:,} bytes, over the limit of {MAX_BYTES:,}; "
            "save the motion by itself, or in shorter parts"
        )


def read_recordings(
    format: str,
    names: Sequence[str],
    recordings: Iterable[Iterator[Row]],
    remark: str = "",
    rate: float | None = None,
    *,
    has_header: bool = True,
    origin: float = 0.0,
) -> Iterator[Item]:
    """The notice, and each recording's frames. Without `has_header`, the names say nothing of the roles.

    `origin` is the seconds that were taken off the times.
    """
    check_width(len(names), 0)
    header = names if has_header else [""] * len(names)
    columns: list[Column] = []
    for recording in recordings:
        sample, rows = hold_back(recording, lambda row: row, header)
        if not sample:
            continue
        settled, timing = settle(header, sample, rate)
        if columns:
            yield Entry(0, {"control": "end"})
            frames = Frames(format, 0, columns, timing)
        else:
            columns = [column._replace(name=name) for column, name in zip(settled, names, strict=True)]
            frames = Frames(format, 0, columns, timing)
            yield Notice(0, frames.notice().message + remark)
        frames.origin = origin
        yield from frames.read((0, row) for row in rows)
