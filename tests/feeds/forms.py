"""Model-written writers of every JSON form that we read. Each takes sentences and gives messages."""

import re
from itertools import groupby
from typing import NamedTuple


class Word(NamedTuple):
    text: str
    speaker: str
    start: float
    end: float


def sentence(text, speaker, start, pace=0.25):
    return [Word(w, speaker, start + n * pace, start + (n + 1) * pace) for n, w in enumerate(text.split())]


def whole(words):
    return Word(" ".join(word.text for word in words), words[0].speaker, words[0].start, words[-1].end)


def flat(said):
    return [word for words in said for word in words]


def turns(said):
    return [list(words) for _, words in groupby(flat(said), lambda word: word.speaker)]


def ms(seconds):
    return round(seconds * 1000)


def bare(text):
    return text.rstrip(".,?!")


def parts(word):
    """A word as two tokens and its punctuation, after a space."""
    stem = bare(word.text)
    texts = [f" {stem[:3]}", stem[3:], word.text[len(stem) :]]
    return [word._replace(text=text) for text in texts if text]


def snake_case(value):
    if isinstance(value, dict):
        return {re.sub(r"(?<=[a-z])(?=[A-Z])", "_", k).lower(): snake_case(v) for k, v in value.items()}
    return [*map(snake_case, value)] if isinstance(value, list) else value


FORMS = {}


def form(*, speakers=True, times=True):
    """List a writer, with the information that its form carries."""

    def listed(write):
        FORMS[write.__name__] = (lambda said: list(write(said))), speakers, times
        return write

    return listed


@form()
def records(said):
    return [whole(words)._asdict() for words in said]


@form(speakers=False, times=False)
def openai_json(said):
    yield {"text": whole(flat(said)).text, "usage": {"type": "duration", "seconds": 9}}


# Finished transcripts


def assemblyai_word(word):
    return {"text": word.text, "start": ms(word.start), "end": ms(word.end), "confidence": 0.9}


@form(speakers=False)
def assemblyai_words(said):
    words = [assemblyai_word(word) | {"speaker": None} for word in flat(said)]
    job = {"id": "j", "status": "completed", "audio_url": "a.wav", "error": None, "utterances": None}
    yield job | {"text": whole(flat(said)).text, "words": words}


@form()
def assemblyai_utterances(said):
    utterances = [
        assemblyai_word(whole(turn)) | {"speaker": turn[0].speaker, "words": [*map(assemblyai_word, turn)]}
        for turn in turns(said)
    ]
    yield next(assemblyai_words(said)) | {"utterances": utterances}


def deepgram_alternatives(words):
    items = [
        {"word": bare(w.text).lower(), "punctuated_word": w.text, "speaker": w.speaker}
        | {"start": w.start, "end": w.end}
        for w in words
    ]
    return {"alternatives": [{"transcript": whole(words).text, "words": items}]}


@form()
def deepgram_recorded(said):
    yield {"metadata": {"request_id": "r"}, "results": {"channels": [deepgram_alternatives(flat(said))]}}


def aws_items(words, *, speakers):
    for word in words:
        times = {"start_time": str(word.start), "end_time": str(word.end)}
        label = {"speaker_label": word.speaker} if speakers else {}
        yield {"type": "pronunciation", "alternatives": [{"content": bare(word.text)}]} | times | label
        if mark := word.text[len(bare(word.text)) :]:
            yield {"type": "punctuation", "alternatives": [{"content": mark}]}


@form()
def aws_job(said):
    items = list(aws_items(flat(said), speakers=True))
    yield {
        "jobName": "j",
        "results": {"transcripts": [{"transcript": whole(flat(said)).text}], "items": items},
    }


@form()
def aws_older_job(said):
    segments = [
        {"speaker_label": turn[0].speaker, "items": [{"start_time": str(word.start)} for word in turn]}
        for turn in turns(said)
    ]
    items = list(aws_items(flat(said), speakers=False))
    yield {"results": {"transcripts": [], "speaker_labels": {"segments": segments}, "items": items}}


@form()
def azure_batch(said):
    def ticks(word):
        return {"offsetInTicks": word.start * 1e7, "durationInTicks": (word.end - word.start) * 1e7}

    def phrase(turn):
        words = [{"word": bare(word.text).lower()} | ticks(word) for word in turn]
        best = {"display": whole(turn).text, "words": words}
        return {"channel": 0, "speaker": turn[0].speaker, "nBest": [best]} | ticks(whole(turn))

    yield {
        "source": "a.wav",
        "combinedRecognizedPhrases": [],
        "recognizedPhrases": [*map(phrase, turns(said))],
    }


@form()
def azure_fast(said):
    def timed(word):
        times = {"offsetMilliseconds": ms(word.start), "durationMilliseconds": ms(word.end - word.start)}
        return {"text": word.text} | times

    phrases = [
        timed(whole(it)) | {"speaker": it[0].speaker, "words": [*map(timed, it)]} for it in turns(said)
    ]
    yield {"combinedPhrases": [{"text": whole(flat(said)).text}], "phrases": phrases}


@form()
def azure_fast_snake_case(said):
    return snake_case(list(azure_fast(said)))


def google_result(words, suffix, speaker=None):
    items = [
        {"word": w.text, f"start{suffix}": f"{w.start}s", f"end{suffix}": f"{w.end}s"}
        | ({speaker: w.speaker} if speaker else {})
        for w in words
    ]
    best = {"transcript": whole(words).text, "confidence": 0.9, "words": items}
    return {"alternatives": [best], f"resultEnd{suffix}": f"{words[-1].end}s"}


@form()
def google_v1_operation(said):
    again = {
        "alternatives": [
            {"words": google_result(flat(said), "Time", "speakerLabel")["alternatives"][0]["words"]}
        ]
    }
    results = [*(google_result(turn, "Time") for turn in turns(said)), again]
    yield {"name": "7", "done": True, "response": {"results": results}}


@form()
def google_v2(said):
    results = [google_result(turn, "Offset", "speakerLabel") for turn in turns(said)]
    yield {"results": results, "metadata": {"totalBilledDuration": "9s"}}


@form()
def google_v2_inline_snake_case(said):
    file = {"inlineResult": {"transcript": next(google_v2(said))}}
    yield {"results": {"gs://b/a.wav": snake_case(file)}, "total_billed_duration": "9s"}


def speechmatics_items(words, *, is_last):
    for word in words:
        times = {"start_time": word.start, "end_time": word.end}
        yield times | {
            "type": "word",
            "alternatives": [{"content": bare(word.text), "speaker": word.speaker}],
        }
        if mark := word.text[len(bare(word.text)) :]:
            item = {"type": "punctuation", "attaches_to": "previous", "alternatives": [{"content": mark}]}
            yield item | {"start_time": word.end, "end_time": word.end, "is_eos": is_last(word)}


@form()
def speechmatics_job(said):
    items = speechmatics_items(flat(said), is_last={words[-1] for words in said}.__contains__)
    yield {"format": "2.9", "job": {"data_name": "a.wav"}, "metadata": {}, "results": list(items)}


@form(speakers=False)
def openai_words(said):
    words = [{"word": bare(word.text), "start": word.start, "end": word.end} for word in flat(said)]
    yield {
        "task": "transcribe",
        "duration": 9,
        "text": whole(flat(said)).text,
        "segments": None,
        "words": words,
    }


@form(speakers=False)
def whisper_segments(said):
    segments = [{"id": 0, "start": it.start, "end": it.end, "text": f" {it.text}"} for it in map(whole, said)]
    yield {"text": whole(flat(said)).text, "segments": segments, "language": "en"}


@form()
def openai_diarized(said):
    segments = [
        each | {"type": "transcript.text.segment", "id": f"s{n}"} for n, each in enumerate(records(said))
    ]
    yield {"task": "transcribe", "duration": 9, "text": whole(flat(said)).text, "segments": segments}


def elevenlabs_words(words):
    for word in words:
        yield {
            "text": word.text,
            "start": word.start,
            "end": word.end,
            "type": "word",
            "speaker_id": word.speaker,
        }
        yield {"text": " ", "start": word.end, "end": word.end, "type": "spacing", "speaker_id": word.speaker}


@form()
def elevenlabs_job(said):
    yield {
        "language_code": "eng",
        "text": whole(flat(said)).text,
        "words": list(elevenlabs_words(flat(said))),
    }


def whisper_cpp_of(pieces):
    segments = [{"offsets": {"from": ms(it.start), "to": ms(it.end)}, "text": it.text} for it in pieces]
    yield {"model": {"type": "base"}, "result": {"language": "en"}, "transcription": segments}


@form(speakers=False)
def whisper_cpp(said):
    return whisper_cpp_of(it._replace(text=f" {it.text}") for it in map(whole, said))


@form(speakers=False)
def whisper_cpp_tokens(said):
    return whisper_cpp_of(flat(map(parts, flat(said))))


def chunks_of(pieces, said):
    chunks = [{"timestamp": [it.start, it.end], "text": f" {it.text}"} for it in pieces]
    yield {"text": whole(flat(said)).text, "chunks": chunks}


@form(speakers=False)
def hugging_face_segments(said):
    return chunks_of(map(whole, said), said)


@form(speakers=False)
def hugging_face_words(said):
    return chunks_of(flat(said), said)


@form(speakers=False)
def vosk_job(said):
    def monologue(words):
        terms = [{"text": it.text, "start": it.start, "end": it.end, "type": "WORD"} for it in words]
        return {"speaker": {"id": "unknown", "name": None}, "terms": terms}

    yield {"schemaVersion": "2.0", "monologues": [*map(monologue, said)], "text": []}


def podcast_of(pieces):
    segments = [
        {"speaker": it.speaker, "startTime": it.start, "endTime": it.end, "body": it.text} for it in pieces
    ]
    yield {"version": "1.0.0", "segments": segments}


@form()
def podcast_segments(said):
    return podcast_of(map(whole, said))


@form()
def podcast_words(said):
    return podcast_of(flat(said))


def soniox_tokens(words):
    return [
        {"text": it.text, "start_ms": ms(it.start), "end_ms": ms(it.end), "speaker": it.speaker}
        for it in flat(map(parts, words))
    ]


@form()
def soniox_job(said):
    yield {"id": "j", "text": whole(flat(said)).text, "tokens": soniox_tokens(flat(said))}


# Live feeds, each with its guesses


@form()
def deepgram_live(said):
    for words in said:
        result = {"type": "Results", "start": words[0].start, "channel": deepgram_alternatives(words)}
        yield result | {"is_final": False}
        yield result | {"is_final": True, "speech_final": True}


@form()
def assemblyai_live(said):
    for order, words in enumerate(said):
        turn = {"type": "Turn", "turn_order": order, "transcript": whole(words).text}
        turn |= {"speaker_label": words[0].speaker, "words": [*map(assemblyai_word, words)]}
        yield turn | {"end_of_turn": False}
        yield turn | {"end_of_turn": True}


@form(speakers=False)
def assemblyai_v2_live(said):
    for it in map(whole, said):
        result = {"text": it.text, "audio_start": ms(it.start), "audio_end": ms(it.end)}
        yield result | {"message_type": "PartialTranscript"}
        yield result | {"message_type": "FinalTranscript"}


@form()
def aws_live(said):
    for number, it in enumerate(map(whole, said)):
        best = {"Transcript": it.text, "Items": [{"Content": it.text, "Speaker": it.speaker}]}
        result = {"ResultId": f"r{number}", "StartTime": it.start, "EndTime": it.end, "Alternatives": [best]}
        for is_partial in (True, False):
            yield {"Transcript": {"Results": [result | {"IsPartial": is_partial}]}}


@form()
def azure_live(said):
    for it in map(whole, said):
        times = {"Offset": round(it.start * 1e7), "Duration": round((it.end - it.start) * 1e7)}
        yield {"Offset": times["Offset"]}
        yield times | {"Text": it.text}
        yield times | {"RecognitionStatus": "Success", "DisplayText": it.text, "SpeakerId": it.speaker}
        yield {}


@form()
def google_live(said):
    for words in said:
        yield {"results": [{"alternatives": [{"transcript": words[0].text}], "stability": 0.5}]}
        yield {"results": [google_result(words, "Offset", "speakerLabel") | {"isFinal": True}]}


@form()
def speechmatics_live(said):
    for words in said:
        items = list(speechmatics_items(words, is_last=words[-1].__eq__))
        yield {"message": "AddPartialTranscript", "results": items}
        yield {"message": "AddTranscript", "results": items}
        yield {"message": "EndOfUtterance", "metadata": {"end_time": words[-1].end}}


@form()
def speechmatics_segments(said):
    for it in map(whole, said):
        times = {"start_time": it.start, "end_time": it.end}
        segments = [{"speaker_id": it.speaker, "text": it.text, "metadata": times}]
        yield {"message": "SpeakerStarted", "speaker_id": it.speaker, "time": it.start}
        yield {"message": "AddPartialSegment", "segments": segments, "metadata": times}
        yield {"message": "AddSegment", "segments": segments, "metadata": times}


@form(speakers=False)
def vosk_live(said):
    for words in said:
        result = [{"word": it.text, "start": it.start, "end": it.end} for it in words]
        yield {"partial": words[0].text}
        yield {"text": whole(words).text, "result": result}


@form()
def whisperlive(said):
    for segment in records(said):
        yield {"uid": "u", "segments": [segment | {"completed": False}]}
        yield {"uid": "u", "segments": [segment | {"completed": True}]}


@form(speakers=False)
def openai_live(said):
    heard = "conversation.item.input_audio_transcription"
    yield {"type": "session.created", "event_id": "e", "session": {"type": "transcription"}}
    for number, it in enumerate(map(whole, said)):
        item = {"event_id": "e", "item_id": f"i{number}"}
        yield item | {"type": "input_audio_buffer.speech_started", "audio_start_ms": ms(it.start)}
        yield item | {"type": "input_audio_buffer.speech_stopped", "audio_end_ms": ms(it.end)}
        yield item | {"type": f"{heard}.delta", "delta": it.text}
        yield item | {"type": f"{heard}.completed", "transcript": it.text}


@form()
def openai_streamed_segments(said):
    yield from next(openai_diarized(said))["segments"]
    yield {"type": "transcript.text.done", "text": whole(flat(said)).text}


@form(speakers=False, times=False)
def openai_streamed_text(said):
    yield {"type": "transcript.text.delta", "delta": said[0][0].text}
    yield {"type": "transcript.text.done", "text": whole(flat(said)).text}


@form(speakers=False, times=False)
def elevenlabs_live(said):
    yield {"message_type": "session_started", "session_id": "s", "config": {"sample_rate": 16_000}}
    for words in said:
        yield {"message_type": "partial_transcript", "text": words[0].text}
        yield {"message_type": "committed_transcript", "text": whole(words).text}


@form()
def elevenlabs_live_timed(said):
    yield {"message_type": "session_started", "session_id": "s", "config": {"include_timestamps": True}}
    for words in said:
        text, timed = {"text": whole(words).text}, {"words": list(elevenlabs_words(words))}
        yield text | {"message_type": "committed_transcript"}
        yield text | timed | {"message_type": "committed_transcript_with_timestamps"}


@form()
def soniox_live(said):
    tokens = soniox_tokens(flat(said))
    yield {"tokens": [], "final_audio_proc_ms": 0, "total_audio_proc_ms": 120}
    for at in range(0, len(tokens), 7):
        yield {"tokens": [it | {"is_final": n < 7} for n, it in enumerate(tokens[at : at + 9])]}
    yield {"tokens": [], "finished": True}


@form(speakers=False, times=False)
def livekit_segments(said):
    for number, words in enumerate(said):
        segment = {"id": f"SG_{number}", "start_time": 0, "end_time": 0, "language": "en"}
        yield segment | {"text": words[0].text, "final": False}
        yield segment | {"text": whole(words).text, "final": True}


@form()
def livekit_protobuf(said):
    for number, it in enumerate(map(whole, said)):
        segment = {
            "id": f"s{number}",
            "text": it.text,
            "startTime": str(ms(it.start)),
            "endTime": str(ms(it.end)),
        }
        for mark in ({}, {"final": True}):
            yield {"transcribedParticipantIdentity": it.speaker, "segments": [segment | mark]}


@form()
def livekit_agent(said):
    for it in map(whole, said):
        best = {"text": it.text, "start_time": it.start, "end_time": it.end, "speaker_id": it.speaker}
        for kind in ("interim_transcript", "preflight_transcript", "final_transcript"):
            yield {"type": kind, "request_id": "r", "alternatives": [best]}


@form()
def marked_records(said):
    for record in records(said):
        yield record | {"isFinal": False}
        yield record | {"isFinal": True}
