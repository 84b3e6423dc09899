"""Fits the ranking of titles, `streamseg/text/title_weights.py`.

    uv run python scripts/fit_titles.py DATA/{ami,icsi,committee,tech_talks,devcalls}

The network is fitted to whether a stem of a segment is in its heading. The linear model is fitted so that a
phrase drawn with odds exp(score) is one of those that share most words with the heading. Each segment counts
twice: as in hindsight, beside all others; and as live, beside those up to the next and with its start astray.

Shared words cannot tell what reads well. So those weights and `STYLE` are only the prior for a regression on
`title_grades.csv`: a language model's grades of some twelve phrases each for 475 chapters of the same sets.
"""

import argparse
import csv
import json
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from streamseg.arrays import Floats
from streamseg.evaluation.headings import content_stems
from streamseg.offline.archive import WholeRecording
from streamseg.offline.text import TextCorpus, Transcript
from streamseg.settings import Settings
from streamseg.text import phrases, title_weights, titles
from streamseg.text.talk import Talk
from streamseg.text.titles import PHRASE_FEATURES, STEM_FEATURES, Weights
from streamseg.tuning import DEFAULT_TUNING
from streamseg_connectors.readers.labelled import read_labelled

UNITS, STEM_PENALTY, PHRASE_PENALTY = 12, 2.0, 2.0
# A corpus weighs by its number of headings to this power, with so many counting in full.
SIZE_POWER, USUAL_HEADINGS = 0.5, 500
# Of the stems that come once and are in no heading, one in so many stands for the rest.
SAMPLED = 8
# A phrase is as right as its F1 to this power.
SHARPNESS = 3
# The standard deviation of a live boundary's error, in words.
ASTRAY = 80
GRADES = Path(__file__).with_name("title_grades.csv")
WORTHS = {"good": 1.5, "usable": 1.0, "useless": 0.0}
# A grade names its phrase by the last digits of its key.
KEY_RANGE = 100_000
# The prior's weight on the scale of the grades, and the penalty for leaving it.
PRIOR_SCALE, GRADE_PENALTY = 0.1, 200.0
# Only likely phrases were graded, so grades say little of what spoils one. A model's reading set these.
_STYLE = {
    titles.PROMISE: 1.0,
    phrases.WITH_PREPOSITION: -0.5,
    titles.IS_ANNOUNCED: 0.9,
    titles.MENTIONS: 0.6,
    titles.COHESION: 0.15,
    titles.IS_ONCE: -0.9,
    titles.IS_IN_PASSING: -0.8,
    titles.SUPPORT: 0.15,
    titles.IS_UNKNOWN: -1.6,
    titles.IS_CUT: -1.5,
    titles.IS_DOUBTED: -2.0,
    titles.IS_WORD: -1.5,
    titles.IS_COMMON: -1.5,
    titles.IS_LONG: -0.3,
    titles.RUNS_THROUGH: -7.0,
    titles.IS_NAME: -1.6,
    titles.IS_ADDRESSED: -4.0,
    titles.HAS_GENERAL: -1.2,
}
STYLE = np.array([_STYLE.get(feature, 0.0) for feature in range(PHRASE_FEATURES)])


class Example(NamedTuple):
    talk: Talk
    others: tuple[Floats, int]
    heading: set[int]


class Graded(NamedTuple):
    talk: Talk
    others: tuple[Floats, int]
    worths: dict[int, float]


class Corpus(NamedTuple):
    examples: list[Example]
    graded: list[Graded]


def corpus_of(folder: Path) -> Corpus:
    settings, corpus = Settings(segment_length="1000w", language="en"), Corpus([], [])
    random, grades = np.random.default_rng(0), list(csv.DictReader(GRADES.read_text().splitlines()))
    for recording in read_labelled(folder)[0]:
        whole = WholeRecording(stream := Transcript(settings, DEFAULT_TUNING))
        whole.add_lines(recording.utterances)
        whole.close()
        TextCorpus([stream], settings, DEFAULT_TUNING)  # It gives the stream the counts for its keywords.
        spans = list(pairwise([0, *map(stream.unit_at, recording.boundaries), stream.end]))
        signatures = np.array([stream.describe(*span)[1] for span in spans])
        for number, (span, label) in enumerate(zip(spans, recording.labels, strict=True)):
            if span[0] < span[1] and (heading := content_stems(str(label or ""))):
                whole_talk = stream.talk(*span), (np.delete(signatures, number, 0), number - 1)
                edges = stream.word_edges()
                begin = int(np.abs(edges[: span[1]] - random.normal(edges[span[0]], ASTRAY)).argmin())
                others = np.delete(signatures[: number + 2], number, 0)
                live_talk = stream.talk(begin if number else 0, span[1]), (others, number - 1)
                corpus.examples.extend([Example(*whole_talk, heading), Example(*live_talk, heading)])
        for row in (each for each in grades if each["recording"] == f"{folder.name}/{recording.name}"):
            begin, end = stream.unit_at(int(row["start"])), stream.unit_at(int(row["end"]))
            middles = np.mean(spans, axis=1)
            others = signatures[(middles < begin) | (middles >= end)]
            worths = {int(key): worth for grade, worth in WORTHS.items() for key in row[grade].split()}
            corpus.graded.append(
                Graded(stream.talk(begin, end), (others, int(sum(middles < begin)) - 1), worths)
            )
    return corpus


def minimised(loss: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int) -> Floats:
    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps})
    return np.asarray(fitted.x).round(3)


def fit_stems(weighed: Sequence[tuple[Example, float]]) -> tuple[Floats, Floats]:
    random, parts = np.random.default_rng(0), []
    for (talk, others, heading), importance in weighed:
        ranking = titles.rank(talk, *others)
        features, stems = ranking.stem_features, np.zeros(len(ranking.chances), np.int64)
        stems[ranking.stems[ranking.stems >= 0]] = talk.uses["stem"][ranking.stems >= 0]
        is_in = np.isin(stems, list(heading))
        is_sampled = ~is_in & (features[:, titles.USES] == 0)
        # A long heading counts for no more than a short one.
        counts = np.where(is_sampled, SAMPLED, 1.0) * importance
        counts[is_in] *= 2 * titles.HEADING_WORDS / (titles.HEADING_WORDS + len(heading))
        rows = np.column_stack([features, np.ones(len(stems)), is_in, counts]).astype(np.float32)
        parts.append(rows[~is_sampled | (random.random(len(stems)) < 1 / SAMPLED)])
    table, split = np.concatenate(parts), (STEM_FEATURES + 1) * UNITS
    inputs, truth, counts = table[:, :-2].copy(), table[:, -2].copy(), table[:, -1].copy()

    def loss(weights: Floats) -> tuple[float, Floats]:
        hidden, output = np.split(weights.astype(np.float32), [split])
        units = np.maximum(inputs @ hidden.reshape(-1, UNITS), 0)
        odds = units @ output[:-1] + output[-1]
        errors = counts * (special.expit(odds) - truth)
        by_hidden = inputs.T @ ((units > 0) * errors[:, None]) * output[:-1]
        value = (counts * (np.logaddexp(0, odds) - truth * odds)).sum(dtype=np.float64)
        gradient = np.concatenate([by_hidden.ravel(), errors @ units, [errors.sum()]])
        return float(value + STEM_PENALTY * weights @ weights), gradient + 2 * STEM_PENALTY * weights

    fitted = minimised(loss, np.append(random.normal(0, 0.15, split + UNITS), -4.0), 120)
    return fitted[:split].reshape(-1, UNITS), fitted[split:]


def fit_phrases(weighed: Sequence[tuple[Example, float]], network: tuple[Floats, Floats]) -> Floats:
    tables, credits, counts = [], [], []
    for (talk, others, heading), importance in weighed:
        ranking = titles.rank(talk, *others, Weights(*network, np.zeros(PHRASE_FEATURES)))
        stems = talk.uses["stem"].tolist()
        phrases = [set(stems[first : last + 1]) - {0} for first, last, _ in ranking.spans.tolist()]
        shared = np.array([2 * len(each & heading) / (len(each) + len(heading)) for each in phrases])
        if shared.any():
            tables.append(ranking.phrase_features)
            credits.append(shared**SHARPNESS / (shared**SHARPNESS).sum())
            counts.append(importance * shared.max())
    features, sizes = np.concatenate(tables), list(map(len, tables))
    starts, each_counts = np.cumsum([0, *sizes[:-1]]), np.repeat(counts, sizes)
    wanted = (each_counts * np.concatenate(credits)) @ features

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(features @ weights)
        totals = np.add.reduceat(odds, starts)
        value = np.log(totals) @ counts - wanted @ weights + PHRASE_PENALTY * weights @ weights
        expected = (each_counts * odds / np.repeat(totals, sizes)) @ features
        return float(value), expected - wanted + 2 * PHRASE_PENALTY * weights

    return minimised(loss, np.zeros(PHRASE_FEATURES), 60)


def fit_grades(graded: Sequence[Graded], prior: Weights) -> Floats:
    """Ridge regression, on how each phrase differs from the others of its chapter."""
    parts = []
    for talk, others, worths in graded:
        ranking = titles.rank(talk, *others, prior)
        found = np.array([worths.get(key, np.nan) for key in (ranking.keys % KEY_RANGE).tolist()])
        rows = np.column_stack([ranking.phrase_features, found - ranking.scores])[~np.isnan(found)]
        parts.append(rows - rows.mean(axis=0))
    features, errors = np.hsplit(np.concatenate(parts), [PHRASE_FEATURES])
    # The grader saw one chapter of a recording, and so could not tell what runs through the others.
    features[:, titles.RUNS_THROUGH] = 0.0
    shift = np.linalg.solve(
        features.T @ features + GRADE_PENALTY * np.eye(PHRASE_FEATURES), features.T @ errors
    )
    return np.asarray(prior.phrase + shift.ravel()).round(3)


def fit(corpora: Sequence[Corpus]) -> Weights:
    weighed = [
        (example, (2 * USUAL_HEADINGS / len(examples)) ** (1 - SIZE_POWER) / 2)
        for examples, _ in corpora
        for example in examples
    ]
    network = fit_stems(weighed)
    prior = Weights(*network, PRIOR_SCALE * (fit_phrases(weighed, network) + STYLE))
    return Weights(*network, fit_grades([each for corpus in corpora for each in corpus.graded], prior))


def as_module(weights: Weights) -> str:
    return "\n".join(
        [
            '"""The weights that rank titles. Written by `scripts/fit_titles.py`; do not edit.',
            "",
            "Fitted on the topics that people named for QMSum (Zhong et al. 2021), in meetings from the",
            "AMI corpus (Carletta et al. 2005), the ICSI corpus (Janin et al. 2003) and parliamentary",
            "committees; and on the headings that contributors gave to the talks in",
            "github.com/bitcointranscripts/bitcointranscripts and the calls in github.com/ethereum/pm.",
            "The grades of phrases that correct the fit are model-labelled.",
            '"""',
            "",
            *["HIDDEN = (", *(f"    {tuple(row)}," for row in weights.hidden.tolist()), ")"],
            f"OUTPUT = {tuple(weights.output.tolist())}",
            *["PHRASE = (", *(f"    {each}," for each in weights.phrase.tolist()), ")", ""],
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the ranking of titles.")
    parser.add_argument("folders", nargs="+", type=Path, help="one labelled folder for each corpus")
    parser.add_argument("--left-out", type=Path, help="also write here a fit without each corpus, as JSON")
    options = parser.parse_args()
    corpora = {folder.name: corpus_of(folder) for folder in options.folders}
    Path(title_weights.__file__).write_text(as_module(fit(list(corpora.values()))), encoding="utf-8")
    if options.left_out:
        fits = {name: fit([corpora[each] for each in corpora if each != name]) for name in corpora}
        options.left_out.write_text(json.dumps(fits, default=np.ndarray.tolist))


if __name__ == "__main__":
    main()
