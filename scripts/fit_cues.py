"""Fits the cue table, `streamseg/text/cue_weights.py`.

    uv run --group research python scripts/fit_cues.py DATA/ami DATA/icsi DATA/committee

Given how many boundaries a meeting has, the model says where they are: each turn is chosen with odds
exp(score). People place a boundary only roughly, so a turn close to the labelled one counts as partly right.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np
from scipy import optimize, sparse
from wordfreq import get_frequency_dict

from streamseg.arrays import Floats
from streamseg.evaluation.report import Labelled
from streamseg.settings import Settings
from streamseg.text import cue_weights, cues
from streamseg.text.buffer import LineBuffer
from streamseg.text.cue_phrases import PHRASES
from streamseg.text.cues import CueTable, make_table, units_of
from streamseg.text.english import FILLERS
from streamseg.text.language import language_for, tokenize
from streamseg.text.turns import NEVER, Turns
from streamseg_connectors.readers.labelled import read_labelled

WORDS = 200
# A cue word must be this common in English at large, which keeps the meetings' subjects out of the table.
COMMON_FREQUENCY = 3e-4
PENALTY = 60.0
# The other cues are few and general, so they are held back less than single words.
GENERAL_PENALTY = 4.0
SLACK_WORDS = 25

ENGLISH = language_for("en")
Corpus = Sequence[Labelled]


def common_words(corpora: Sequence[Corpus]) -> list[str]:
    """The words with the highest median frequency over the corpora, so that no one corpus can add a word."""
    texts = [" ".join(said.text for meeting in corpus for said in meeting.utterances) for corpus in corpora]
    counts = [Counter(tokenize(text, "en")) for text in texts]
    totals = [count.total() for count in counts]
    general = [
        word for word, frequency in get_frequency_dict("en", "small").items() if frequency >= COMMON_FREQUENCY
    ]
    shares = {
        word: median(count[word] / total for count, total in zip(counts, totals, strict=True))
        for word in [*general, *sorted(FILLERS)]
        if word[0].isalpha() and (len(word) > 1 or word in "ai")
    }
    return sorted(sorted(shares, key=shares.__getitem__, reverse=True)[:WORDS])


def examples(meeting: Labelled, table: CueTable) -> tuple[sparse.csr_array, Floats]:
    """Features as turn x feature, and each turn's credit for each boundary as boundary x turn."""
    turns, buffer = Turns(Settings().length), LineBuffer(ENGLISH)
    for utterance in meeting.utterances:
        buffer.add(utterance)
    turns.store(buffer, 0, NEVER)
    rows = turns.rows.values
    features = np.empty((len(rows), len(table.weights)))
    units_of(rows, 0, turns.spellings.values, table, np.ones(1), features, np.empty((len(rows), 3)))
    labelled = rows["record"].searchsorted(meeting.boundaries).clip(max=len(rows) - 1)
    distances = np.abs(rows["first_word"] - rows["first_word"][labelled, None])
    return sparse.csr_array(features), np.where(distances, np.exp(-distances / SLACK_WORDS) / 2, 1.0)


def fit(corpora: Sequence[Corpus]) -> tuple[list[str], CueTable]:
    words = common_words(corpora)
    general = cues.WORDS + 2 * len(PHRASES)
    penalties = np.array([GENERAL_PENALTY] * general + [PENALTY] * 2 * len(words))
    unfitted = make_table(words, np.zeros(len(penalties)), 0.0, 0.0)
    # A corpus with few boundaries weighs more for each, though not as much as a large one in all.
    sizes = [sum(len(meeting.boundaries) for meeting in corpus) for corpus in corpora]
    meetings = [
        (*examples(meeting, unfitted), (max(sizes) / size) ** 0.5)
        for corpus, size in zip(corpora, sizes, strict=True)
        for meeting in corpus
        if meeting.boundaries
    ]

    def loss(weights: Floats) -> tuple[float, Floats]:
        value, gradient = weights @ (penalties * weights) / 2, penalties * weights
        for features, credit, importance in meetings:
            chances = np.exp(features @ weights)
            chances /= chances.sum()
            right = credit @ chances
            value -= importance * np.log(right).sum()
            gradient -= importance * (features.T @ (chances * ((1 / right) @ credit - len(right))))
        return float(value), gradient

    weights = optimize.minimize(loss, unfitted.weights, jac=True, method="L-BFGS-B").x.round(3)

    def usual(columns: slice) -> float:
        scores = np.concatenate([features[:, columns] @ weights[columns] for features, *_ in meetings])
        return round(float(np.log(np.exp(scores).mean())), 3)

    usual_scores = usual(slice(cues.HANDOVERS, cues.WORDS)), usual(slice(cues.WORDS, None))
    return words, make_table(words, weights, *usual_scores)


def as_module(words: Sequence[str], table: CueTable) -> str:
    pauses, marks, handovers, sides = np.split(table.weights, [cues.MARKS, cues.HANDOVERS, cues.WORDS])
    rows = [
        f'    "{cue}": ({before}, {after}),'
        for cue, (before, after) in zip([*PHRASES, *words], sides.reshape(-1, 2), strict=True)
    ]
    return "\n".join(
        [
            '"""The cue table, as log odds. Written by `scripts/fit_cues.py`; do not edit.',
            "",
            "Fitted on topic boundaries that people labelled for QMSum (Zhong et al. 2021), in meetings",
            "from the AMI corpus (Carletta et al. 2005), the ICSI corpus (Janin et al. 2003) and",
            "parliamentary committees.",
            '"""',
            "",
            f"PAUSES = {tuple(pauses.tolist())}",
            f"MARKS = {tuple(marks.tolist())}",
            f"HANDOVERS = {tuple(handovers.tolist())}",
            f"USUAL_HANDOVER = {table.usual_handover}",
            f"USUAL_WORDS = {table.usual_words}",
            "# For a cue just before a turn's start, and for one just after it.",
            *["PHRASES = {", *rows[: len(PHRASES)], "}"],
            *["WORDS = {", *rows[len(PHRASES) :], "}", ""],
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the cue table.")
    parser.add_argument("folders", nargs="+", type=Path, help="one labelled folder for each corpus")
    corpora = [read_labelled(folder)[0] for folder in parser.parse_args().folders]
    Path(cue_weights.__file__).write_text(as_module(*fit(corpora)), encoding="utf-8")


if __name__ == "__main__":
    main()
