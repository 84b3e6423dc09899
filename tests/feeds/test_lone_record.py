"""A transcript that comes as one record."""

import json

import pytest

from feeds.ways import WAYS, python, text_file
from streamseg import RecordError
from streamseg.records import MAX_TEXT_CHARACTERS
from streamseg_connectors.feeds import Feed
from streamseg_connectors.intake.feeds import Feeds

SENTENCES = [f"The roof of shed {number:03} leaks." for number in range(50)]
LONG = " ".join(SENTENCES)

every_way = pytest.mark.parametrize("way", WAYS)


@every_way
def test_only_record_is_cut_and_shares_its_time(way):
    heard, _ = way([{"text": LONG, "speaker": "A", "start": 10, "end": 110, "language": "en"}])
    assert [each[:2] for each in heard] == [(text, "A") for text in SENTENCES]
    assert [each[2] for each in heard] == pytest.approx(range(10, 110, 2), abs=0.1)
    assert heard[-1][3] == 110


@pytest.mark.parametrize(
    ("line", "count"), [(LONG, 50), ("屋根が漏れています。" * 120, 120), ("the roof leaks again " * 100, 19)]
)
def test_one_line_of_a_text_file_is_cut(line, count):
    heard, _ = text_file(line, ".txt")
    assert len(heard) == count
    assert "".join(text for text, *_ in heard).replace(" ", "") == line.replace(" ", "")


@every_way
@pytest.mark.parametrize("texts", [[LONG, "Yes."], ["Yes.", LONG], [LONG, LONG], ["Yes. No."]])
def test_other_records_keep_their_indices(way, texts):
    assert [text for text, *_ in way([{"text": text} for text in texts])[0]] == texts


def test_lines_that_were_joined_keep_their_times_and_speakers():
    line = " ".join(f"[{at:02}:30] Guest {at % 2}: {text}" for at, text in enumerate(SENTENCES))
    expected = [(text, f"Guest {at % 2}", 60 * at + 30) for at, text in enumerate(SENTENCES)]
    assert [each[:3] for each in text_file(line, ".txt")[0]] == expected


def test_only_a_name_that_recurs_is_a_speaker():
    heard, _ = python([{"text": "Note: it is wet. " + " ".join(f"Chair: {text}" for text in SENTENCES)}])
    assert [each[:2] for each in heard] == [("Note: it is wet.", None), *((it, "Chair") for it in SENTENCES)]


def test_held_record_is_saved_and_the_next_recording_is_cut_too():
    feeds, restored = Feeds(pytest.fail), Feeds(pytest.fail)
    assert feeds.decode({"text": LONG, "start": 0, "end": 9_000, "time_unit": "ms", "ref": "r"}) == []
    restored.restore(json.loads(json.dumps(feeds.saved())))
    assert [(it.text, it.time_unit, it.ref) for it in restored.flush()] == [
        (it, "ms", "r") for it in SENTENCES
    ]
    assert restored.decode({"text": LONG}) == []
    assert len(restored.flush()) == 50


def test_text_beyond_the_limit_of_an_utterance_is_cut_only_if_it_comes_first():
    feed, copies = Feed(), MAX_TEXT_CHARACTERS // len(LONG) + 1
    record = {"text": " ".join([LONG] * copies)}
    assert [each.text for each in feed.decode(record)] == SENTENCES * copies
    with pytest.raises(RecordError, match="limit is 200,000"):
        feed.decode(record)
    with pytest.raises(RecordError, match="limit is 200,000"):
        Feed().decode({"text": "x" * 300_000})
    with pytest.raises(RecordError, match="limit is 4,000,000"):
        Feed().decode({"text": "x " * 2_000_001})
