"""What is not speech, whoever sent it, and the live feeds that send speech more than once."""

import json

import numpy as np
import pytest

from feeds import forms
from feeds.forms import sentence
from feeds.ways import WAYS, broker, pipe, python
from streamseg import RecordError, Segmenter, Settings
from streamseg_connectors.feeds import Feed
from streamseg_connectors.intake.detection.messages import RUN_OF_FRAMES
from streamseg_connectors.intake.feeds import Feeds, is_feed_message
from streamseg_connectors.intake.intake import MAX_STATUSES, Intake

SAID = [sentence("Tea is up.", "A", 1), sentence("Who has the cups?", "B", 3)]
TEXTS = ["Tea is up.", "Who has the cups?"]
MARKS = [
    {"final": False},
    {"is_final": False},
    {"isFinal": "false"},
    {"IsFinal": 0},
    {"partial": True},
    {"is_partial": True},
    {"interim": True},
    {"type": "partial"},
    {"status": "INTERIM"},
    {"event": "transcript.delta"},
    {"transcriptType": "PartialResult"},
]

every_way = pytest.mark.parametrize("way", WAYS)


def texts(utterances):
    return [text for text, *_ in utterances]


@every_way
@pytest.mark.parametrize("mark", MARKS)
def test_guess_is_no_utterance(way, mark):
    record = {"speaker": "A", "start": 1}
    messages = [
        record | {"text": "Tea"} | mark,
        {"transcript": "Tea is"} | mark,
        record | {"text": "Tea is up."},
    ]
    assert way(messages) == ([("Tea is up.", "A", 1, None)], [])


@pytest.mark.parametrize("mark", [*MARKS, {"final": np.False_}])
def test_segmenter_refuses_a_guess_and_gives_it_no_index(mark):
    segmenter = Segmenter()
    with pytest.raises(RecordError, match=r"guess.*feeds\.Feed"):
        segmenter.update({"text": "Tea"} | mark)
    assert segmenter.seen == 0


@pytest.mark.parametrize(
    "mark",
    [
        *({"final": True}, {"final": None}, {"partial": False}, {"speech_final": False}),
        *({"completed": False}, {"stable": False}, {"tentative": True}, {"review_status": "partial"}),
        *({"type": "impartial"}, {"type": "partial_agreement"}, {"status": "partial"}, {"state": "Delta"}),
    ],
)
def test_other_marks_leave_a_record_as_it_is(mark):
    segmenter = Segmenter()
    segmenter.update_many(Feed().decode({"text": "Tea."} | mark))
    segmenter.update({"text": "Tea."} | mark)
    assert segmenter.seen == 2


def test_final_transcript_of_any_sender_is_an_utterance():
    event = {"type": "user_input_transcribed", "transcript": "Tea.", "speaker_id": "A"}
    assert python([event | {"is_final": False}, event | {"is_final": True}])[0] == [("Tea.", "A", None, None)]


@every_way
@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("status", [{"Offset": 5_000_000}, {}, {"type": "ready", "sample_rate": 16_000}])
def test_unknown_status_is_passed_over(way, place, status):
    messages = list(forms.aws_live(SAID))
    messages.insert(place, status)
    heard, told = way(messages)
    assert (texts(heard), told) == (TEXTS, [])


@every_way
@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(
    "error",
    [
        {"error": "no credit"},
        {"Message": "no credit"},
        {"message_type": "quota_exceeded", "error": "no credit"},
    ],
)
def test_bare_error_is_a_warning(way, place, error):
    messages = list(forms.assemblyai_live(SAID))
    messages.insert(place, error)
    heard, told = way(messages)
    assert texts(heard) == TEXTS
    assert [each.partition(" reports: ")[2] for each in told] == ["no credit"]


@pytest.mark.parametrize(
    "extra",
    [{"error": 0.02}, {"error": "none"}, {"error": None}, {"final": False}, {"type": "delta", "delta": 2}],
)
def test_frames_with_such_fields_stay_frames(extra):
    frames, remarks = [], []
    intake = Intake("s", Settings(), remarks.append, on_record=frames.append)
    messages = [{"thumb": at % 7, "index": at % 3} | extra for at in range(30)]
    for at, message in enumerate([{"error": "no compass"}, *messages]):
        intake.take_item(*intake.unpack(json.dumps(message).encode()), at / 10)
    intake.end("end")
    assert len(frames) == 30
    assert not any(map(is_feed_message, messages))
    assert [each.text for each in remarks if "reports" in each.text] == ["the sender reports: no compass"]


@pytest.mark.parametrize("way", [python, broker, pipe])
def test_speech_in_an_unknown_form_is_not_taken_for_a_status(way):
    with pytest.raises(RecordError):
        way([*forms.aws_live(SAID), {"data": {"utterance": {"text": "Sugar?"}}}])


@pytest.mark.parametrize("way", [python, broker, pipe])
@pytest.mark.parametrize("place", [0, 2])
def test_status_that_looks_like_a_frame_is_none(way, place):
    messages = list(forms.aws_live(SAID))
    messages[place:place] = [{"level": 0.25, "peak": 0.5}] * 3
    assert texts(way(messages)[0]) == TEXTS


def test_sensor_after_a_recogniser_is_not_passed_over_for_ever():
    messages = [*forms.aws_live(SAID), *[{"level": 0.25}] * (MAX_STATUSES + 1)]
    assert texts(pipe(messages)[0]) == texts(broker(messages[:-1])[0]) == TEXTS
    with pytest.raises(RecordError):
        broker(messages)


def test_run_of_frames_is_not_given_up_for_a_recognisers_message():
    with pytest.raises(RecordError, match="in a recording of frames"):
        broker([*({"thumb": at} for at in range(RUN_OF_FRAMES)), *forms.aws_live(SAID)])


@pytest.mark.parametrize("place", ["segment", "message"])
def test_speechmatics_segment_may_come_alone(heard, place):
    times, segment = {"start_time": 1, "end_time": 2}, {"transcript": "Tea.", "speaker": "S1"}
    fields = {"segment": segment | times} if place == "segment" else {"segment": segment, "metadata": times}
    assert heard([{"message": "AddSegment"} | fields]) == [("Tea.", "S1", 1, 2)]


def test_speechmatics_words_and_segments_count_once(heard):
    messages = [
        it
        for words in SAID
        for send in (forms.speechmatics_live, forms.speechmatics_segments)
        for it in send([words])
    ]
    assert texts(heard(messages, restarting=True)) == TEXTS


def test_elevenlabs_shows_by_its_first_revision_that_times_will_come(heard):
    messages = list(forms.elevenlabs_live_timed([*SAID, SAID[0]]))[1:-1]
    assert heard(messages, restarting=True) == [
        ("Tea is up.", None, None, None),
        ("Who has the cups?", "B", 3, 4),
        ("Tea is up.", None, None, None),
    ]


def test_elevenlabs_result_counts_once_however_many_its_stages(heard):
    stages = ["final_transcript", "committed_transcript", "edited_transcript", "committed_transcript"]
    assert texts(heard([{"message_type": stage, "text": "Yes."} for stage in stages])) == ["Yes."] * 2


def soniox(*tokens):
    return {"tokens": [{"text": each, "is_final": True} for each in tokens]}


def test_soniox_tokens_are_joined_across_messages(heard):
    translation = {"tokens": [{"text": "Tee", "is_final": True, "translation_status": "translation"}]}
    messages = [soniox("Te", "a"), soniox(" "), soniox("is", " 3", "."), translation, soniox("5", "<end>")]
    messages += [soniox(" so"), soniox("<fin>"), soniox("屋", "顶", "。", "谁")]
    assert texts(heard(messages, restarting=True, flush=False)) == ["Tea is 3.5", "so", "屋顶。"]


@every_way
def test_soniox_tokens_without_any_space_are_words(way):
    messages = [{"tokens": [], "total_audio_proc_ms": 120}, *map(soniox, " ".join(TEXTS).split())]
    assert texts(way(messages)[0]) == TEXTS


def test_livekit_text_stream_gives_its_finals(heard):
    messages = [
        {"text": "Tea.", "attributes": {"lk.segment_id": "SG_1", "lk.transcription_final": mark}}
        for mark in ("false", "true", "true")
    ]
    assert texts(heard(messages)) == ["Tea."]


def test_state_of_the_earlier_form_restores():
    memory = {"digests": [], "trails": [], "trail": 0, "session": None, "in_earlier_session": False}
    fragments = {"held": [[None, "so far", None, 1.0, 2.0]], "session": None}
    feeds = Feeds(pytest.fail)
    feeds.restore({"memory": memory, "fragments": fragments, "draft": None, "is_vosk": True})
    assert feeds.decode({"text": ""}) == []
    assert feeds.decode({"text": "Long. " * 500}) is None
    assert [each.text for each in feeds.flush()] == ["so far"]
