import json
import math

import pytest

from streamseg import RecordError
from streamseg_connectors.intake.payloads import MAX_DEPTH, MAX_ITEMS, items_in


@pytest.mark.parametrize(
    ("payload", "items"),
    [
        (b'{"F1": 45}', [{"F1": 45}]),
        (b'\xef\xbb\xbf{"f1": 45}\r\n\0', [{"f1": 45}]),
        (b'{\n "flex": [\n  1\n ]\n}', [{"flex": [1]}]),
        (b'[{"a": 1}, {"a": 2}]', [{"a": 1}, {"a": 2}]),
        (b"[[1, 2], [3, 4]]", [[1, 2], [3, 4]]),
        (b"[1, null]", [[1, None]]),
        (b"-4.5\n", [[-4.5]]),
        (b'{"a": 1}\r\n\r\n[2]\n3', [{"a": 1}, [2], [3]]),
        ('{"text": "a\u2028b"}\n{"text": "c"}'.encode(), [{"text": "a\u2028b"}, {"text": "c"}]),
        (b"t;a\r\n1;2,5\r\n", ["t;a", "1;2,5"]),
        (b"\t1\t2\t", ["\t1\t2\t"]),
        (b"1 2", ["1 2"]),
        (b"nan,ovf", ["nan,ovf"]),
        (b'{"a": 1.' + b"1" * 60 + b"}", [{"a": 10 / 9}]),
    ],
)
def test_forms(payload, items):
    assert items_in(payload) == items


def test_nan_is_read():
    assert math.isnan(items_in(b'{"a": NaN}')[0]["a"])


@pytest.mark.parametrize(
    ("payload", "items"),
    [
        (b'[{"a": 1}, 5, "x,y", {"a": 2}]', [{"a": 1}, [[5]], [["x,y"]], {"a": 2}]),
        (b'{"a":\n{"a": 2}', ['{"a":', {"a": 2}]),
        (b"Glove is ready.\n1,2", ["Glove is ready.", "1,2"]),
    ],
)
def test_bad_part_is_handed_on(payload, items):
    assert items_in(payload) == items


@pytest.mark.parametrize(
    ("message", "tidied"),
    [
        ({"Text": "Hi.", " START": "1.5", "End": ""}, {"text": "Hi.", "start": 1.5, "end": None}),
        ({"text": "Hi.", "start": "0:01:02.5"}, {"text": "Hi.", "start": 62.5}),
        ({"Control": "end"}, {"control": "end"}),
        ({"text": "Hi.", "start": "2026-03-02T10:59:31Z"}, None),
        ({"Control": 5, "Context": 1}, None),
        ({"Text": "hello", "Offset": 100, "Duration": 200}, None),
    ],
)
def test_only_controls_and_utterances_are_tidied(message, tidied):
    assert items_in(json.dumps(message).encode()) == [tidied or message]


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"", "empty"),
        (b" \r\n\0", "empty"),
        (b"[]", "empty"),
        (b"\xff\xfe1", "not UTF-8"),
        (b'{"a": 1', "not valid JSON"),
        (b'{"a": 1}{"a": 2}', "not valid JSON"),
        (b'{"flex":\n[1, 2]', "not valid JSON"),
        (b"Let us move on to the budget", "neither JSON nor a row"),
        (b"ets Jun  8 2016 00:22:57", "neither JSON nor a row"),
        (b"online", "neither JSON nor a row"),
        (b"null", "neither JSON nor a row"),
        pytest.param(b"[" * (MAX_DEPTH + 1) + b"]" * (MAX_DEPTH + 1), "nested", id="deep"),
        pytest.param(b"[" * 100_000, "nested", id="deeper"),
        pytest.param(b"[" + b"9" * 5000 + b"]", "digits", id="long number"),
        pytest.param(b"1,2\n" * (MAX_ITEMS + 1), "several messages", id="many lines"),
        pytest.param(json.dumps([[1]] * (MAX_ITEMS + 1)).encode(), "several messages", id="many rows"),
    ],
)
def test_refusals(payload, cause):
    with pytest.raises(RecordError, match=cause):
        items_in(payload)


def test_limits_may_be_reached():
    assert len(items_in(b"[" * MAX_DEPTH + b"]" * (MAX_DEPTH - 1) + b",[]]")) == 2
    assert len(items_in(b"1,2\n" * MAX_ITEMS)) == MAX_ITEMS
