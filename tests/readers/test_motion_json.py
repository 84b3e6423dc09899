import json

import pytest

from streamseg_connectors.readers import Entry, UnreadableError

ROWS = [[1.5, -2], [0.5, None], [1.25, 3]]
TIMES = [0, 0.02, 0.04]
FORMS = {
    "list": (lambda time, a, b: {"Values": [a, b], "TIME": time, "rssi": 3}, None),
    "object": (lambda time, a, b: {"values": {"a": a, "b": b, "label": 1}, "time": time}, ["a", "b"]),
    "other clock": (lambda time, a, b: {"values": [a, b], "timestamp": 1000 * time}, None),
    "epoch": (lambda time, a, b: {"values": [a, b], "time": 1_770_000_000_000 + 1000 * time}, None),
    "flat": (lambda time, a, b: {"t": time, "a": a, "side": "left", "b": b, "on": True}, ["a", "b"]),
    "nested": (lambda time, a, b: {"time": time, "acc": [a, b]}, ["acc_1", "acc_2"]),
    "deep": (lambda time, a, b: {"time": time, "imu": {"acc": [a, b]}}, ["imu_acc_1", "imu_acc_2"]),
    "bare": (lambda time, a, b: [time, a, b], None),
}
LAYOUTS = {
    "lines": lambda records: "\n".join(map(json.dumps, records)),
    "array": json.dumps,
    "indented": lambda records: json.dumps(records, indent=1),
}


@pytest.mark.parametrize(("form", "names"), FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("suffix", [".json", ""])
def test_forms_read_alike(moved, form, names, layout, suffix):
    text = layout([form(time, *row) for time, row in zip(TIMES, ROWS, strict=True)])
    assert moved(text, suffix)[:3] == (names, ROWS, TIMES)


def test_time_beside_values_is_in_seconds_and_values_hold_no_clock(moved):
    text = "\n".join(json.dumps({"values": [row, 1], "time": 5 * row}) for row in range(3))
    assert moved(text)[1:3] == ([[0, 1], [1, 1], [2, 1]], [0, 5, 10])


def test_opening_message_of_a_recogniser_is_no_frame(read):
    items = read('{"type": "Begin", "expires_at": 1770000000}\n{"type": "Turn", "transcript": "Hello."}')
    assert [type(item) for item in items] == [Entry, Entry]
    assert not any("values" in item.message for item in items)


def test_array_of_whole_numbers_is_not_speech(moved):
    assert moved("[5,2]\n[1,3]\n").rows == [[5, 2], [1, 3]]


def test_controls_ref_and_seq_pass_on(read):
    control, _, frame, end = read(
        '{"control": "settings"}\n{"a": 1, "ref": "f1", "seq": 4}\n{"Control": "end"}'
    )
    assert (control, end) == (Entry(1, {"control": "settings"}), Entry(3, {"control": "end"}))
    assert frame == Entry(2, {"values": {"a": 1}, "ref": "f1", "seq": 4})


def test_keys_may_change_order_and_labels_may_come_and_go(moved):
    assert moved('{"a": 1, "b": 2, "label": 1}\n{"b": 4, "a": 3, "note": "x"}').rows == [[1, 2], [3, 4]]


def test_channels_may_come_and_go(read):
    _, *frames = read(
        '{"thumb": 1, "b": 2}\n{"thumb": 3, "index": "4", "seq": 1}\n{"index": 5, "m": {"x": 6}}'
    )
    values = [
        {name: value for name, value in each.message["values"].items() if value == value} for each in frames
    ]
    assert values == [{"thumb": 1, "b": 2}, {"thumb": 3, "index": 4}, {"index": 5, "m_x": 6}]


def test_late_diagnostics_are_passed_over(moved):
    assert moved('{"a": 1}\n{"a": 2, "debug": {"heap": {"free": 9}}}').rows == [[1], [2]]


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ('{"a": {"b": [1]}}', '{"a": {"b": [1, 2]}}', "a_b is longer"),
        ('{"values": [1, 2]}', '{"values": [1, 2, 3]}', "has 2 values and this one has 3"),
        ('{"values": [1, 2]}', '{"values": [1, "x"]}', "'x' in value 2 is not a number"),
        ('{"values": [1, 2]}', '{"values": [1, 2], "time": "soon"}', "cannot read the time"),
        ('{"values": [1, 2]}', '{"values": [1,', "not valid JSON"),
        ('{"values": [1, 2]}', '{"text": "Hello.", "start": 1}', "like the first"),
        ('{"a": 1, "b": 2}', '{"c": 3}', "none of the recording's channels"),
        ('{"a": 1, "b": 2}', '{"time": [0, 1], "a": [1, 2, 3]}', "one frame a line"),
    ],
)
def test_bad_line_costs_only_itself(read, good, bad, cause):
    _, first, problem, last = read(f"{good}\n{bad}\n{good}")
    assert (problem.line, first.message) == (2, last.message)
    assert cause in problem.cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[1.5, 2],\n[1.5,", "cut short"),
        ("[[1.5, 2]]\n[[1.5, 2]]", "more follows"),
        ("[[1, 2],\n[x]]", "not valid"),
    ],
)
def test_broken_array_is_refused(read, text, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(text, ".json")


def test_item_may_spread_over_very_many_lines(moved):
    text = '[\n{"values": [\n' + "1.5,\n" * 8_999 + '2]}, {"values":\n[' + "3, " * 8_999 + "4]}\n]"
    assert [(len(row), row[-1]) for row in moved(text, ".json").rows] == [(9_000, 2), (9_000, 4)]


def test_quoted_numbers_are_frames(moved):
    text = '{"t": "0", "a": "1.5", "b": ["2"]}\n{"t": "0.02", "a": "1", "b": ["3"]}'
    assert moved(text)[:3] == (["a", "b_1"], [[1.5, 2], [1, 3]], [0, 0.02])
