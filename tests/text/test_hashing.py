"""The kernels' hash tables, against lists and dicts."""

import numpy as np
import pytest

from streamseg.text.hashing import group, slot_of, table_size


def test_a_table_is_the_least_power_of_two_that_stays_half_empty():
    for keys in range(300):
        assert table_size(keys) == min(2**power for power in range(4, 12) if 2**power >= 2 * keys)


def test_keys_that_collide_take_the_next_slots_and_wrap_round():
    keys, table = np.array([14, 30, -2, 15, 0]), np.zeros(16, np.int32)
    for place, key in enumerate(keys):
        table[slot_of(key, table, keys)] = place + 1
    assert [slot_of(key, table, keys) for key in [*keys, 46, 7]] == [14, 15, 0, 1, 2, 3, 7]


@pytest.mark.parametrize("count", [0, 1, 8, 9, 200])
@pytest.mark.parametrize("stride", [1, 2**40, 0x1234567])
def test_group_finds_first_places_and_counts(count, stride):
    """With a stride of 2**40, all keys want the same slot."""
    keys = (stride * np.random.default_rng(count).integers(-20, 20, count)).tolist()
    firsts, sizes = np.full((2, count), 99)
    group(np.array(keys, np.int64), firsts, sizes)
    assert firsts.tolist() == [keys.index(key) for key in keys]
    assert sizes.tolist() == [keys.count(key) * (key not in keys[:at]) for at, key in enumerate(keys)]
