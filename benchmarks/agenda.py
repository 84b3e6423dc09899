"""Live meetings with their reference labels as an agenda, with worse agendas, and with none.

uv run python benchmarks/agenda.py DATA/ami DATA/icsi DATA/devcalls DATA/committee

Each folder's digressions come from the folder before it, and the first one's from the last.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import fmean

import numpy as np

from agenda_scores import (
    Followed,
    follow,
    reference_agendas,
    shortened_agendas,
    spoiled_agendas,
    titles_of,
    with_digressions,
)
from streamseg import Agenda, AgendaItem, Segmenter, Settings
from streamseg.evaluation.report import Labelled, Report, report, segment
from streamseg.settings import WORDS_PER_SECOND
from streamseg.tuning import DEFAULT_TUNING, Tuning
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled
from tables import print_table

SEEDS = range(2)
UNRELATED = Agenda(["Roses and compost", "Baking bread", "Diesel engines", "The summer picnic"])
HEADS = ["Pk", "F1", "Count ratio", "Delay", "Item right", "Right at the time", "Wrongly skipped"]
OFF_HEADS = ["Off the agenda: recall", "Precision", "Right on items"]


def with_minutes(meetings: Sequence[Labelled], seed: int) -> list[Agenda]:
    """Each item's true length, off by a factor of typically 1.6."""
    random = np.random.default_rng(seed)

    def planned(meeting: Labelled, title: str) -> AgendaItem:
        words = np.diff(meeting.reference(Settings()).offsets[[0, *meeting.boundaries, -1]])
        minutes = words[[label == title for label in meeting.labels]].sum() / WORDS_PER_SECOND / 60
        return AgendaItem(title, minutes=max(round(minutes * random.lognormal(0, 0.5)), 1))

    return [Agenda(planned(meeting, title) for title in titles_of(meeting)) for meeting in meetings]


def deaf(**weights: float) -> Tuning:
    agenda = DEFAULT_TUNING.agenda
    return replace(DEFAULT_TUNING, agenda=replace(agenda, seeding=agenda.seeding._replace(**weights)))


def boundary_cells(reports: Sequence[Report]) -> list[str]:
    pk, f1, ratio, delay = np.mean(
        [(r.confirmed.pk, r.confirmed.f1, r.confirmed.count_ratio, r.median_delay or 0) for r in reports],
        axis=0,
    )
    return [f"{pk:.1f}", f"{f1:.2f}", f"{ratio:.2f}", f"{delay:.0f}"]


def cells(results: Sequence[Followed]) -> list[str]:
    shares = (fmean(getattr(each, name) for each in results) for name in ("settled", "live", "missed"))
    return [*boundary_cells([each.report for each in results]), *(f"{share:.0%}" for share in shares)]


def rows(meetings: Sequence[Labelled], settings: Settings) -> Iterator[list[str]]:
    seeded, true = [replace(settings, seed=seed) for seed in SEEDS], reference_agendas(meetings)

    def followed(agendas: Callable[[int], Sequence[Agenda]], tuning: Tuning = DEFAULT_TUNING) -> list[str]:
        return cells([follow(meetings, agendas(each.seed), each, tuning) for each in seeded])

    plain = [report(meetings, [segment(Segmenter(each), one) for one in meetings], each) for each in seeded]
    yield ["No boundaries", f"{plain[0].no_boundaries.pk:.1f}", *[""] * 6]
    yield ["No agenda", *boundary_cells(plain), *[""] * 3]
    yield ["Reference labels", *followed(lambda _: true)]
    yield ["… spoiled", *followed(lambda seed: spoiled_agendas(meetings, seed))]
    yield ["… with rough minutes", *followed(lambda seed: with_minutes(meetings, seed))]
    yield ["… without onsets", *followed(lambda _: true, deaf(onset_weight=0.0))]
    yield ["… without any of their words", *followed(lambda _: true, deaf(weight=0.0, onset_weight=0.0))]
    yield ["An unrelated agenda", *followed(lambda _: [UNRELATED] * len(meetings))[:-1], ""]


def off_rows(
    meetings: Sequence[Labelled], others: Sequence[Labelled], settings: Settings
) -> Iterator[list[str]]:
    true = reference_agendas(meetings)
    cases: dict[str, Callable[[int], tuple[Sequence[Labelled], Sequence[Agenda]]]] = {
        "Reference labels": lambda _: (meetings, true),
        "… less one or two": lambda seed: (meetings, shortened_agendas(meetings, seed)),
        "… and digressions": lambda seed: (with_digressions(meetings, others, seed), true),
    }
    for title, case in cases.items():
        results = [follow(*case(seed), replace(settings, seed=seed)) for seed in SEEDS]
        shares = np.mean([(each.off_recall, each.off_precision, each.on_items) for each in results], axis=0)
        yield [title, *(f"{share:.0%}" for share in shares)]


def cost(meetings: Sequence[Labelled], settings: Settings, items: int) -> float:
    """How many times the time that a stream takes with no agenda. Other meetings' titles pad an agenda."""
    seconds, others = np.zeros(2), [title for each in meetings for title in titles_of(each)]
    for meeting in meetings:
        # Or the first timed run alone would pay for reading new words.
        segment(Segmenter(settings), meeting)
        for place, given in enumerate(
            (None, Agenda(islice(chain(titles_of(meeting), cycle(others)), items)))
        ):
            began = time.process_time()
            segment(Segmenter(settings, agenda=given), meeting)
            seconds[place] += time.process_time() - began
    return float(seconds[1] / seconds[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Score live meetings with and without an agenda.")
    parser.add_argument("folders", nargs="+", type=Path)
    sets = [(folder, read_labelled(folder)[0]) for folder in parser.parse_args().folders]
    for at, (folder, labelled) in enumerate(sets):
        options = settings_from(folder_options(folder))
        print_table([f"`{folder.name}`", *HEADS], rows(labelled, options))
        print_table([f"`{folder.name}`", *OFF_HEADS], off_rows(labelled, sets[at - 1][1], options))
        for items in (6, 100):
            print(f"\nWith {items} items a stream takes {cost(labelled, options, items):.1f} times as long.")
