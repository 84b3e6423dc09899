import json
from pathlib import Path

import numpy as np
import pytest

from streamseg.evaluation.driven_glove import STILL, simulate_driven_glove, target_postures
from streamseg.evaluation.glove import RATE


@pytest.mark.parametrize(
    ("line", "records"), [("bars --words 3000", 300), ("glove --seconds 200", round(200 * RATE))]
)
def test_the_suggested_flags_find_most_boundaries(command, line, records):
    code, _, told = command(f"simulate {line} --out drawn.jsonl")
    assert (code, json.loads(Path("drawn.ref.json").read_text())["n"]) == (0, records)
    code, output, _ = command("evaluate . --json" + told.partition("run drawn.jsonl")[2])
    assert (code, json.loads(output)["alerts"]["f1"] > 0.6) == (0, True)


def test_bars_pass_for_no_language_and_so_suit_their_own_model(command):
    command("simulate bars --words 600 --out bars.jsonl")
    assert command("run bars.jsonl --segment-length 100w --save-model bars.model")[0] == 0
    code, _, told = command("run bars.jsonl --model bars.model")
    assert (code, "language" in told) == (0, False)


@pytest.mark.parametrize("line", ["bars --words 200", "glove --seconds 20"])
def test_the_seed_fixes_the_stream_and_a_simulation_replaces_another(command, line):
    first, second = (command(f"simulate {line} --seed {seed}")[1] for seed in (1, 2))
    assert (first != second, list(Path().iterdir())) == (True, [])
    for seed, output in ((1, first), (2, second)):
        assert command(f"simulate {line} --seed {seed} --out drawn.jsonl")[0] == 0
        assert Path("drawn.jsonl").read_text() == output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bars --out mine.jsonl", "mine.jsonl exists"),
        ("bars --out labelled.jsonl", "labelled.ref.json exists"),
        ("bars --out edited.jsonl", "edited.jsonl exists"),
        ("bars --out no/bars.jsonl", "there is no folder no"),
        ("glove --out glove.csv", "ends in .jsonl"),
        ("bars --seconds 60", "bars takes --words"),
        ("bars --words 0", "from 200 to 10,000,000"),
        ("glove --seconds nan", "from 20 to 36,000"),
        ("glove --seed -1", "seed must be"),
    ],
)
def test_mistakes_are_named_and_change_no_file(command, line, cause):
    command("simulate bars --words 200 --out edited.jsonl")
    for name in ("mine.jsonl", "edited.jsonl", "labelled.ref.json"):
        Path(name).write_text('{"text": "Good morning."}\n')
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, output, told = command(f"simulate {line}")
    assert (code, output, cause in told) == (2, "", True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_controllers_follow_their_segments_mixture_and_drive_to_their_postures():
    take, controllers, mixtures = simulate_driven_glove(300, seed=4)
    segments = np.split(controllers, take.boundaries)
    assert all(6.9 < len(each) / RATE < 14 for each in segments)
    shares = np.array([np.bincount(each, minlength=10) / len(each) for each in segments])
    assert np.abs(shares - mixtures).sum(axis=1).mean() < 0.3

    moves, values = np.diff(take.values, axis=0), take.values[:-1]
    assert np.abs(moves[controllers[1:] == STILL]).mean() < 0.6
    for controller, posture in enumerate(target_postures()):
        if controller != STILL:
            used = controllers[1:] == controller
            assert np.corrcoef(moves[used].ravel(), (posture - values[used]).ravel())[0, 1] > 0.6
