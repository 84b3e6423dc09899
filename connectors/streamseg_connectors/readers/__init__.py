"""Transcript files and pipes in, messages out, each as soon as it is complete. See docs/formats.md."""

from streamseg_connectors.readers.entries import Entry, Problem, UnreadableError
from streamseg_connectors.readers.formats import read_transcript
from streamseg_connectors.readers.recordings import Found, Recording, find_recordings

__all__ = ["Entry", "Found", "Problem", "Recording", "UnreadableError", "find_recordings", "read_transcript"]
