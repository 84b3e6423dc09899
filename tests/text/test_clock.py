import pytest

from streamseg import Settings, Utterance
from streamseg.text.clock import UNKNOWN_PAUSE, TextClock
from talk import turns_of


def seconds_and_pauses(*times):
    """Each utterance has ten words, which take four seconds at the usual rate."""
    clock = TextClock(Settings(segment_length="100s").length)
    pauses, seconds = [], []
    for start, end in times:
        pauses.append(clock.advance(Utterance("", None, start, end), 10))
        seconds.append(round(100 * clock.position, 6))
    return seconds, [None if pause == UNKNOWN_PAUSE else pause for pause in pauses]


@pytest.mark.parametrize(
    ("times", "seconds", "pauses"),
    [
        pytest.param([(50, 53), (55, 60), (57, 58), (61, 62)], [0, 5, 7, 11], [None, 2, 0, 1], id="overlap"),
        pytest.param([(None, None)] * 3, [0, 4, 8], [None] * 3, id="no times"),
        pytest.param(
            [(0, None), (0, None), (0, None), (20, None)], [0, 0, 4, 20], [None] * 4, id="sparse marks"
        ),
        pytest.param(
            [(590, 595), (596, 600), (1, 5), (7, 9)], [0, 6, 10, 16], [None, 1, None, 2], id="restart"
        ),
        pytest.param([(0, 0)] * 3, [0, 0, 4], [None, 0, 0], id="stuck"),
        pytest.param(
            [(0, 4), (4, 8), (8, 12), (12, 16)] * 2,
            [0, 4, 8, 12, 12, 12, 24, 28],
            [None, 0, 0, 0, 0, 0, None, 0],
            id="a restart for every short chunk",
        ),
        pytest.param(
            [(0, 50), *((at, at + 4) for at in range(4, 24, 4)), (30, 50), (60, 64)],
            [0, 4, 8, 12, 16, 20, 30, 60],
            [None, 0, 0, None, 0, 0, 6, 10],
            id="a late end",
        ),
        pytest.param([(0, 50)] * 3 + [(51, 55)], [0, 4, 8, 51], [None, 0, 0, 1], id="a shared span"),
        pytest.param([(10, 12), (9, 11), (15, 16)], [0, 0, 5], [None, 0, 3], id="out of order"),
        pytest.param([(0, 9e9), (99, 100), (102, 103)], [0, 99, 102], [None, 23, 2], id="a wild end"),
    ],
)
def test_position_and_pause(times, seconds, pauses):
    assert seconds_and_pauses(*times) == (seconds, pauses)
    # The same, compiled.
    rows = turns_of([Utterance("word " * 10, None, *each) for each in times], "100s").rows.values
    assert 100 * rows["position"] == pytest.approx(seconds)
    assert rows["pause"].tolist() == [UNKNOWN_PAUSE if pause is None else pause for pause in pauses]
