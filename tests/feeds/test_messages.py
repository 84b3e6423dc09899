"""Each recogniser's own ways, on model-written messages."""

import pytest

from streamseg import RecordError, Utterance
from streamseg_connectors.feeds import Feed
from streamseg_connectors.intake.feeds import Feeds, is_feed_message
from streamseg_connectors.intake.feeds.fragments import MAX_CHANNELS, MAX_HELD_CHARACTERS


def deepgram(text, start, speakers=(), channel=(0, 1), session="a", **fields):
    words = [{"word": word, "start": start + n, "end": start + n + 1} for n, word in enumerate(text.split())]
    for word, speaker in zip(words, speakers, strict=False):
        word["speaker"] = speaker
    best = {"alternatives": [{"transcript": text, "words": words}]}
    message = {"type": "Results", "is_final": True, "start": start, "duration": len(words), "channel": best}
    return message | {"channel_index": list(channel), "metadata": {"request_id": session}} | fields


def speechmatics(*items):
    results = [
        {"type": "word", "alternatives": [{"content": item, "speaker": "UU"}]}
        if isinstance(item, str)
        else {"type": "punctuation", "alternatives": [{"content": item[0]}], "attaches_to": item[1]}
        for item in items
    ]
    return {"message": "AddTranscript", "results": results}


def texts(utterances):
    return [text for text, *_ in utterances]


def test_new_speaker_inside_a_fragment_closes_the_utterance(heard):
    messages = [deepgram("is it", 0, [0, 0]), deepgram("dry no", 2, [0, 1]), deepgram("wet", 4, [1])]
    assert heard(messages) == [("is it dry", "0", 0, 3), ("no wet", "1", 3, 5)]


def test_channels_are_joined_apart(heard):
    left, right = (0, 2), (1, 2)
    messages = [
        deepgram("my order", 0, channel=left),
        deepgram("go", 1, channel=right),
        {"type": "UtteranceEnd", "channel": list(right), "last_word_end": 2},
        deepgram("is late", 2, channel=left),
    ]
    assert heard(messages) == [("go", "channel 1", 1, 2), ("my order is late", "channel 0", 0, 4)]


@pytest.mark.parametrize(
    "closing",
    [
        deepgram("", 9, speech_final=True),
        deepgram("", 9, from_finalize=True),
        deepgram("next", 9, session="b"),
        deepgram("next", 0),
        {"type": "Metadata", "request_id": "a"},
    ],
)
def test_held_fragment_is_released(heard, closing):
    assert texts(heard([deepgram("so far", 5), closing], flush=False)) == ["so far"]


@pytest.mark.parametrize("time", [-1, 3])
def test_end_of_an_earlier_utterance_cuts_nothing(heard, time):
    late = {"type": "UtteranceEnd", "channel": [0, 1], "last_word_end": time}
    assert texts(heard([deepgram("so", 5), late, deepgram("far", 6)])) == ["so far"]


def test_held_fragments_are_bounded_and_none_is_lost(heard):
    endless = heard([deepgram("more", second) for second in range(1_000)])
    assert max(map(len, texts(endless))) <= MAX_HELD_CHARACTERS
    assert " ".join(texts(endless)).split() == ["more"] * 1_000
    assert (
        len(heard([deepgram("hi", 0, channel=(n, 99)) for n in range(99)], flush=False)) == 99 - MAX_CHANNELS
    )


def test_punctuation_and_unspaced_scripts_are_joined_as_written(heard):
    marks = speechmatics(("¿", "next"), "Un", "e", ("-", "both"), "mail", ("?", "previous"))
    assert heard([marks]) == [("¿Un e-mail?", None, None, None)]
    assert texts(heard([speechmatics("屋顶", "漏水"), speechmatics("了")])) == ["屋顶漏水了"]


def test_full_stop_after_its_utterance_is_dropped(heard):
    messages = [speechmatics("Fine"), {"message": "EndOfUtterance"}, speechmatics((".", "previous"))]
    assert texts(heard(messages)) == ["Fine"]


@pytest.mark.parametrize("wrappers", [[], ["transcript"], ["Transcript", "TranscriptEvent"]])
def test_amazon_result_is_cut_at_a_new_speaker(heard, wrappers):
    items = [
        {"Content": "Tea", "Speaker": "0", "StartTime": 1, "EndTime": 2},
        {"Content": "?", "Type": "punctuation"},
        {"Content": "No", "Speaker": "1", "StartTime": 3, "EndTime": 4},
    ]
    alternatives = [{"Transcript": "Tea? No.", "Items": items}]
    message = {"Results": [{"ResultId": "r", "IsPartial": False, "Alternatives": alternatives}]}
    for wrapper in wrappers:
        message = {wrapper: message}
    assert heard([message]) == [("Tea?", "0", 1, 2), ("No.", "1", 3, 4)]


def test_assemblyai_turn_that_comes_only_formatted_is_used(heard):
    turn = {"type": "Turn", "end_of_turn": True, "turn_is_formatted": True, "transcript": "Yes."}
    messages = [turn | {"turn_order": order, "speaker_label": "UNKNOWN"} for order in (0, 0, 1)]
    assert heard(messages) == [("Yes.", None, None, None)] * 2


def test_deepgram_flux_turn_is_used_at_its_end(heard):
    turn = {"type": "TurnInfo", "turn_index": 0, "transcript": "Hi.", "audio_window_start": 1}
    messages = [turn | {"event": event} for event in ("Update", "EagerEndOfTurn", "EndOfTurn", "EndOfTurn")]
    assert heard(messages) == [("Hi.", None, 1, None)]


def test_google_duration_may_be_an_object_and_tag_0_is_no_speaker(heard):
    word = {"word": "Hi.", "start_time": {}, "end_time": {"seconds": "1", "nanos": 5e8}, "speaker_tag": 0}
    result = {"is_final": True, "alternatives": [{"transcript": "Hi.", "words": [word]}]}
    assert heard([{"results": [result], "error": {"code": 0}}]) == [("Hi.", None, 0, 1.5)]


def test_azure_sdk_result_is_used_once_recognized(heard):
    result = {"text": "Hi.", "offset": 10_000_000, "duration": 5_000_000}
    messages = [result | {"reason": f"ResultReason.Recogniz{end}Speech"} for end in ("ing", "ed")]
    assert heard(messages) == [("Hi.", None, 1, 1.5)]


def test_empty_text_is_silence_only_from_vosk():
    feed = Feed()
    messages = [{"text": ""}, {"partial": "o"}, {"text": "ok"}, {"text": ""}, {"text": "ok"}]
    assert [each.text for message in messages for each in feed.decode(message)] == ["", "ok", "ok"]


@pytest.mark.parametrize(
    "message",
    [
        {"type": "KeepAlive"},
        {"type": "SpeechStarted", "timestamp": 1200},
        {"type": "SpeakerRevision", "revisions": []},
        {"type": "LLMGatewayResponse", "turn_order": 0, "transcript": "Hi."},
        {"Transcript": {"Results": [{"ResultId": "r", "IsPartial": False, "Alternatives": []}]}},
        {"RecognitionStatus": "NoMatch", "Offset": 0, "Duration": 0},
        {"speechEventType": "SPEECH_ACTIVITY_END"},
        {"results": [{"isFinal": True, "resultEndTime": "3s"}]},
        {"message": "Info", "type": "recognition_quality", "reason": "Running in broadcast quality."},
        {"message": "AddTranslation", "results": [{"content": "Hallo.", "start_time": 0}]},
        {"uid": "u", "language": "en", "language_prob": 0.9},
        {"uid": "u", "message": "DISCONNECT"},
    ],
)
def test_status_and_empty_final_are_passed_over(heard, message):
    assert heard([message]) == []


@pytest.mark.parametrize(
    "message",
    [
        {"type": "Error", "error": "no\ncredit"},
        {"type": "Error", "description": "no credit"},
        {"err_code": "PAYMENT", "err_msg": "no credit"},
        {"LimitExceededException": {"Message": "no credit"}},
        {"RecognitionStatus": "no credit"},
        {"error": {"code": 8, "message": "no credit"}},
        {"message": "Error", "type": "quota_exceeded", "reason": "no credit"},
        {"uid": "u", "status": "ERROR", "message": "no credit"},
    ],
)
def test_recognisers_error_is_told(message):
    told = []
    assert Feed(told.append).decode(message) == []
    assert [text.endswith("no credit") for text in told] == [True]


@pytest.mark.parametrize(
    "record",
    [
        {"text": "Hi.", "type": "Turn", "turn_order": 1, "end_of_turn": False},
        {"text": "Hi.", "partial": "no", "message": "AddTranscript", "uid": "u", "result": "passed"},
        {"text": "Hi.", "start": 1, "result": [{"word": "hi"}], "utterances": [{"text": "Hi."}]},
        {"text": "Hi.", "offset": 3, "duration": 2, "audio_url": "a.wav"},
        {"Text": "Hi.", "Speaker": "A", "Offset": 3, "Duration": 2},
        {"values": [1], "type": "Results", "channel": 2},
        {"type": "Heartbeat", "x": 1, "err_msg": ""},
        {"uid": "suit", "segments": [{"x": 1}], "status": "ERROR"},
    ],
)
def test_record_with_extra_fields_is_no_feeds(record):
    assert not is_feed_message(record)
    assert Feeds(pytest.fail).decode(record) is None


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"results": {"a.wav": {"transcript": {}}, "b.wav": {"transcript": {}}}}, "2 recordings"),
        ({"chunks": [{"text": "Hi.", "timestamp": [1]}]}, "a start and an end"),
        ({"type": "final", "elements": [{"value": "Hi"}]}, 'needs a "text"'),
        ({"uid": "u", "segments": [{"text": "gues"}]}, "guesses cannot be told from finals"),
        (deepgram("hi", 0, is_final="false"), 'Deepgram: "is_final" must be true or false'),
        (deepgram("hi", 1e12), "number of seconds below"),
        ({"Transcript": {"Results": [{"IsPartial": False}]}}, 'lacks "ResultId" and "Alternatives"'),
        (b"\xff{", "not valid JSON"),
        ("[{}]", "expected one message"),
        ({"txt": "Hi."}, 'needs a "text"'),
    ],
)
def test_unusable_message_is_refused_with_the_cause(message, cause):
    with pytest.raises(RecordError, match=cause):
        Feed().decode(message)


def test_feed_takes_plain_records_as_bytes():
    assert Feed().decode('{"text": "Grüß dich.", "ref": 4}'.encode()) == [Utterance("Grüß dich.", ref=4)]
