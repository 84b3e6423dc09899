"""`streamseg demo`: a bundled meeting, and a simulated glove."""

from pathlib import Path

from streamseg.evaluation import glove
from streamseg_connectors.cli.run import Run
from streamseg_connectors.readers import Entry, Recording

MEETING = Path(__file__).parent.parent / "demo" / "meeting.txt"


def demo(run: Run, part: str | None) -> bool:
    """Both parts, unless one is named or the kind rules one out."""
    part = part or {"text": "meeting", "motion": "glove"}.get(run.settings.kind)
    good = part == "glove" or run.read_all([str(MEETING)])
    if part == "meeting" or run.stop.requested:
        return good
    frames = (Entry(0, {"values": frame.values, "time": frame.time}) for frame in glove.simulate().frames())
    return run.play(Recording("glove", None), frames) and good
