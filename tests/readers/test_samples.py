"""The same meeting as real tools write it."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).resolve().parents[3] / "shared/formats/transcripts"
EXPORTS = (
    "google_meet.txt otter.txt zoom.txt subtitles.srt whisper.json teams.vtt teams_unpadded.vtt zoom.vtt"
)

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the samples in ../shared are absent")


@pytest.mark.parametrize("name", [*EXPORTS.split(), "youtube_auto.vtt", "google_meet_api.json"])
@pytest.mark.parametrize("with_suffix", [True, False])
def test_export_gives_the_expected_utterances(said, name, with_suffix):
    expected = json.loads((SAMPLES / "expected.json").read_bytes())["files"][name]["utterances"]
    path = SAMPLES / name
    assert said(path.read_bytes(), path.suffix if with_suffix else "") == [
        (each["speaker"], each["start"], each["end"], each["text"]) for each in expected
    ]
