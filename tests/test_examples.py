import runpy
from pathlib import Path

import pytest


@pytest.fixture
def output_of(capsys):
    def run(name):
        runpy.run_path(str(Path(__file__).parents[1] / "examples" / name))
        return capsys.readouterr().out

    return run


def test_own_records(output_of):
    output = output_of("own_records.py")
    assert output.index("New subject at line") < output.index("Restored") < output.index(" to 586: ")


def test_frames(output_of):
    output = output_of("frames.py")
    assert (output.count("New movement"), output.count("Frames"), output.count("the same as")) == (6, 7, 2)


def test_river_pipeline(output_of):
    assert output_of("river_pipeline.py").count("Drift at") == 6
