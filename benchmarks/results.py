"""Rebuilds the tables of `docs/results.md`, each in place under the comment that names it.

uv run --group research --with claspy==0.2.8 --with ruptures python benchmarks/results.py DATA
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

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
    change,
    close_f1,
    count_ratio,
    covering,
    mean_f1,
    pk,
    pooled_f1,
    tally_of,
    with_interval,
)
from trials import Outcome, Variant, chapter_trial, recordings, references, trial, tuned, without

ROOT = Path(__file__).parent.parent
FITTED = ("ami", "icsi", "committee", "devcalls", "tech_talks")
MEETINGS = ("icsi-galley", *FITTED[:-1])
TALK = (*MEETINGS, "tech_talks", "interviews", "lectures_physics_asr", "zh_lectures")
PROSE = ("choi", "cities", "elements")
TEXT = TALK + PROSE
MOTION = ("ninapro_uneven", "cmu86", "mocap6", "tug", "tssb", "cmu86_full")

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
    tuned("Placed without cues", rule=RULE._replace(logit=RULE.logit._replace(placement=0.0))),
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
SENSITIVITIES = (0.2, 0.5, 2, 5)


class Column(NamedTuple):
    """A statistic of an outcome's alerts, or of its confirmed boundaries."""

    title: str
    part: str
    statistic: Statistic
    digits: int
    has_interval: bool = False

    def cell(self, outcome: Outcome) -> str:
        tally = getattr(outcome, self.part)
        return (
            with_interval(self.statistic, tally, self.digits) if self.has_interval else self.mean([outcome])
        )

    def mean(self, outcomes: Sequence[Outcome]) -> str:
        return f"{fmean(self.statistic(getattr(each, self.part)) for each in outcomes):.{self.digits}f}"


class Page:
    """Each public method gives the lines of one table."""

    def __init__(self, data: Path, pool: Executor) -> None:
        self._data, self._pool = data, pool
        self._trials: dict[tuple[str, str], Future[Outcome]] = {}

    def text(self) -> Iterator[str]:
        return self._text(INFERRED)

    def text_given(self) -> Iterator[str]:
        return self._text(GIVEN)

    def text_peers(self) -> Iterator[str]:
        folders = [self._data / name for name in TEXT]
        peers = [self._pool.map(peer, folders) for peer in text_peers.PEERS.values()]
        ours = (outcome.confirmed for outcome in self._outcomes(TEXT, GIVEN))
        rows = (
            [
                f"`{name}`",
                *("" if each is None else f"{pk(each):.1f} / {pooled_f1(each):.2f}" for each in tallies),
            ]
            for name, *tallies in zip(TEXT, ours, *self._baselines(TEXT), *peers, strict=True)
        )
        heads = ["Pk / F1", "streamseg, confirmed", "No boundaries", "Even spacing", *text_peers.PEERS]
        return table_lines(heads, rows)

    def held_out(self) -> list[str]:
        command = [sys.executable, str(ROOT / "scripts" / "tune_text.py"), "--held-out"]
        return subprocess.check_output(
            [*command, *(str(self._data / name) for name in FITTED)], text=True
        ).splitlines()

    def chapters(self) -> Iterator[str]:
        return self._chapters(
            TALK, PROSE, {"Pk": (pk, 1), "F1": (pooled_f1, 3), "F1 within 30 words": (close_f1, 3)}
        )

    def chapters_held_out(self) -> Iterator[str]:
        sys.path.append(str(ROOT / "scripts"))
        from fit_cues import fit

        others = [[recordings(self._data / each) for each in FITTED if each != name] for name in FITTED]
        tunings = [replace(DEFAULT_TUNING, cues=table) for _, table in map(fit, others)]
        folders = [self._data / name for name in FITTED]
        columns = [self._pool.map(chapter_trial, folders, repeat(each), tunings) for each in (False, True)]
        rows = (
            [f"`{name}`", *(f"{pk(each):.1f} / {pooled_f1(each):.3f}" for each in tallies)]
            for name, *tallies in zip(FITTED, *columns, strict=True)
        )
        return table_lines(["Left out of the cues: Pk / F1", "No flags", "Count given"], rows)

    def chapters_of_motion(self) -> Iterator[str]:
        return self._chapters(MOTION[:-1], MOTION[-1:], {"covering": (covering, 3), "F1": (mean_f1, 2)})

    def text_ablation_pk(self) -> Iterator[str]:
        return self._ablation("Confirmed Pk", TALK, TEXT_ABLATIONS, pk, digits=1)

    def text_ablation_f1(self) -> Iterator[str]:
        return self._ablation("Confirmed F1", TALK, TEXT_ABLATIONS, pooled_f1, digits=2)

    def motion(self) -> Iterator[str]:
        return self._motion(INFERRED)

    def motion_given(self) -> Iterator[str]:
        return self._motion(GIVEN)

    def levels(self) -> Iterator[str]:
        names, changes = ("ninapro_uneven", "ninapro"), {**INFERRED.changes, "levels": 2}
        levels = [self._outcomes(names, Variant(f"Level {each}", changes, level=each)) for each in (1, 2)]
        rows = (
            [f"`{name}`", *(with_interval(covering, each.confirmed, 3) for each in outcomes)]
            for name, *outcomes in zip(names, *levels, strict=True)
        )
        return table_lines(["Confirmed covering", "Exercises, by level 1", "Movements, by level 2"], rows)

    def motion_peers(self) -> Iterator[str]:
        # Only this table needs claspy, which holds numba back.
        from motion_peers import NAMES, best_of

        cells = {
            (name, peer): self._pool.submit(best_of, self._data / name, peer)
            for name in MOTION
            for peer in NAMES
        }
        rows = (
            [f"`{name}`" * (peer == NAMES[0]), peer, *each.result()] for (name, peer), each in cells.items()
        )
        return table_lines(["Set", "Method", "Covering", "F1", "Delay", "Frames/s"], rows)

    def motion_ablation(self) -> Iterator[str]:
        return self._ablation("Confirmed covering", MOTION, MOTION_ABLATIONS, covering, digits=3)

    def text_delay(self) -> Iterator[str]:
        return self._curve(
            ("icsi-galley", "ami"), ("60w", "100w", "150w", "250w", "500w"), "Pk", pk, pooled_f1
        )

    def motion_delay(self) -> Iterator[str]:
        return self._curve(("cmu86", "mocap6"), ("0.5s", "1s", "1.5s", "2.5s"), "Covering", covering, mean_f1)

    def probabilities(self) -> Iterator[str]:
        def cells(names: Sequence[str]) -> Iterator[str]:
            verdicts = [each for outcome in self._outcomes(names, INFERRED) for each in outcome.verdicts]
            for third in np.array_split(sorted(verdicts, key=itemgetter(0)), 3):
                yield "{:.2f}: {:.0%}".format(*third.mean(axis=0))

        groups = {"Meetings": MEETINGS, "Other talk": TALK[len(MEETINGS) :], "Prose": PROSE, "Motion": MOTION}
        heads = ["Mean `probability`: right", "The least probable third", "The middle", "The most probable"]
        return table_lines(heads, ([group, *cells(names)] for group, names in groups.items()))

    def no_change(self) -> Iterator[str]:
        names = [*(f"`{name}`, each meeting shuffled" for name in MEETINGS), *no_change.STEADY]
        folders = [self._data / name for name in MEETINGS]
        columns = [
            chain(
                self._pool.map(partial(no_change.shuffled, infers), folders),
                self._pool.map(partial(no_change.steady, infers), no_change.STEADY),
            )
            for infers in (True, False)
        ]
        rows = (
            [name, *(f"{rate:.2f}" for rate in rates)] for name, *rates in zip(names, *columns, strict=True)
        )
        return table_lines(["Alerts in 10 L", "No length", "Length given"], rows)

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

    def _text(self, variant: Variant) -> Iterator[str]:
        columns = [
            Column("Alerts: Pk", "alerts", pk, 1),
            Column("F1", "alerts", pooled_f1, 2),
            Column("Confirmed: Pk", "confirmed", pk, 1, has_interval=True),
            Column("F1", "confirmed", pooled_f1, 3),
            Column("F1 within 30 words", "confirmed", close_f1, 3),
            Column("Count ratio", "confirmed", count_ratio, 2),
        ]
        return self._overview(variant, columns, TALK, PROSE)

    def _motion(self, variant: Variant) -> Iterator[str]:
        columns = [
            Column("Alerts: covering", "alerts", covering, 3),
            Column("F1", "alerts", mean_f1, 2),
            Column("Confirmed: covering", "confirmed", covering, 3, has_interval=True),
            Column("F1", "confirmed", mean_f1, 2),
            Column("Count ratio", "confirmed", count_ratio, 2),
        ]
        return self._overview(variant, columns, MOTION[:-1], (MOTION[-1], "ninapro"))

    def _overview(
        self, variant: Variant, columns: Sequence[Column], averaged: Sequence[str], others: Sequence[str]
    ) -> Iterator[str]:
        names = *averaged, *others
        outcomes = [*self._outcomes(names, variant)]
        rows = [
            [f"`{name}`", _delay(each.delay), *(column.cell(each) for column in columns)]
            for name, each in zip(names, outcomes, strict=True)
        ]
        means = (column.mean(outcomes[: len(averaged)]) for column in columns)
        rows.insert(len(averaged), ["Mean of those", "", *means])
        return table_lines(["Set", "Delay", *(column.title for column in columns)], rows)

    def _chapters(
        self, averaged: Sequence[str], others: Sequence[str], scores: dict[str, tuple[Statistic, int]]
    ) -> Iterator[str]:
        names = *averaged, *others
        folders = [self._data / name for name in names]
        free, counted = (self._pool.map(chapter_trial, folders, repeat(each)) for each in (False, True))
        statistics, digits = zip(*scores.values(), strict=True)
        values = [
            [*(each(one) for each in statistics), count_ratio(one), *(each(other) for each in statistics)]
            for one, other in zip(free, counted, strict=True)
        ]
        values.insert(len(averaged), np.mean(values[: len(averaged)], axis=0).tolist())
        labels = [f"`{name}`" for name in names]
        labels.insert(len(averaged), "Mean of those")
        rows = (
            [
                label,
                *(f"{value:.{places}f}" for value, places in zip(row, (*digits, 2, *digits), strict=True)),
            ]
            for label, row in zip(labels, values, strict=True)
        )
        first, *rest = scores
        return table_lines(
            ["Set", f"No flags: {first}", *rest, "Count ratio", f"Count given: {first}", *rest], rows
        )

    def _ablation(
        self, title: str, names: Sequence[str], variants: Sequence[Variant], statistic: Statistic, digits: int
    ) -> Iterator[str]:
        started = [self._outcomes(names, each) for each in (GIVEN, *variants)]
        usual, *others = ([each.confirmed for each in outcomes] for outcomes in started)
        rows = (
            [variant.name, *(change(statistic, *pair, digits) for pair in zip(usual, tallies, strict=True))]
            for variant, tallies in zip(variants, others, strict=True)
        )
        return table_lines([title, *(f"`{name}`" for name in names)], rows)

    def _curve(
        self, names: Sequence[str], delays: Iterable[str], title: str, main: Statistic, f1: Statistic
    ) -> Iterator[str]:
        variants = [
            *(Variant(f"`--max-delay {each}`", {"max_delay": each}) for each in delays),
            GIVEN,
            *(Variant(f"`--sensitivity {each}`", {"sensitivity": each}) for each in SENSITIVITIES),
        ]

        def cells(outcomes: Iterable[Outcome]) -> Iterator[str]:
            for alerts, _, delay, _ in outcomes:
                yield from (
                    _delay(delay),
                    f"{main(alerts):#.3g}",
                    f"{f1(alerts):.2f}",
                    f"{count_ratio(alerts):.2f}",
                )

        started = [self._outcomes(names, each) for each in variants]
        heads = [head for name in names for head in (f"`{name}`: delay", title, "F1", "Count ratio")]
        rows = ([each.name, *cells(outcomes)] for each, outcomes in zip(variants, started, strict=True))
        return table_lines(["Alerts", *heads], rows)


def _delay(delay: float | None) -> str:
    return "" if delay is None else f"{delay:.3g}"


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
