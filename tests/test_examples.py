import runpy
from pathlib import Path


def test_own_records(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "own_records.py"))
    output = capsys.readouterr().out
    assert output.index("New subject at line") < output.index("Restored") < output.index(" to 586: ")
