"""Bytes from a file or a pipe as they arrive, until its end or until the user asks to stop."""

import io
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any, BinaryIO

from streamseg_connectors.readers.entries import UnreadableError

POLL_SECONDS = 0.05


class Stop:
    """Turns Ctrl-C and SIGTERM into a request that cuts short a wait for input, but never the engine."""

    def __init__(self) -> None:
        self.requested = False
        self._waiting = False

    def listen(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._request)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """A block that a request ends quietly."""
        with suppress(KeyboardInterrupt):
            self._waiting = True
            try:
                yield
            finally:
                self._waiting = False

    def _request(self, number: int, frame: FrameType | None) -> None:
        self.requested = True
        # Whoever asks twice does not want to wait.
        signal.signal(number, signal.SIG_DFL)
        if self._waiting:
            raise KeyboardInterrupt


def open_live(path: Path | None, follow: bool, stop: Stop) -> BinaryIO:
    """Open a file, or standard input. A stop reads as its end, so readers hand over what they hold."""
    # Opening a named pipe waits for its writer.
    with _failure_as_unreadable(), stop.waiting():
        file = io.FileIO(path) if path else io.FileIO(0, closefd=False)
        return io.BufferedReader(_LiveFile(file, follow and file.seekable(), stop))
    return io.BytesIO()


@contextmanager
def _failure_as_unreadable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from error


class _LiveFile(io.RawIOBase):
    def __init__(self, file: io.FileIO, follow: bool, stop: Stop) -> None:
        self._file, self._follow, self._stop = file, follow, stop

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        """Only a finished file is, since readers read ahead in a seekable stream."""
        return self._file.seekable() and not self._follow

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    @property
    def name(self) -> object:
        return self._file.name

    def readinto(self, buffer: Any) -> int:
        with _failure_as_unreadable(), self._stop.waiting():
            while not self._stop.requested:
                count = self._file.readinto(buffer)
                if count or (count == 0 and not self._follow):
                    return count
                if self._follow and not self._is_only_added_to():
                    raise UnreadableError(
                        "the file shrank or was replaced; --follow needs one that only grows"
                    )
                time.sleep(POLL_SECONDS)
        return 0

    def _is_only_added_to(self) -> bool:
        opened, named = os.fstat(self._file.fileno()), os.stat(self._file.name)  # noqa: PTH116 (0 for stdin)
        return os.path.samestat(opened, named) and opened.st_size >= self._file.tell()

    def close(self) -> None:
        self._file.close()
        super().close()
