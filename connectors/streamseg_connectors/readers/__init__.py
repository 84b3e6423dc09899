"""Files and pipes in, messages out, each as soon as it is complete. See docs/formats.md."""

from streamseg_connectors.readers.entries import Entry, Notice, Problem, UnreadableError
from streamseg_connectors.readers.formats import read_recording
from streamseg_connectors.readers.recordings import Found, Recording, find_recordings

__all__ = [
    "Entry",
    "Found",
    "Notice",
    "Problem",
    "Recording",
    "UnreadableError",
    "find_recordings",
    "read_recording",
]
