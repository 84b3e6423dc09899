"""Speech under other names, at other depths, and behind the mark of a guess."""

import json

import pytest

from feeds.ways import WAYS, broker, pipe, python, text_file
from streamseg import RecordError, Settings
from streamseg_connectors.feeds import Feed
from streamseg_connectors.intake.detection.messages import kind_of
from streamseg_connectors.intake.feeds import Feeds
from streamseg_connectors.intake.intake import Intake

SAID = [("The kettle is on.", "Ann", 0, 2), ("Yes", "Bo", 3, 4), ("Who has the cups?", "Ann", 5, 7)]

every_way = pytest.mark.parametrize("way", WAYS)


def records(text, speaker, start, end, time=lambda seconds: seconds):
    return [{text: said, speaker: who, start: time(a), end: time(b), "id": 7} for said, who, a, b in SAID]


@every_way
@pytest.mark.parametrize(
    "messages",
    [
        records("text", "speaker_name", "start_time", "end_time"),
        records("text", "speaker", "start", "stop"),
        records("text", "user", "startMs", "endMs", lambda seconds: 1000 * seconds),
        records("text", "username", "timestamp", "finish", "2026-01-05T08:00:0{}Z".format),
        records("sentence", "speaker_id", "startTime", "endTime", "00:0{}".format),
        records("content", "role", "from", "to"),
        records("Inhalt", "Sprecher", "Beginn", "Ende"),
        [{"data": {"title": "Tea", "sentences": records("text", "name", "begin", "end")}}],
        [{"topics": [{"topic": "Tea"}], "turns": records("content", "speaker", "start", "end")}],
        [
            {"type": "transcript", "data": {"is_final": is_final, "utterance": each}}
            for each in records("text", "speaker", "start", "end")
            for is_final in (False, True)
        ],
    ],
)
def test_other_names_and_depths_give_the_same_utterances(way, messages):
    assert way(messages) == (SAID, [])


@pytest.mark.parametrize(
    "header", ["Texte;Locuteur;Début;Fin", "texto;hablante;inicio;fin", "内容;发言人;开始;结束"]
)
def test_columns_in_other_languages(header):
    assert text_file("\n".join([header, *(";".join(map(str, row)) for row in SAID)]), ".csv")[0] == SAID


def turns(word, turn):
    for text, who, start, end in SAID:
        step = (end - start) / len(words := text.split())
        yield turn(who, [word(it, start + at * step, start + (at + 1) * step) for at, it in enumerate(words)])


def element(text, start, end):
    return {"type": "text", "value": text, "ts": start, "end_ts": end}


@every_way
@pytest.mark.parametrize(
    "messages",
    [
        [{"monologues": [*turns(element, lambda who, words: {"speaker": who, "elements": words})]}],
        [*turns(element, lambda who, words: {"type": "final", "speaker": who, "elements": words})],
        [
            *turns(
                lambda text, a, b: {"text": text, "begin": {"relative": a}, "stop": {"relative": b}},
                lambda who, words: {"participant": {"id": 1, "name": who}, "words": words},
            )
        ],
    ],
)
def test_timed_words_at_any_depth(way, messages):
    assert way(messages) == (SAID, [])


@every_way
@pytest.mark.parametrize(
    "extra",
    [
        {"timestamp": "last Tuesday", "user": ["Ann"]},
        {"time": True, "name": "n" * 300, "author": 10**39},
        {"start_time": 1e300, "end_time": {}},
        {"from": "+15550100", "to": "+16660100"},
        {"speaker": None, "name": "club", "start": None, "time": 4},
    ],
)
def test_unusable_synonym_is_ignored(way, extra):
    assert way([{"text": "Tea."} | extra] * 2) == ([("Tea.", None, None, None)] * 2, [])


@pytest.mark.parametrize("way", [broker, pipe])
def test_synonyms_times_in_no_known_unit_cost_no_record(way):
    messages = [{"text": "Tea is up.", "begin": 4e4 * at, "stop": 4e4 * at + 3e4} for at in range(300)]
    assert len(way(messages)[0]) == 300
    with pytest.raises(RecordError):
        way([{"text": it["text"], "start": it["begin"], "end": it["stop"]} for it in messages])


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ({"user": "root", "message": "The disk is nearly full."}, None),
        ({"type": "status", "content": "The line is open now."}, None),
        ({"type": "summary", "data": {"utterances": [{"text": "Tea is up."}]}}, None),
        ({"name": "left", "thumb": 4, "content": "cup"}, "motion"),
        ({"imu": {"x": 1, "y": 2}, "content": "cup"}, "motion"),
    ],
)
def test_logs_statuses_and_frames_are_no_speech(message, kind):
    assert kind_of(message) == kind


@pytest.mark.parametrize("way", [python, pipe])
def test_refusal_of_two_lists_spells_their_keys(way):
    with pytest.raises(RecordError, match=r"'inFrench', 'inDutch'.*WebVTT"):
        way([{"inFrench": [{"text": "Oui."}], "inDutch": [{"text": "Ja."}]}])


def told_by_feed(messages):
    feed = Feed((told := []).append)
    for message in messages:
        feed.decode(message)
    feed.flush()
    return told


def told_by_intake(messages):
    intake = Intake("s", Settings(), (remarks := []).append)
    for message in messages:
        intake.take(message)
    intake.end("end")
    return [each.text for each in remarks]


@pytest.mark.parametrize("told_of", [told_by_feed, told_by_intake])
def test_guesses_that_no_final_repeats_are_counted(told_of):
    guess, other = {"text": "who has the cap", "isFinal": False}, {"text": "The kettle is on."}
    assert told_of([guess, other, {"text": "Who has the cups?"}] * 5) == []
    for messages in ([guess] * 5, [guess, other] * 5):
        (warning,) = told_of(messages)
        assert warning.startswith('left out 5 messages that "isFinal" marks')
    assert [each.split()[2] for each in told_of([guess] * 300)] == ["250", "300"]


def test_guesses_and_the_first_date_outlast_a_restart():
    feeds, restored = Feeds(pytest.fail), Feeds((told := []).append)
    feeds.decode({"text": "Tea.", "time": "2026-01-05T08:00:00Z"})
    feeds.decode({"text": "who has", "partial": True})
    restored.restore(json.loads(json.dumps(feeds.saved())))
    assert restored.decode({"text": "No.", "time": "2026-01-05T08:00:09Z"})[0].start == 9
    restored.flush()
    assert len(told) == 1
