"""The kernels that rank phrases, against the same rules on lists of words."""

import numpy as np
import pytest

from streamseg.text.phrases import FIRST, LAST, PHRASE, USES, best_phrases, fill_merits, find_mentions
from talk import turns_of

KEYWORDS = ["roof", "gutter", "tile", "painted", "hastily"]


def slow_merits(said, salience):
    runs = [
        (first, tuple(said[first : first + length]))
        for length in (1, 2, 3)
        for first in range(len(said) - length + 1)
    ]
    runs = [
        (first, run)
        for first, run in runs
        if {run[0], run[-1]} <= {*KEYWORDS} and {*run} <= {*KEYWORDS, "of"}
    ]
    for _, run in runs:
        places = [first for first, other in runs if other == run]
        own = [word for word in run if word != "of"]
        merit = sum(salience.get(word, 0) for word in own) / len(own) ** 0.5
        share = (len(places) - 0.5) / max(map(said.count, own))
        merit *= share**0.35 * len(places) ** 0.2 if len(run) > 1 else 1 / 1.7
        merit *= 0.5 + np.mean([first > 0 and said[first - 1] in ("the", "of") for first in places])
        yield run, merit * (0.4 if run[-1].endswith(("ed", "ly")) or run[0].endswith("ly") else 1)


def slow_best(merits):
    best, most = max(merits, key=lambda each: each[1])
    others = [
        (run, merit)
        for run, merit in merits
        if len(best) < 3 and len(best + run) <= 4 and not {*run} & {*best} and merit > 0.45 * most
    ]
    return [best, max(others, key=lambda each: each[1])[0]] if others else [best]


@pytest.mark.parametrize("seed", range(30))
def test_phrases_are_ranked_as_by_the_slow_rules(seed):
    random = np.random.default_rng(seed)
    said = [*random.choice([*KEYWORDS, "the", "of", "so"], 2 * seed).tolist(), "roof"]
    salience = {word: random.random() for word in KEYWORDS if word != "tile"}
    keywords = turns_of([" ".join(said)]).keywords.values
    places = [place for place, word in enumerate(said) if word in KEYWORDS]
    uses, saliences = np.array([(said.count(said[at]), salience.get(said[at], 0)) for at in places]).T

    mentions = np.empty((USES + 1, 3 * len(keywords)), np.int64)
    merits = np.zeros(find_mentions(keywords, mentions))
    fill_merits(keywords, mentions, uses, saliences, True, merits)

    expected, mentions = list(slow_merits(said, salience)), mentions[:, : len(merits)]
    spelled = [tuple(said[places[first] : places[last] + 1]) for first, last in mentions[[FIRST, LAST]].T]
    assert spelled == [run for run, _ in expected]
    assert merits[mentions[PHRASE]] == pytest.approx([merit for _, merit in expected])
    assert [spelled[at] for at in best_phrases(keywords, mentions, merits) if at >= 0] == slow_best(expected)
