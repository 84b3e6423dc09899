"""`fit --labelled`, and the way from an export back into a fit."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from moves import RATE, routine
from streamseg_connectors.labels import labels_for

QUICK = "--segment-length 12s --iterations 4 --chains 1"
NAMES = {1: "squat", 2: "arm circle", 3: "../=jump"}


def take(name, *seeds, start=0.0, labelled=True):
    Path(name).parent.mkdir(exist_ok=True)
    rows = enumerate(routine(*seeds, seconds=12).round(3).tolist())
    frames = ({"time": start + n / RATE, "values": dict(zip("abcdef", row, strict=True))} for n, row in rows)
    Path(f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in frames))
    if labelled:
        lines = (f"{12 * place}\t{12 * place + 12}\t{NAMES[seed]}\n" for place, seed in enumerate(seeds))
        Path(f"{name}.txt").write_text("".join(lines))


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def test_taught_names_reach_every_output(command):
    take("takes/a", 1, 2)
    take("takes/b", 3, 1, start=1.7e9)
    take("takes/c", 2, labelled=False)
    code, _, told = command(
        f"fit {' '.join(map(str, sorted(Path('takes').iterdir())))} --labelled {QUICK} --out m"
    )
    assert code == 0, told
    assert "c.jsonl: no labels" in told
    assert "squat 24.0 s in 2 takes" in " ".join(told.split())
    assert set(json.loads(command("topics m --json")[1])["movements"]) == set(NAMES.values())
    assert "arm circle" in command("topics m")[1]
    assert command("report m --out m.html --out m.svg")[0] == 0
    assert all("arm circle" in Path(each).read_text() for each in ("m.html", "m.svg"))

    take("today", 2, 3, 1, labelled=False)
    assert command("run today.jsonl --model m --export csv,elan,frames,clips --out out")[0] == 0
    expected = [NAMES[each] for each in (2, 3, 1)]
    assert pd.read_csv("out/today.segments.csv").movement.tolist() == expected
    by_frame = pd.read_csv("out/today.frames.csv").movement
    assert np.mean(by_frame == np.repeat(expected, 12 * RATE)) > 0.9
    clips = sorted(each.name for each in Path("out/today.clips").iterdir())
    assert clips == ["001-arm-circle.csv", "002-jump.csv", "003-squat.csv"]
    spans = labels_for("today.jsonl", folder="out")["today"]
    assert [label for start, end, label in spans for _ in range(start, end)] == by_frame.tolist()


@pytest.mark.parametrize("ending", [".labels.txt", ".segments.eaf"])
def test_a_corrected_export_counts_even_after_a_later_one(command, ending):
    take("takes/a+b", 1, 2, start=1.7e9, labelled=False)
    export = "run takes --segment-length 12s --levels 2 --export elan,audacity,csv --out takes"
    command(export)
    assert labels_for("takes") == {}
    second = pd.read_csv("takes/a_b.segments.csv").query("level == 1").iloc[-1]
    edit(f"takes/a_b{ending}", "Movement B", "wave")
    for _ in range(2):
        assert labels_for("takes") == {"a+b": [(second.start, 24 * RATE, "wave")]}
        command(export)


def test_bad_labels_stop_the_fit(command):
    take("a", 1, 2, labelled=False)
    Path("talk.md").write_text("Ann: We redid the thumb sensor calibration.\n")
    assert "no take has labels" in command("fit a.jsonl --labelled --out m --segment-length 12s")[2]
    assert "this is talk" in command("fit talk.md --labelled --out m")[2]
    Path("a.labels.txt").write_text("0\t12000\tsquat\n")
    code, _, told = command("fit a.jsonl --labelled --out m --segment-length 12s")
    assert (code, "a.labels.txt:1: " in told, Path("m").exists()) == (1, True, False)
    assert [command(f"fit a.jsonl {flag} --out m")[0] for flag in ("--tier x", "--labels none")] == [2, 2]
