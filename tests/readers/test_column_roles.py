import pytest

from streamseg.column_roles import Role, column_roles

NAMES = {
    Role.MOTION: "acc_x|T10|t1|ts.x|T (°C)|sample_1|index_mcp|mid|muscle_activity|value|s|Mat[1][1]|0",
    Role.TIME: "time|t|t_ms|T [s]|Timestamp|timestampMs|seconds_elapsed|millis|SampleTimeFine|Zeit|date",
    Role.DATE: "Year|UTC_Second|dt|duration_s|start",
    Role.COUNTER: "Frame|Frame#|Sub Frame|frame_no|index|PacketCounter|seq|Unnamed: 0|sample",
    Role.STATUS: "Status|Marker Quality|battery_level|RSSI|UTC_Valid|nose_likelihood",
    Role.LABEL: "label|class|activity|activityID|restimulus|subject|device_id|id",
    Role.UNLABELLED: "Unlabeled 1036|*12|*12.x|U_3|Subject:*4",
}


@pytest.mark.parametrize(
    ("name", "role"), [(name, role) for role in NAMES for name in NAMES[role].split("|")]
)
def test_name_tells_the_role(name, role):
    assert column_roles(["gyro", name]) == [Role.MOTION, role]


def test_seconds_beside_hours_are_part_of_a_date():
    assert column_roles(["hour", "minute", "second"]) == [Role.DATE] * 3
    assert column_roles(["second"]) == [Role.TIME]


def test_unlabelled_markers_serve_when_they_are_all_there_is():
    assert column_roles(["time", "*1.x"]) == [Role.TIME, Role.MOTION]
