"""The same meeting as each recogniser sends it."""

import io
import json
import re
from pathlib import Path

import pytest

from streamseg_connectors.readers import read_recording

SAMPLES = Path(__file__).resolve().parents[3] / "shared/formats/transcripts"
FEEDS = (
    "assemblyai assemblyai_unformatted aws_transcribe azure deepgram google_v1 google_v2 speechmatics vosk "
    "whisperlive"
)

pytestmark = [
    pytest.mark.skipif(not SAMPLES.is_dir(), reason="the samples in ../shared are absent"),
    pytest.mark.parametrize("name", [f"{name}.jsonl" for name in FEEDS.split()]),
]


def expected(name):
    utterances = json.loads((SAMPLES / "expected.json").read_bytes())["files"][name]["utterances"]
    if name == "assemblyai.jsonl":  # Of a turn's two endings, the plain one is used.
        utterances = [each | {"text": re.sub("[.,:]", "", each["text"].lower())} for each in utterances]
    return [(each["text"], each["speaker"], each["start"], each["end"]) for each in utterances]


@pytest.mark.parametrize("suffix", [".jsonl", ""])
@pytest.mark.parametrize("as_array", [False, True])
def test_file_gives_the_expected_utterances(heard, name, suffix, as_array):
    content = (SAMPLES / name).read_bytes()
    if as_array:
        content = json.dumps([json.loads(line) for line in content.splitlines()], indent=1).encode()
    messages = [entry.message for entry in read_recording(io.BytesIO(content), suffix)]
    assert heard(messages, restarting=True, flush=False) == expected(name)


def test_any_run_may_come_again(heard, name):
    messages = [json.loads(line) for line in (SAMPLES / name).read_bytes().splitlines()]
    right = expected(name)
    for crash in range(1, len(messages) + 1):
        for resume in range(crash - 1, -1, -3):
            assert heard(messages[:crash] + messages[resume:]) == right
