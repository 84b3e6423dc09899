import json

import pytest

from streamseg_connectors.readers import Entry, Problem, UnreadableError, json_document

SEGMENTS = [{"start": 1.0, "end": 2.0, "text": " Say {this}."}, {"start": 2.0, "end": 3.0, "text": ""}]


def test_objects_pass_with_lower_case_keys_and_times_in_seconds(read):
    text = '{"Text": " Hi. ", "START": "1:02,5", "end": "", "seq": 4, "mood": 1}\n\n{"control": "end"}'
    assert read(text) == [
        Entry(1, {"text": " Hi. ", "start": 62.5, "end": None, "seq": 4, "mood": 1}),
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


def test_second_document_is_not_taken_for_an_utterance(read):
    line = json.dumps({"text": "All of it.", "segments": SEGMENTS})
    assert "file of its own" in read(f"{line}\n{line}")[-1].cause


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ('{\n"segments": [\n{"text": "a"},\n', "not valid JSON", 3),
        ('{\n"text": "a"}\n{\n"text": "b"}', "one object a line", 3),
        ('{\n"text": "All of it.", "words": []}', 'no "segments" list', 1),
        ("[" * 100_000, "nested too deeply", 1),
        ('{"Text": "a gues", "Offset": 1, "Duration": 2}', "Azure", 1),
        ('{"partial": ""}\n{"result": [], "text": "a"}', "Vosk", 2),
        ('{"uid": "1", "segments": [{"text": "a gues", "completed": false}]}', "WhisperLive", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusable_json_is_refused(read, text, cause, line):
    with pytest.raises(UnreadableError, match=cause) as caught:
        read(text, ".json")
    assert caught.value.line == line


def test_document_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(json_document, "MAX_CHARACTERS", 100)
    with pytest.raises(UnreadableError, match="use JSON Lines"):
        read(json.dumps(SEGMENTS * 5, indent=1))
