"""Titles against the headings that people gave: F1 of shared words, and how many live titles last.

uv run python scripts/fit_titles.py DATA/{ami,icsi,committee,tech_talks,devcalls} --left-out fits.json
uv run python benchmarks/titles.py DATA/{ami,icsi,committee,tech_talks,devcalls,interviews} --fits fits.json
"""

import argparse
import json
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from streamseg import Boundary, Segment, Segmenter, Settings, chapters
from streamseg.evaluation.headings import matching_segments, shared_words
from streamseg.evaluation.report import Labelled, segment
from streamseg.events import Event
from streamseg.labels.models import Name
from streamseg.offline.archive import WholeRecording
from streamseg.offline.segmentation import described
from streamseg.offline.text import TextCorpus, Transcript
from streamseg.tuning import DEFAULT_TUNING
from streamseg_connectors.readers.labelled import read_labelled


def settings_of(folder: Path) -> Settings:
    flags = shlex.split((folder / "options.txt").read_text())
    return Settings().changed(
        {flag[2:].replace("-", "_"): value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    )


def with_headings(
    recording: Labelled, segments: Sequence[Segment], settings: Settings
) -> Iterator[tuple[Segment, str]]:
    """Each segment that matches a reference one which has a heading, and that heading."""
    found = [each.start for each in segments[1:]]
    for ours, theirs in matching_segments(recording.reference(settings), found):
        if recording.labels and (heading := recording.labels[theirs]):
            yield segments[ours], str(heading)


def reference_segments(recording: Labelled, settings: Settings) -> list[Segment]:
    """Described in hindsight."""
    whole = WholeRecording(stream := Transcript(settings, DEFAULT_TUNING))
    whole.add_lines(recording.utterances)
    whole.close()
    TextCorpus([stream], settings, DEFAULT_TUNING)  # It gives the stream the counts for its keywords.
    starts = [stream.origin_at(each) for each in recording.boundaries if stream.unit_at(each) < stream.end]
    return described(whole, starts, lambda *_: (), lambda *_: Name(), recording.name)


def lasting(events: Sequence[Event]) -> list[bool]:
    """For each confirmed boundary, whether its segment has the title of its alert."""
    boundaries = [each for each in events if isinstance(each, Boundary)]
    first = {each.id: each.title for each in boundaries if each.type == "alert"}
    last = {each.start: each.title for each in events if isinstance(each, Segment)}
    return [first[each.id] == last[each.index] for each in boundaries if each.type == "confirm"]


def row(recordings: Sequence[Labelled], settings: Settings) -> list[float]:
    kinds: list[list[float]] = [[], [], []]
    lasted: list[bool] = []
    for recording in recordings:
        events = segment(Segmenter(settings), recording)
        confirmed = [each for each in events if isinstance(each, Segment)]
        found = confirmed, chapters(recording.utterances), reference_segments(recording, settings)
        for scores, segments in zip(kinds, found, strict=True):
            pairs = with_headings(recording, segments, settings)
            scores += [shared_words(each.title, heading) for each, heading in pairs]
        lasted += lasting(events)
    return [*map(fmean, kinds), fmean(lasted)]


def use_fit(fit: list[list[float]]) -> None:
    from streamseg.text import titles

    titles.WEIGHTS = titles.Weights(*map(np.array, fit))


def main() -> None:
    parser = argparse.ArgumentParser(description="Score titles against headings.")
    parser.add_argument("folders", nargs="+", type=Path, help="labelled, with an options.txt")
    parser.add_argument("--fits", type=Path, help="for each folder, the weights that were fitted without it")
    options = parser.parse_args()
    fits, rows = json.loads(options.fits.read_text()) if options.fits else {}, []
    print("| Set | Live | `chapters` | Reference segments | Live titles that last |\n|---|---|---|---|---|")
    # Those with no fit of their own come first, while the shipped weights are in use.
    for folder in sorted(options.folders, key=lambda each: each.name in fits):
        if folder.name in fits:
            use_fit(fits[folder.name])
        rows.append(row(read_labelled(folder)[0], settings_of(folder)))
        print("| `{}` | {:.3f} | {:.3f} | {:.3f} | {:.0%} |".format(folder.name, *rows[-1]), flush=True)
    print("| Mean | {:.3f} | {:.3f} | {:.3f} | {:.0%} |".format(*np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
