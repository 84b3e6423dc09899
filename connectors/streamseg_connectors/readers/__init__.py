"""Files and pipes in, messages out, each as soon as it is complete. See docs/formats.md."""

from streamseg_connectors.readers.entries import Entry, Notice, Problem, UnreadableError
from streamseg_connectors.readers.reading import Hints, read_recording
from streamseg_connectors.readers.recordings import Found, Recording, find_recordings

__all__ = [
    "Entry",
    "Found",
    "Hints",
    "Notice",
    "Problem",
    "Recording",
    "UnreadableError",
    "find_recordings",
    "read_recording",
]
