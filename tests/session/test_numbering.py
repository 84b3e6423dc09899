import random

import pytest

from streamseg_connectors.session import reordering
from streamseg_connectors.session.messages import Kind
from talk import talk

END = {"control": "end"}
SPEECH = talk(["garden", "budget"], lines=30, timed=True)


def numbered(messages, first=0):
    return [message | {"seq": seq} for seq, message in enumerate(messages, first)]


def glove(rest, moving, seed=0):
    draw = random.Random(seed)
    rows = [[512, 300]] * rest + [[draw.randrange(900), draw.randrange(900)] for _ in range(moving)]
    return numbered({"ms": 20 * index, "flex": row} for index, row in enumerate(rows))


def kinds(result):
    return [each["type"] for each in result.received["errors"]]


@pytest.mark.parametrize("first", [0, 1, 500])
@pytest.mark.parametrize("take", [SPEECH, SPEECH[:3]], ids=["long", "short"])
def test_a_second_take_is_a_second_recording(outcome, take, first):
    for once in (
        numbered([*take, END], first),
        [*numbered(take, first), END],
        [numbered([*take, END], first)],
    ):
        twice = outcome(*once, *once, *once)
        assert (twice.lengths, kinds(twice)) == ([len(take)] * 3, ["restart"] * 2)


def test_a_second_take_with_a_gap_loses_only_the_gap(outcome):
    take = numbered([*SPEECH, END])
    assert outcome(*take, *take[:9], *take[10:], Kind.GAP).lengths == [60, 59]
    assert outcome(*take, *take[2:]).lengths == [60, 58]


@pytest.mark.parametrize("again", [slice(50, None), slice(10, None), slice(60, None)], ids=str)
def test_a_redelivered_tail_is_dropped_and_reported_even_across_an_end(outcome, again):
    take = numbered([*SPEECH, END])
    result = outcome(*take, *take[again])
    assert (result.lengths, kinds(result)) == ([60], ["repeat"] * len(take[again]))


def test_a_begin_with_the_same_ref_is_no_new_take(outcome):
    take = numbered([{"control": "begin", "ref": "a1"}, *SPEECH[:5], END])
    result = outcome(take, take)
    assert (result.lengths, result.count("repeat")) == ([5], 7)


@pytest.mark.parametrize(
    ("before", "after"),
    [((5, 50), (5, 50)), ((60, 0), (60, 30)), ((60, 0), (30, 0)), ((60, 30), (90, 0)), ((60, 30), (10, 30))],
    ids=str,
)
def test_a_glove_that_reboots_at_rest_loses_nothing(outcome, before, after):
    result = outcome(*glove(*before), *glove(*after, seed=1), END)
    assert (result.lengths, kinds(result)) == ([sum(before + after)], ["restart"])


def test_frames_that_move_and_come_again_count_once(outcome):
    frames = glove(10, 80)
    result = outcome(*frames[:60], *frames, END)
    assert (result.lengths, kinds(result)) == ([90], ["repeat"] * 60)


def test_long_lists_at_rest_after_a_reboot_and_for_a_second_take(outcome):
    frames = glove(100, 2_100)
    lists = [frames[at : at + 100] for at in range(0, len(frames), 100)]
    assert outcome(*lists, lists[0], END).lengths == [2_300]
    assert outcome(*lists, *lists[1:], END, *lists[:3], END).lengths == [2_200, 300]


@pytest.mark.parametrize("seed", range(6))
def test_new_messages_that_overtake_a_queue_are_put_back(outcome, seed):
    draw, take = random.Random(seed), numbered([*SPEECH, END], seed % 2)
    queued, new = sorted(draw.sample(range(2 * (seed > 1), 58), 2))
    queued, new = (0, new + 2) if seed < 2 else (queued, new)
    again = max(queued - draw.randrange(4), 0)
    result = outcome(*take[:queued], *take[new : new + 3], *take[again:new], *take[new + 2 :])
    assert result.events == outcome(*take).events
    assert set(kinds(result)) <= {"repeat"}


def test_an_end_with_no_number_keeps_its_place(outcome):
    take = numbered(SPEECH)
    assert outcome(*take[:40], *take[55:], END, *take[40:55]).events == outcome(*take, END).events


def test_a_second_take_that_overtakes_the_first(outcome):
    first, second = numbered([*SPEECH, END]), numbered([*reversed(SPEECH), END])
    result = outcome(*first[:50], *second[20:23], *first[50:], *second[:20], *second[23:])
    assert result.events == outcome(*first, *second).events


def test_a_real_gap_is_given_up_on_when_its_timer_expires(outcome):
    take = numbered([*SPEECH, END])
    assert outcome(*take[:9], *take[12:]).lengths == []
    for timer in (Kind.GAP, Kind.IDLE):
        result = outcome(*take[:9], *take[12:], timer)
        assert (result.lengths, kinds(result), result.stream.is_open) == ([57], ["gap"], False)


def test_a_record_that_comes_after_the_wait_is_still_used(outcome):
    take = numbered([*SPEECH, END])
    result = outcome(*take[:9], *take[10:20], Kind.GAP, take[9], Kind.GAP, *take[20:])
    assert (result.lengths, kinds(result)) == ([60], ["gap", "restart"])


def test_what_waits_for_a_gap_goes_before_a_restart(outcome):
    first, second = numbered(SPEECH[:30]), numbered(SPEECH[30:])
    result = outcome(*first[:9], *first[10:], *second, END)
    assert result.events == outcome(*SPEECH[:9], *SPEECH[10:], END).events


def test_a_restart_whose_first_numbers_were_lost_keeps_its_order(outcome):
    result = outcome(*numbered(SPEECH[:20]), *numbered(SPEECH[20:], 5), END)
    assert (result.events, kinds(result)) == (outcome(*SPEECH, END).events, ["restart"])


def test_a_refused_record_holds_nothing_up_and_may_be_sent_again(outcome):
    take, bad = numbered([*SPEECH, END]), {"text": None, "seq": 9}
    assert outcome(*take[:9], bad, *take[10:]).lengths == [59]
    assert outcome(*take[:9], bad, *take[9:]).events == outcome(*take).events


def test_no_more_than_so_many_wait(outcome, monkeypatch):
    monkeypatch.setattr(reordering, "MAX_HELD", 10)
    take = numbered([*SPEECH, END])
    assert outcome(*take[:9], *take[10:]).lengths == [59]
