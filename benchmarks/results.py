"""Rebuilds the tables of `docs/results.md`, each in place under the comment that names it.

uv run --group research --with claspy==0.2.8 --with ruptures python benchmarks/results.py DATA
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

import no_change
import text_peers
from streamseg.arrays import Floats
from streamseg.evaluation.scores import evenly_spaced
from streamseg.text.calibration import KappaFit
from streamseg.tuning import DEFAULT_TUNING
from tables import table_lines
from tallies import (
    Statistic,
    count_ratio,
    covering,
    interval,
    mean_f1,
    pk,
    pooled_f1,
    tally_of,
)
from trials import Outcome, Variant, chapter_trial, recordings, references, trial, tuned, without

ROOT = Path(__file__).parent.parent
FITTED = ("ami", "icsi", "committee", "devcalls", "tech_talks")
MEETINGS = ("icsi-galley", *FITTED[:-1])
TALK = (*MEETINGS, "tech_talks", "interviews", "lectures_physics_asr", "zh_lectures")
PROSE = ("choi", "cities", "elements")
TEXT = TALK + PROSE
MOTION = ("ninapro_uneven", "cmu86", "mocap6", "tug", "tssb")

INFERRED, GIVEN, ONE_PASS, PLAIN = (
    Variant("Defaults", {"segment_length": "auto"}),
    Variant(),
    Variant("No rejuvenation", {"sweeps": 0}),
    Variant("The plain model", {"plain": True}),
)
RULE = DEFAULT_TUNING.rule
TEXT_ABLATIONS = [
    ONE_PASS,
    *map(without, ("topics", "repetition", "speakers", "cues", "pauses")),
    tuned("With κ fixed", kappa_fit=KappaFit(weight=0.0)),
    tuned("No hazard control", rule=RULE._replace(target_rate=0.0)),
    Variant("As a series", series=True),
    PLAIN,
]
MOTION_ABLATIONS = [
    ONE_PASS,
    *map(without, ("posture", "energy", "rhythm")),
    without("topics", "repetition"),
    Variant("Half the length", length_factor=0.5),
    Variant("Twice the length", length_factor=2),
    PLAIN,
]
DELAYS, SENSITIVITIES = (("100w", "1s"), ("250w", "2.5s")), (0.5, 2)


class Scores(NamedTuple):
    """A kind's main score, with its format, and its F1."""

    main: Statistic
    spec: str
    f1: Statistic

    def cell(self, *tallies: Floats) -> str:
        """The means over some sets."""
        return f"{fmean(map(self.main, tallies)):{self.spec}} / {fmean(map(self.f1, tallies)):.3f}"


OF_TEXT, OF_MOTION = Scores(pk, ".1f", pooled_f1), Scores(covering, ".3f", mean_f1)


class Page:
    """Each public method gives the lines of one table."""

    def __init__(self, data: Path, pool: Executor) -> None:
        self._data, self._pool = data, pool
        self._trials: dict[tuple[str, str], Future[Outcome]] = {}

    def text(self) -> Iterator[str]:
        return self._overview("Pk", OF_TEXT, TALK, PROSE)

    def motion(self) -> Iterator[str]:
        return self._overview("Covering", OF_MOTION, MOTION, ("ninapro",))

    def text_peers(self) -> Iterator[str]:
        groups = {"`icsi-galley`": TALK[:1], "The nine of talk": TALK, "The three of prose": PROSE}
        folders = [self._data / name for name in TEXT]
        found = [self._pool.map(peer, folders) for peer in text_peers.PEERS.values()]
        columns = [dict(zip(TEXT, each, strict=True)) for each in (*self._baselines(TEXT), *found)]
        rows = (
            [group, *(OF_TEXT.cell(*(column[name] for name in names)) for column in columns)]
            for group, names in groups.items()
        )
        return table_lines(["Pk / F1", "No boundaries", "Even spacing", *text_peers.PEERS], rows)

    def motion_peers(self) -> Iterator[str]:
        # Only this table needs claspy, which holds numba back.
        from motion_peers import NAMES, best_of

        folders = [self._data / name for name in MOTION]
        found = [self._pool.map(best_of, folders, repeat(peer)) for peer in NAMES]
        rows = []
        for peer, results in zip(NAMES, found, strict=True):
            tallies, rates = zip(*results, strict=True)
            rows.append([peer, *(f"{covering(each):.3f}" for each in tallies), f"{median(rates):,.0f}"])
        return table_lines(["Covering", *(f"`{name}`" for name in MOTION), "Frames/s"], rows)

    def held_out(self) -> list[str]:
        command = [sys.executable, str(ROOT / "scripts" / "tune_text.py"), "--held-out"]
        return subprocess.check_output(
            [*command, *(str(self._data / name) for name in FITTED)], text=True
        ).splitlines()

    def levels(self) -> Iterator[str]:
        names = "ninapro_uneven", "ninapro"
        outcomes = self._outcomes(names, Variant("Level 2", {**INFERRED.changes, "levels": 2}, level=2))
        cells = [OF_MOTION.cell(each.confirmed) for each in outcomes]
        return table_lines(["Covering / F1", *(f"`{name}`" for name in names)], [["Level 2", *cells]])

    def text_ablation(self) -> Iterator[str]:
        return self._ablation("Pk", OF_TEXT, TALK, TEXT_ABLATIONS)

    def motion_ablation(self) -> Iterator[str]:
        return self._ablation("Covering", OF_MOTION, MOTION, MOTION_ABLATIONS)

    def delay(self) -> Iterator[str]:
        def cell(name: str, scores: Scores, changes: dict[str, Any]) -> str:
            [outcome] = self._outcomes([name], Variant(str(changes), changes))
            f1, ratio = scores.f1(outcome.alerts), count_ratio(outcome.alerts)
            return f"{outcome.delay:.3g}, {f1:.2f}, {ratio:.2f}"

        def row(title: str, setting: str, of_text: object, of_motion: object) -> list[str]:
            talk = [cell(name, OF_TEXT, {setting: of_text}) for name in MEETINGS[:2]]
            return [title, *talk, cell("cmu86", OF_MOTION, {setting: of_motion})]

        rows = [row("Neither", "sensitivity", 1, 1)]
        rows += [row(f"`--max-delay {a}`, or `{b}`", "max_delay", a, b) for a, b in DELAYS]
        rows += [row(f"`--sensitivity {each}`", "sensitivity", each, each) for each in SENSITIVITIES]
        return table_lines(["Alerts: delay, F1, count ratio", "`icsi-galley`", "`ami`", "`cmu86`"], rows)

    def probabilities(self) -> Iterator[str]:
        def cells(names: Sequence[str]) -> Iterator[str]:
            verdicts = [each for outcome in self._outcomes(names, INFERRED) for each in outcome.verdicts]
            for third in np.array_split(sorted(verdicts, key=itemgetter(0)), 3):
                yield "{:.2f}: {:.0%}".format(*third.mean(axis=0))

        groups = {"Meetings": MEETINGS, "Other talk": TALK[len(MEETINGS) :], "Prose": PROSE, "Motion": MOTION}
        heads = ["Mean `probability`: right", "The least probable third", "The middle", "The most probable"]
        return table_lines(heads, ([group, *cells(names)] for group, names in groups.items()))

    def no_change(self) -> Iterator[str]:
        shuffled = self._pool.map(no_change.shuffled, [self._data / name for name in MEETINGS])
        steady = max(self._pool.map(no_change.steady, no_change.STEADY))
        cells = [f"{rate:.2f}" for rate in (*shuffled, steady)]
        heads = ["", *(f"`{name}`" for name in MEETINGS), "Steady motion"]
        return table_lines(heads, [["Alerts in 10 L", *cells]])

    def _outcomes(self, names: Sequence[str], variant: Variant) -> Iterator[Outcome]:
        """Starts the trials at once, and waits for each only when it is asked for."""
        keys = [(name, variant.name) for name in names]
        for key in keys:
            if key not in self._trials:
                self._trials[key] = self._pool.submit(trial, self._data / key[0], variant)
        return (self._trials[key].result() for key in keys)

    def _baselines(self, names: Sequence[str]) -> tuple[list[Floats], list[Floats]]:
        sets = [references(self._data / name) for name in names]
        silent = [tally_of(truths, [[] for _ in truths]) for truths in sets]
        return silent, [tally_of(truths, list(map(evenly_spaced, truths))) for truths in sets]

    def _overview(
        self, title: str, scores: Scores, averaged: Sequence[str], others: Sequence[str]
    ) -> Iterator[str]:
        names = *averaged, *others
        folders = [self._data / name for name in names]
        live, given = self._outcomes(names, INFERRED), self._outcomes(names, GIVEN)
        hindsight = [self._pool.map(chapter_trial, folders, repeat(each)) for each in (False, True)]
        rows, tallies = [], []
        for name, one, other, *chapters in zip(names, live, given, *hindsight, strict=True):
            tallies.append((one.confirmed, other.confirmed, *chapters))
            first, *rest = map(scores.cell, tallies[-1])
            spread = "–".join(f"{end:{scores.spec}}" for end in interval(scores.main, one.confirmed))
            ratio = f"{count_ratio(one.confirmed):.2f}"
            rows.append([f"`{name}`", first, spread, ratio, f"{one.delay:.3g}", *rest])
        first, *rest = (scores.cell(*column) for column in zip(*tallies[: len(averaged)], strict=True))
        rows.insert(len(averaged), ["Mean of those", first, "", "", "", *rest])
        heads = [f"{title} / F1", "Live, no flags", f"… {title}'s range", "… count ratio", "… delay"]
        return table_lines([*heads, "Live, length given", "`chapters`", "`chapters --count`"], rows)

    def _ablation(
        self, title: str, scores: Scores, names: Sequence[str], variants: Sequence[Variant]
    ) -> Iterator[str]:
        started = [self._outcomes(names, each) for each in (GIVEN, *variants)]
        usual, *others = ([each.confirmed for each in outcomes] for outcomes in started)

        def change(tallies: Sequence[Floats], statistic: Statistic, spec: str) -> str:
            changes = [statistic(new) - statistic(old) for old, new in zip(usual, tallies, strict=True)]
            return f"{fmean(changes):+{spec}} ({min(changes):+{spec}} to {max(changes):+{spec}})"

        rows = (
            [variant.name, change(tallies, scores.main, scores.spec), change(tallies, scores.f1, ".2f")]
            for variant, tallies in zip(variants, others, strict=True)
        )
        return table_lines(["Change: mean (range) over the sets", title, "F1"], rows)


def main() -> None:
    path = ROOT / "docs" / "results.md"
    tables = re.findall(r"^<!-- (\w+) -->\n\n", path.read_text(encoding="utf-8"), re.MULTILINE)
    parser = argparse.ArgumentParser(description="Rebuild the tables of docs/results.md.")
    parser.add_argument("data", type=Path, help="the folder of labelled sets")
    parser.add_argument("--only", nargs="+", choices=tables, default=tables, metavar="TABLE")
    options = parser.parse_args()
    for name in (*TEXT, *MOTION):
        recordings(options.data / name)  # Forked workers then share them.
    with ProcessPoolExecutor() as pool:
        page = Page(options.data, pool)
        for name in options.only:
            table = "".join(f"{line}\n" for line in getattr(page, name)())
            print(table, flush=True)
            before, mark, after = path.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n\n")
            path.write_text(before + mark + table + re.sub(r"\A(\|.*\n)*", "", after), encoding="utf-8")


if __name__ == "__main__":
    main()
