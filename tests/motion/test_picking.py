"""Which channels `Settings.channels` picks and leaves out."""

import numpy as np
import pytest

from moves import RATE, alerts, routine, swing
from streamseg import Frame, Segmenter, Settings, SettingsError
from streamseg.motion.channels import Channels
from streamseg.records import EveryChannel

NAMES = ["acc_x", "acc_z", "Board_Temp", "Hand.x", "Hand.y", "-g"]


@pytest.mark.parametrize(
    ("patterns", "used"),
    [
        (["!*_temp"], ["acc_x", "acc_z", "Hand.x", "Hand.y", "-g"]),
        (["acc*", "!acc_z"], ["acc_x"]),
        (["^acc_z", "acc*"], ["acc_x"]),
        (["-hand", "! acc*"], ["Board_Temp", "-g"]),
        (["-g"], ["-g"]),
    ],
)
def test_patterns_leave_out(patterns, used):
    assert Channels(NAMES, patterns).used == used


@pytest.mark.parametrize(
    ("patterns", "cause"),
    [
        (["!*"], "no channel is left"),
        (["acc_x", "!acc*"], "is left"),
        (["!tmp"], "matches '!tmp'"),
        (["!"], "'!'"),
    ],
)
def test_nothing_left_or_nothing_matched(patterns, cause):
    with pytest.raises(SettingsError, match=cause):
        Segmenter(Settings(channels=patterns)).update(Frame(EveryChannel(dict.fromkeys(NAMES, 1.0))))


def test_a_channel_that_is_left_out_makes_no_boundary():
    values, names = np.hstack([swing(30, channels=1), routine(0, 1, channels=2)]), ["a", "b_temp", "c_temp"]
    assert alerts(values, names=names)
    assert not alerts(values, names=names, channels="!*_temp")


def test_late_channels_are_left_out_across_a_save():
    segmenter = Segmenter(Settings(rate=RATE, channels=["!*_temp"]))
    segmenter.update({"values": {"a": 1}})
    segmenter = Segmenter.from_bytes(segmenter.to_bytes())
    segmenter.update_many([Frame({"a": a, "b_temp": b, "c": c}) for a, b, c in swing(5, channels=3).tolist()])
    assert segmenter.to_model().symbols.channels == ["a", "c"]
