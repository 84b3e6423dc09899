import json

import pytest

from streamseg_connectors.readers import Entry, Problem, UnreadableError, json_document

SEGMENTS = [{"start": 1.0, "end": 2.0, "text": " Say {this}."}, {"start": 2.0, "end": 3.0, "text": ""}]


def test_objects_pass_with_lower_case_keys_and_times_in_seconds(read):
    text = '{"Text": " Hi. ", "START": "1:02,5", "end": "", "seq": 4, "mood": 1}\n\n{"control": "end"}'
    assert read(text) == [
        Entry(1, {"text": " Hi. ", "start": 62.5, "end": None, "seq": 4, "mood": 1, "time_unit": "s"}),
        Entry(3, {"control": "end"}),
    ]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"text": "cut', "not valid JSON"),
        ('{"text": "cut",', "not valid JSON"),
        ("Weekly meeting", "not valid JSON"),
        ("12", "expected a JSON object"),
        ('{"text": "Hi.", "start": "soon"}', "cannot read the time 'soon'"),
        ('{"a":' * 100_000, "nested too deeply"),
        ('{"start": ' + "9" * 5000 + "}", "too many digits"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("position", [0, 1])
def test_bad_line_costs_only_itself(read, bad, cause, position):
    lines = ['{"text": "Hi."}'] * 2
    lines.insert(position, bad)
    items = read("\n".join(lines), ".jsonl")
    problem = items.pop(position)
    assert problem.line == position + 1
    assert cause in problem.cause
    assert [item.message for item in items] == [{"text": "Hi."}] * 2


@pytest.mark.parametrize("document", [{"text": "All of it.", "segments": SEGMENTS}, SEGMENTS])
@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("suffix", [".json", ".jsonl", ""])
def test_document_gives_one_utterance_a_segment(said, document, indent, suffix):
    assert said(json.dumps(document, indent=indent), suffix) == [
        (None, 1, 2, "Say {this}."),
        (None, 2, 3, ""),
    ]


def test_segment_has_the_line_where_it_opens(read):
    text = '\n{"segments": [\n{"text": "a }",\n"words": [{}]},\n\n{\n"text": "b"}]}'
    assert [item.line for item in read(text)] == [3, 6]


def test_array_may_hold_strings_and_its_other_values_are_problems(read):
    hello, number = read('["Hello.", 3]')
    assert hello == Entry(1, {"text": "Hello."})
    assert isinstance(number, Problem)


def test_later_document_of_unknown_segments_is_not_taken_for_an_utterance(read):
    line = json.dumps({"text": "All of it.", "segments": [{"words": "All"}]})
    assert "file of its own" in read(f"{line}\n{line}")[-1].cause


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ('{\n"segments": [\n{"text": "a"},\n', "not valid JSON", 3),
        ('{\n"text": "a"}\n{\n"text": "b"}', "one object a line", 3),
        ('{\n"title": "All of it.", "pages": []}', 'no "segments" list', 1),
        ("[" * 100_000, "nested too deeply", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusable_json_is_refused(read, text, cause, line):
    with pytest.raises(UnreadableError, match=cause) as caught:
        read(text, ".json")
    assert caught.value.line == line


@pytest.mark.parametrize(
    "message",
    [
        {"Text": "a gues", "Offset": 1, "Duration": 2},
        {"uid": "1", "segments": [{"start": "0.000", "text": " a gues", "completed": False}]},
        {"type": "SpeechStarted", "channel": [0, 1], "timestamp": 0.5},
        {"message": "AudioAdded", "seq_no": 1},
    ],
    ids=lambda message: next(iter(message)),
)
@pytest.mark.parametrize("suffix", [".json", ""])
def test_recognisers_message_is_passed_on_untouched(read, message, suffix):
    line = json.dumps(message)
    for text, count in [(line, 1), (f"{line}\n{line}", 2), (json.dumps([message] * 2, indent=1), 2)]:
        assert [entry.message for entry in read(text, suffix)] == [message] * count


def test_google_meet_entries_count_from_the_first(said):
    entry = {"name": "conferenceRecords/r/transcripts/t/entries/e", "participant": "p7", "text": "Hi."}
    times = {"startTime": "2025-01-01T09:00:00Z", "endTime": "2025-01-01T09:00:01.500Z"}
    assert said(json.dumps({"transcriptEntries": [entry | times]})) == [("p7", 0, 1.5, "Hi.")]


def test_document_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(json_document, "MAX_CHARACTERS", 100)
    with pytest.raises(UnreadableError, match="use JSON Lines"):
        read(json.dumps(SEGMENTS * 5, indent=1))
