"""What holds for every recogniser, on model-written sessions in each one's own form."""

import copy
import json
import random
import re

import pytest

from streamseg import RecordError
from streamseg_connectors.intake.feeds import Feeds, is_feed_message
from streamseg_connectors.intake.feeds.memory import REMEMBERED

FIRST = ["The roof leaks again.", "Yes please.", "Yes please.", "Who has a ladder?"]
SECOND = ["Back to our garden.", "Plant more beans."]


def timed(lines):
    """Each line as its number, its text, and (word, start, end) for each word."""
    for number, line in enumerate(lines):
        start = 5 * number + 1
        yield number, line, [(w, start + n / 2, start + n / 2 + 0.5) for n, w in enumerate(line.split())]


def deepgram(lines, session):
    def result(words, is_final):
        best = {
            "transcript": " ".join(word for word, _, _ in words),
            "words": [{"punctuated_word": w, "start": start, "end": end} for w, start, end in words],
        }
        return {
            "type": "Results",
            "start": words[0][1],
            "duration": len(words) / 2,
            "is_final": is_final,
            "channel": {"alternatives": [best]},
            "metadata": {"request_id": session},
        }

    for _, _, words in timed(lines):
        yield from (result(words, False), result(words[:1], True), result(words[1:], True))
        yield {"type": "UtteranceEnd", "channel": [0, 1], "last_word_end": words[-1][2]}
    yield {"type": "Metadata", "request_id": session}


def assemblyai(lines, session):
    yield {"type": "Begin", "id": session, "expires_at": 1}
    for number, line, words in timed(lines):
        turn = {"type": "Turn", "turn_order": number, "transcript": line}
        turn["words"] = [{"text": w, "start": start * 1000, "end": end * 1000} for w, start, end in words]
        yield turn | {"end_of_turn": False}
        yield turn | {"end_of_turn": True, "turn_is_formatted": False}
        yield turn | {"end_of_turn": True, "turn_is_formatted": True, "transcript": line.upper()}
    yield {"type": "Termination", "audio_duration_seconds": 20}


def aws(lines, session):
    for number, line, words in timed(lines):
        result = {"ResultId": f"{session}{number}", "StartTime": words[0][1], "EndTime": words[-1][2]}
        result["Alternatives"] = [{"Transcript": line, "Items": [{"Content": w} for w, _, _ in words]}]
        for is_partial in (True, False):
            yield {"Transcript": {"Results": [result | {"IsPartial": is_partial}]}}


def azure(lines, session):
    for number, line, words in timed(lines):
        times = {
            "Id": f"{session}{number}",
            "Offset": int(words[0][1] * 1e7),
            "Duration": len(words) * 5_000_000,
        }
        yield times | {"Text": line[:5]}
        yield times | {"RecognitionStatus": "Success", "NBest": [{"Display": line}]}
    yield {"RecognitionStatus": "EndOfDictation", "Offset": 0, "Duration": 0}


def google(lines, _):
    so_far = []
    for _, line, words in timed(lines):
        so_far = so_far + [
            {"word": w, "startTime": f"{start}s", "endTime": f"{end}s"} for w, start, end in words
        ]
        yield {"results": [{"alternatives": [{"transcript": line[:5]}], "stability": 0.5}]}
        yield {"results": [{"alternatives": [{"transcript": f" {line}", "words": so_far}], "isFinal": True}]}


def speechmatics(lines, session):
    def item(kind, content, start, end):
        return {"type": kind, "start_time": start, "end_time": end, "alternatives": [{"content": content}]}

    yield {"message": "RecognitionStarted", "id": session}
    for _, line, words in timed(lines):
        items = [item("word", w.strip(".?"), start, end) for w, start, end in words]
        items.append(item("punctuation", line[-1], words[-1][2], words[-1][2]) | {"is_eos": True})
        yield {"message": "AddPartialTranscript", "results": items}
        for part in (items[:1], items[1:-1], items[-1:]):
            yield {"message": "AddTranscript", "results": part}
    yield {"message": "EndOfTranscript"}


def vosk(lines, _):
    for _, line, words in timed(lines):
        yield {"partial": line[:5]}
        yield {"text": line, "result": [{"word": w, "start": start, "end": end} for w, start, end in words]}
        yield {"text": ""}


def whisperlive(lines, session):
    yield {"uid": session, "message": "SERVER_READY"}
    done = []
    for _, line, words in timed(lines):
        segment = {"start": f"{words[0][1]:.3f}", "end": f"{words[-1][2]:.3f}", "text": f" {line}"}
        yield {"uid": session, "segments": [*done, segment | {"completed": False}]}
        done = [*done[-9:], segment | {"completed": True}]
        yield {"uid": session, "segments": done}


NAMING_SESSIONS = [deepgram, assemblyai, aws, azure, speechmatics, whisperlive]
every_recogniser = pytest.mark.parametrize("send", [*NAMING_SESSIONS, google, vosk])


def said(*sessions):
    return [(line, None, words[0][1], words[-1][2]) for each in sessions for _, line, words in timed(each)]


@every_recogniser
@pytest.mark.parametrize("second_id", ["a", "b"])
@pytest.mark.parametrize("restarting", [False, True])
def test_reconnection_loses_nothing(heard, send, second_id, restarting):
    messages = [*send(FIRST, "a"), *send(SECOND, second_id)]
    assert heard(messages, restarting=restarting) == said(FIRST, SECOND)


@pytest.mark.parametrize("send", NAMING_SESSIONS)
def test_same_audio_in_a_new_session_is_new(heard, send):
    messages = [message for session in "abc" for message in send(FIRST, session) for _ in range(2)]
    assert heard(messages, restarting=True) == said(FIRST, FIRST, FIRST)


@every_recogniser
def test_any_run_of_messages_may_come_again(heard, send):
    messages = [*send(FIRST, "a"), *send(SECOND, "b")]
    opening = len(list(send(FIRST, "a")))
    for crash in range(1, len(messages) + 1):
        for resume in range(crash):
            # All of a session again, just after the next one began, is how the same audio twice looks.
            if send in (assemblyai, speechmatics) and 0 < resume < 3 and opening < crash < opening + 3:
                continue
            assert heard(messages[:crash] + messages[resume:]) == said(FIRST, SECOND), (crash, resume)


@pytest.mark.parametrize("send", [deepgram, assemblyai, speechmatics, whisperlive])
def test_long_run_may_come_again(heard, send):
    lines = FIRST * 100
    messages = list(send(lines, "a"))
    assert heard(messages[:-3] + messages[-700:]) == said(lines)


def test_state_is_bounded_and_holds_no_finished_speech():
    feeds = Feeds(pytest.fail)
    for message in speechmatics(FIRST * (REMEMBERED // 8), "a"):
        feeds.decode(message)
    saved = json.dumps(feeds.saved())
    assert len(saved) < 36 * REMEMBERED
    assert "ladder" not in saved


@every_recogniser
def test_memory_outlasts_a_flush(send):
    feeds = Feeds(pytest.fail)
    counts = [sum(len(feeds.decode(each)) for each in send(FIRST, "a")) + len(feeds.flush()) for _ in "12"]
    assert counts == [len(FIRST), 0]


@pytest.mark.parametrize("send", [aws, azure, google])
def test_keys_may_be_in_snake_case(heard, send):
    def snake(key):
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key[0]).lower()

    finals = [each for each in send(FIRST, "a") if "Text" not in each]
    assert heard(json.loads(re.sub(r'"\w+":', snake, json.dumps(finals)))) == said(FIRST)


JUNK = [
    None,
    True,
    -1,
    1e300,
    10**400,
    float("nan"),
    "",
    "x" * 300,
    "\ud800",
    [],
    [None],
    [[]],
    {},
    {"a": {}},
]


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@every_recogniser
def test_damaged_message_is_used_or_refused_without_a_trace(send):
    rng, messages, refused = random.Random(0), list(send(FIRST, "a")), 0
    for _ in range(60):
        feeds = Feeds(lambda _: None)
        for message in messages:
            damaged = copy.deepcopy(message)
            parent, key = rng.choice(list(places(damaged)))
            parent[key] = rng.choice(JUNK)
            before = feeds.saved()
            try:
                assert feeds.decode(damaged) is not None or not is_feed_message(damaged)
            except RecordError:
                refused += 1
                assert feeds.saved() == before
        json.dumps(feeds.saved(), allow_nan=False)
    assert refused
