"""Finished transcripts and the building of sentences, on model-written results."""

import pytest

from feeds import forms
from feeds.forms import sentence
from feeds.ways import WAYS, python
from streamseg_connectors.intake.feeds.sentences import MAX_WORDS, sentences, spread
from streamseg_connectors.intake.feeds.steps import Piece

FIRST, SECOND, THIRD = (
    sentence("My order is late.", None, 0),
    sentence("Which one?", None, 2),
    sentence("The blue kettle.", None, 3),
)


def cut(text):
    return [each.text for each in sentences(spread(Piece(text)))]


@pytest.mark.parametrize(
    "expected",
    [
        [
            "It costs 3.5 million, e.g. for Mr. Hale.",
            "Really?!",
            "“Yes.”",
            "See example.org at 5 p.m. today.",
        ],
        ["well... maybe not.", "the roof leaks."],
        ["屋顶漏水了。", "他说：“明天修。”", "预算是3.5万吗？", "OK。"],
        ["屋根が漏れています。", "「直しますか？」", "はい！"],
        ["छत टपक रही है।", "बजट कम है।"],
        ["هل السقف يسرب؟", "نعم."],
        ["Ça fuit ?", "Oui !", "¿Y el techo?"],
        ["지붕이 샙니다.", "예산이 부족합니다."],
    ],
)
def test_text_is_cut_at_the_sentence_ends_of_any_script(expected):
    assert cut(("" if expected[0].endswith("。") else " ").join(expected)) == expected


@pytest.mark.parametrize(("word", "gap"), [("roof", " "), ("屋", ""), ("หลังคา", " ")])
def test_unpunctuated_text_is_cut_into_parts_and_none_is_lost(word, gap):
    parts = cut(text := gap.join([word] * 1_003))
    assert gap.join(parts) == text
    assert {10 <= part.count(word) <= 40 for part in parts} == {True}
    assert cut(gap.join([word] * MAX_WORDS)) == [gap.join([word] * MAX_WORDS)]


def test_unpunctuated_words_are_cut_at_their_pauses():
    said = [sentence("on " * count, None, 7.0 * at) for at, count in enumerate([25, 24, 26, 25])]
    said += [sentence("so", None, 60), sentence("then", None, 63)]
    words = [Piece(*word) for word in forms.flat(said)]
    assert [each[:4] for each in sentences(words)] == [*map(forms.whole, said)]


def test_words_that_the_text_spells_otherwise_lose_no_times():
    heard = ["it", "cost", "twenty", "five", "pounds", "in", "all", "we", "paid", "it", "today"]
    words = [{"word": word, "start": at, "end": at + 1} for at, word in enumerate(heard)]
    result = {"text": "It cost £25 in all. We paid it today.", "words": words}
    assert python([result])[0] == [("It cost £25 in all.", None, 0, 7), ("We paid it today.", None, 7, 11)]


def test_chinese_words_take_their_punctuation_from_the_text():
    words = [
        {"word": word, "start": at, "end": at + 1} for at, word in enumerate(["屋顶", "漏水", "谁", "修"])
    ]
    result = {"text": "屋顶漏水。谁修？", "words": words}
    assert python([result])[0] == [("屋顶漏水。", None, 0, 2), ("谁修？", None, 2, 4)]


def two_channels():
    left, right = [FIRST, THIRD], [SECOND]
    yield {"results": {"channels": [forms.deepgram_alternatives(forms.flat(it)) for it in (left, right)]}}
    channels = [
        {"channel_label": str(at), "items": list(forms.aws_items(forms.flat(it), speakers=False))}
        for at, it in enumerate((left, right))
    ]
    yield {"results": {"transcripts": [], "channel_labels": {"channels": channels}}}
    results = [next(forms.elevenlabs_job(it)) | {"channel_index": at} for at, it in enumerate((left, right))]
    yield {"transcripts": results}
    order = [(THIRD, 0), (SECOND, 1), (FIRST, 0)]
    yield {"phrases": [next(forms.azure_fast([it]))["phrases"][0] | {"channel": at} for it, at in order]}
    words = [forms.assemblyai_word(word) | {"channel": str(at)} for it, at in order[::-1] for word in it]
    yield {"status": "completed", "audio_url": "a.wav", "text": "", "words": words}


@pytest.mark.parametrize("result", list(two_channels()))
def test_channels_come_in_order_of_time(result):
    assert python([result])[0] == [
        ("My order is late.", "channel 0", 0, 1),
        ("Which one?", "channel 1", 2, 2.5),
        ("The blue kettle.", "channel 0", 3, 3.75),
    ]


def test_speakers_of_one_name_in_two_channels_are_told_apart():
    channels = [forms.deepgram_alternatives(sentence("Hello.", 0, start)) for start in (0, 1)]
    heard, _ = python([{"results": {"channels": channels}}])
    assert [speaker for _, speaker, *_ in heard] == ["channel 0, 0", "channel 1, 0"]


def test_same_speech_in_both_channels_counts_once():
    result = {"results": {"channels": [forms.deepgram_alternatives(FIRST)] * 2}}
    assert python([result])[0] == [forms.whole(FIRST)]


@pytest.mark.parametrize("way", WAYS)
def test_google_result_after_silence_begins_where_that_ends(way):
    silence = {"alternatives": [{}], "resultEndTime": "2s"}
    speech = {"alternatives": [{"transcript": "Tea is up.", "confidence": 0.8}], "resultEndTime": "5s"}
    assert way([{"results": [silence, speech]}]) == ([("Tea is up.", None, 2, 5)], [])


def test_google_words_with_speakers_replace_the_text_without_them():
    words = [{"word": w, "speakerTag": tag} for w, tag in [("tea", 1), ("anyone", 1), ("yes", 2)]]
    results = [{"alternatives": [{"transcript": "tea anyone yes"}]}, {"alternatives": [{"words": words}]}]
    heard, _ = python([{"results": results, "totalBilledTime": "3s"}])
    assert heard == [("tea anyone", "1", None, None), ("yes", "2", None, None)]


def test_azure_phrase_without_words_shares_its_time():
    phrase = {"offset": "PT1M", "duration": "PT18S", "nBest": [{"display": "It leaks. Mend it?"}]}
    heard, _ = python([{"recognizedPhrases": [phrase]}])
    assert heard == [("It leaks.", None, 60, 69), ("Mend it?", None, 69, 78)]


def test_marks_of_whisper_cpp_and_sounds_of_elevenlabs_are_no_speech():
    pieces = [forms.Word(" [BLANK_AUDIO]", None, 0, 1), forms.Word(" Tea is up. [SPEAKER_TURN]", None, 1, 2)]
    assert python(forms.whisper_cpp_of(pieces))[0] == [("Tea is up.", None, 1, 2)]
    result = next(forms.elevenlabs_job([FIRST]))
    result["words"].insert(0, {"text": "(laughter)", "type": "audio_event", "start": 0, "end": 0})
    webhook = {"type": "speech_to_text_transcription", "data": {"transcription": result}}
    assert python([webhook])[0] == [forms.whole(FIRST)]


def test_time_that_is_nan_is_missing_and_spaces_count_once():
    words = [{"word": " Tea ", "start": float("nan"), "end": 1}, {"word": " time. ", "start": 1, "end": 2}]
    assert python([{"words": words}])[0] == [("Tea time.", None, 1, 2)]


def test_last_chunk_may_have_no_end():
    result = {"text": "", "chunks": [{"timestamp": (3.0, None), "text": " Tea is up."}]}
    assert python([result])[0] == [("Tea is up.", None, 3, None)]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "result",
    [
        {"status": "completed", "audio_url": "a.wav", "text": "", "words": [], "utterances": None},
        {"results": {"channels": [{"alternatives": [{"transcript": "", "words": []}]}]}},
        {"results": {"transcripts": [{"transcript": ""}], "items": []}},
        {"combinedPhrases": [{"text": ""}], "phrases": []},
        {"totalBilledTime": "15s"},
        {"name": "7", "done": True, "response": {"@type": "type.googleapis.com/google.cloud.speech.v1.X"}},
        {"job": {"data_name": "a.wav"}, "results": []},
        {"language_code": "eng", "text": "", "words": []},
        {"text": "", "segments": []},
        {"text": "", "chunks": []},
        {"version": "1.0.0", "segments": []},
        {"model": {}, "transcription": []},
        {"monologues": [], "text": []},
    ],
)
def test_silence_gives_nothing(way, result):
    assert way([result]) == ([], [])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "job",
    [
        {"status": "error", "audio_url": "a.wav", "text": None, "words": None, "error": "bad audio"},
        {"TranscriptionJob": {"TranscriptionJobStatus": "FAILED", "FailureReason": "bad audio"}},
        {"self": "/speechtotext/t/1", "status": "Failed", "properties": {"error": {"message": "bad audio"}}},
        {"code": "InvalidRequest", "message": "bad audio"},
        {"name": "7", "done": True, "error": {"code": 3, "message": "bad audio"}},
        {"results": {"gs://b/a.wav": {"error": {"code": 3, "message": "bad audio"}}}},
        {"job": {"data_name": "a.wav", "status": "rejected", "errors": [{"message": "bad audio"}]}},
        {"error": {"message": "bad audio", "type": "invalid_request_error", "param": None, "code": None}},
        {"detail": {"status": "invalid_content", "message": "bad audio"}},
    ],
)
def test_failed_job_is_told(way, job):
    heard, [warning] = way([job])
    assert (heard, warning.partition(" reports: ")[2]) == ([], "bad audio")
