"""Damaged copies of a model-written sample of each format give records or one of our own errors."""

import io
import json
import random
import re
from contextlib import suppress

import pytest

from readers.test_motion_binary import VALUES, c3d_file, saved
from readers.test_motion_exports import EXPORTS
from readers.test_streams import MEETINGS
from streamseg import Agenda, RecordError, SettingsError
from streamseg.records import as_record
from streamseg_connectors.feeds import Feed
from streamseg_connectors.intake.devices import DeviceFrames, Layout
from streamseg_connectors.intake.payloads import items_in
from streamseg_connectors.readers import Entry, UnreadableError, read_recording

ROUNDS = 25


def rows(row):
    return "".join(row.replace("N", str(number)) + "\n" for number in range(1, 10))


PAYLOADS = {
    "lines": "time,thumb,acc_x,label\ns,deg,g,-\n" + rows("0.0N,4N,-1.5,rest"),
    "bare lines": rows("81N0;4,N;12"),
    "dated lines": "date\tthumb\n" + rows("2026-03-02T10:00:0N.5Z\t4N"),
    "own form": rows('{"values": {"thumb": N, "ring": null}, "time": 0.N, "ref": "fN", "seq": N}'),
    "nested": rows('{"ts": 177000000000N, "flex": [4N, 12], "imu": {"acc": {"x": 0.1}}, "battery": 87}'),
    "arrays": "[[10, 1.5, 2],\n[20, 1.25, 3],\n[30, null, 1]]",
}
FILES = {
    **{name: (suffix, first + second) for name, (suffix, first, second) in MEETINGS.items()},
    "whisper": (".json", '{"segments": [\n{"start": "0:01", "end": 2.5, "text": " Hi."},\n"Bye."\n]}'),
    "meet": (".json", '[{"name": "conferenceRecords/1", "text": "Hi.", "startTime": "2026-03-02T10:00Z"}]'),
    "teams": (".vtt", "WEBVTT\n\na/1-0\n0:0:1.5 --> 0:0:2.40\n<v Chair>Tea &amp; <i>cake</i></v>\n\n"),
    "zoom": (".txt", "[Chair] 10:59:31\nGood morning.\n\n[00:01.000 --> 00:04.200] Guest: Hello.\n"),
    **{name: (suffix, text) for name, (text, suffix, *_) in EXPORTS.items()},
    **{name: (".txt", text) for name, text in PAYLOADS.items()},
    "xsens": (".txt", "// Update Rate: 100.0Hz\nPacketCounter,SampleTimeFine,Acc_X\n" + rows("N,5N00,0.N")),
    "npy": (".npy", saved(VALUES[:3])),
    "npy by column": (".npy", saved(VALUES[:3].T)),
    "c3d": (".c3d", c3d_file(["Head"], analog=1)),
}
WORD = {"word": "tea", "text": "tea", "start": 1, "end": 2.5, "speaker": 0}
FEEDS = {
    "deepgram": {
        "type": "Results",
        "is_final": True,
        "start": 1,
        "duration": 2,
        "channel_index": [0, 2],
        "channel": {"alternatives": [{"transcript": "tea tea", "words": [WORD, WORD | {"speaker": 1}]}]},
    },
    "flux": {"type": "TurnInfo", "event": "EndOfTurn", "turn_index": 0, "transcript": "tea", "words": [WORD]},
    "assemblyai": {
        "type": "Turn",
        "turn_order": 0,
        "end_of_turn": True,
        "transcript": "tea",
        "words": [WORD],
    },
    "amazon": {
        "Results": [
            {
                "ResultId": "r",
                "IsPartial": False,
                "Alternatives": [{"Transcript": "tea", "Items": [{"Content": "tea", "StartTime": 1}]}],
            }
        ]
    },
    "azure": {"RecognitionStatus": "Success", "NBest": [{"Display": "Tea."}], "Offset": 10, "Duration": 20},
    "google": {
        "results": [
            {
                "isFinal": True,
                "resultEndTime": {"seconds": 2, "nanos": 5},
                "alternatives": [{"transcript": "tea", "words": [{"word": "tea", "endTime": "1.5s"}]}],
            }
        ]
    },
    "speechmatics": {
        "message": "AddTranscript",
        "metadata": {"start_time": 1},
        "results": [{"type": "word", "end_time": 2, "alternatives": [{"content": "tea", "speaker": "S1"}]}],
    },
    "vosk": {"text": "tea", "result": [WORD]},
    "whisperlive": {"uid": "a", "segments": [WORD | {"completed": True}]},
}
AGENDAS = {
    "outline": "# Club\nDate: 3 May\n\n## Agenda\n1. **Roof** (10 min)\n   a) tiles\n2. Fees - 1/2 hour\n",
    "slots": "Club\n\n9:30-9:40 Roof\n- tiles\n10.00 Fees\n十一、屋顶（10分钟）\n",
    "plain": "Roof (10)\nThe tiles are off.\n\nFees (5)\nwho pays\n",
    "table": '#,Start,Topic,Minutes,Notes\n1,9:30,Roof,10,"tiles,\nfelt"\n1.1,9:40,Fees,0:05,\n',
    "markdown": "| Topic | Time |\n|--|--|\n| Roof | 10 |\n| ~~Bar~~ | 5m |\n",
    "json": '{"items": [{"title": "Roof", "notes": ["tiles"], "duration": "1h30"}, "Fees"]}',
}

TOKEN = re.compile(rb'"\w*"|[\w.]+|.', re.DOTALL)
DAMAGE = [
    *(each.encode() for each in '\n\r\t ,;|"[]{}()<>:#-.\\²٣\0'),
    *b'0 -1 1e999 1e308 1e-320 nan NaN Infinity null true [] {} [[1]] "" "\\ud800" 0:00 25:61 \xff'.split(),
    b"9" * 400,
]


def mutated(data, rng):
    tokens = TOKEN.findall(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(tokens) + 1)
        other = rng.randrange(len(tokens) + 1)
        inserted = rng.choice([[], [rng.choice(DAMAGE)], [rng.choice(DAMAGE)], tokens[other : other + 8]])
        tokens[start : start + rng.choice([0, 1, 1, 1, 8, len(tokens)])] = inserted
    return b"".join(tokens)


def with_another_value(value, rng):
    """JSON that is still valid, which changes to its text seldom leave."""
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.1:
        return rng.choice(
            [None, True, -1, 1e308, 10**400, float("nan"), "", "x", [], {}, [[]], [{}], [value]]
        )
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed = value.copy()
    changed[key] = with_another_value(value[key], rng)
    return changed


def as_bytes(sample):
    return sample.encode() if isinstance(sample, str) else sample


def records_of_file(data, suffix, kind="auto"):
    records = []
    with suppress(UnreadableError):
        for item in read_recording(io.BytesIO(data), suffix, kind):
            with suppress(RecordError):
                records += [as_record(item.message)] if isinstance(item, Entry) else []
    return records


def frames_of_payloads(data):
    decoder, frames = DeviceFrames(Layout(), lambda _: None), []
    for payload in (data, *data.splitlines()):
        with suppress(RecordError):
            for item in items_in(payload):
                with suppress(RecordError):
                    frames += decoder.decode(item, None)
    json.dumps(decoder.saved(), allow_nan=False)
    return frames + decoder.flush()


def utterances_of_message(message):
    feed = Feed(lambda _: None)
    try:
        return feed.decode(message) + feed.flush()
    except RecordError:
        return feed.flush()


def items_of_agenda(data):
    with suppress(SettingsError):
        return Agenda.parse(data.decode(errors="replace")).items
    return ()


@pytest.mark.parametrize(("suffix", "sample"), FILES.values(), ids=FILES)
def test_file(suffix, sample):
    rng, data = random.Random(0), as_bytes(sample)
    assert records_of_file(data, suffix)
    for _ in range(ROUNDS):
        kind = rng.choice(["auto", "auto", "text", "motion"])
        records = records_of_file(mutated(data, rng), rng.choice([suffix, ""]), kind)
        assert len({len(record.values) for record in records if hasattr(record, "time")}) <= 1


@pytest.mark.parametrize("sample", PAYLOADS.values(), ids=PAYLOADS)
def test_payload(sample):
    rng, data = random.Random(0), sample.encode()
    assert frames_of_payloads(data)
    for _ in range(ROUNDS):
        assert len({len(frame.values) for frame in frames_of_payloads(mutated(data, rng))}) <= 1


@pytest.mark.parametrize("message", FEEDS.values(), ids=FEEDS)
def test_feed(message):
    rng = random.Random(0)
    assert utterances_of_message(message)
    for _ in range(ROUNDS):
        for damaged in (mutated(json.dumps(message).encode(), rng), with_another_value(message, rng)):
            assert all(as_record(each) == each for each in utterances_of_message(damaged))


@pytest.mark.parametrize("sample", AGENDAS.values(), ids=AGENDAS)
def test_agenda(sample):
    rng, data = random.Random(0), sample.encode()
    assert items_of_agenda(data)
    for _ in range(ROUNDS):
        assert all(item.title.strip() for item in items_of_agenda(mutated(data, rng)))
