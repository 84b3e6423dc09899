"""The list of exports. A new one is a function from a finished recording to text, and a line here."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from streamseg_connectors.exports import elan, frames, markdown, markers, tables
from streamseg_connectors.exports.chapters import FinishedRecording
from streamseg_connectors.writers.manifest import Manifest

# Bytes. A table of frames is known by the end of its header.
_OPENING = 200_000


class Format(NamedTuple):
    """`ending` follows a recording's name in a folder. `signature` matches the start of such a file.

    The signature only tells an export from a recording, and never lets a file be replaced. A format that has
    no room to say who wrote it is not `signed`, and needs its ending too.
    """

    write: Callable[[FinishedRecording], str | Iterable[str]]
    ending: str
    signature: str
    signed: bool = True

    def is_in(self, path: Path) -> bool:
        if not (self.signed or f".{path.name}".endswith(self.ending)):
            return False
        with suppress(OSError), path.open("rb") as file:
            return bool(re.match(self.signature.encode(), file.read(_OPENING)))
        return False


FORMATS = {
    "vtt": Format(markers.webvtt, ".chapters.vtt", markers.WEBVTT_HEAD),
    "youtube": Format(markers.youtube, ".youtube.txt", r"0:00 .*\n(\d+:\d\d|$)", signed=False),
    "podcast": Format(markers.podcast, ".chapters.json", re.escape(markers.PODCAST_HEAD), signed=False),
    "ffmpeg": Format(markers.ffmpeg, ".ffmetadata", markers.FFMPEG_HEAD),
    "markdown": Format(markdown.markdown, ".chapters.md", markdown.HEAD),
    "csv": Format(tables.table, ".segments.csv", tables.HEAD),
    "audacity": Format(markers.audacity, ".labels.txt", r"\d+\.\d{6}\t\d+\.\d{6}\t", signed=False),
    "elan": Format(elan.elan, ".segments.eaf", r'<\?xml .*\n<ANNOTATION_DOCUMENT AUTHOR="streamseg" FORMAT'),
    "frames": Format(frames.labelled_frames, ".frames.csv", frames.HEAD, signed=False),
}
CLIPS, CLIPS_ENDING, COMBINED, FRAMES = "clips", ".clips", "segments.csv", "frames"


def is_export(path: Path) -> bool:
    """By its name, and by its content or the manifest, since a transcript can resemble either."""
    return any(
        f".{path.name}".endswith(each.ending)
        and (each.is_in(path) or path.name in Manifest(path.parent).origins)
        for each in FORMATS.values()
    )
