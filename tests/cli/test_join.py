import json
from pathlib import Path

import pytest

from sensors import CHANGES, RATES, as_csv, readings


@pytest.fixture
def take(command):
    Path("take").mkdir()
    for name in RATES:
        Path(f"take/{name}.csv").write_text(as_csv(readings(name)))


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("run take/acc.csv take/gyro.csv --save-model phone.model", "acc+gyro"),
        ("chapters take", "take"),
        ("fit take --out phone.model --iterations 6 --chains 1", "take"),
    ],
)
def test_every_command_joins(command, take, line, name):
    code, output, told = command(f"{line} --join --segment-length 12s")
    segments = [each for each in map(json.loads, output.splitlines()) if each["type"] == "segment"]
    assert (code, {each["stream"] for each in segments}) == (0, {name})
    assert [each["start_time"] for each in segments[1:]] == pytest.approx(CHANGES, abs=0.6)
    assert "joining acc at 50 Hz, gyro at 32 Hz, at the times of acc" in told


def test_an_export_is_of_one_recording_and_spares_every_sensor(command, take):
    assert command("run take/acc.csv take/gyro.csv --join --out take.eaf")[0] == 0
    assert command("report take --join --out take.html")[0] == 0
    before = Path("take/gyro.csv").read_text()
    assert command("run take --join --out take/gyro.csv")[0] == 2
    assert Path("take/gyro.csv").read_text() == before


def test_a_bad_row_can_be_skipped(command, take):
    Path("take/gyro.csv").write_text(as_csv(readings("gyro")).replace("\n20.0,", "\n20.0,?"))
    code, _, told = command("run take --join")
    assert (code, "take/gyro.csv:642: " in told) == (1, True)
    code, output, _ = command("run take --join --skip-bad")
    assert (code, json.loads(output.splitlines()[-1])["seen"]) == (0, 2250)


@pytest.mark.parametrize(
    "line", ["run - --join", "run osc://127.0.0.1:39517 --join", "run take/acc.csv --join --follow"]
)
def test_live_input_is_not_joined(command, take, line):
    code, _, told = command(line)
    assert (code, "--join is for" in told) == (2, True)
