"""The kernel that picks keywords and a signature, against the same rules on lists of words."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from streamseg.inference.topics import TopicModel
from streamseg.text.summary import KEYWORDS, SIGNATURE_SHAPE, summarise
from streamseg.text.vocabulary import Vocabulary
from streamseg.text.words import form_of
from talk import SUBJECTS, turns_of

NOUNS = " ".join(SUBJECTS.values()).split()
FORMS = [*NOUNS, "gardens", "gardening", "budgets", "budgeting", *(f"part{number}" for number in range(40))]


@pytest.mark.parametrize("count", [0, 1, 5, 40, 600])
def test_keywords_are_the_most_salient_stems_in_their_usual_spellings(count):
    draw, known = random.Random(count), turns_of(NOUNS[:20]).content.values
    counts = np.random.default_rng(0).uniform(0, 9, (len(known), 2))
    vocabulary = Vocabulary(TopicModel(2, 0.1, 0.0, 9.0, 1.0), 1.0, 0.0, 0.0)
    vocabulary.inherit(known, counts)
    in_stream = dict(zip(known["stem"].tolist(), counts.sum(axis=1) / (counts.sum() + 1), strict=True))
    said = draw.choices([*FORMS, *["garden", "gardens", "gardens", "budgeting"] * 5], k=count)
    words = turns_of(["so", *said]).keywords.values

    spellings, salience = {}, {}
    for word in words:
        (uses := spellings.setdefault(stem := int(word["stem"]), Counter())).update([form_of(word)])
        usual = float(word["frequency"]) + in_stream.get(stem, 0) / 2 + 1e-4
        salience[stem] = (uses.total() - 0.5) ** 0.75 * math.log(1 + uses.total() / len(words) / usual)
    best = sorted(salience, key=salience.get, reverse=True)[: SIGNATURE_SHAPE[1]]
    expected = np.zeros(SIGNATURE_SHAPE)
    expected[:, : len(best)] = best, [salience[stem] for stem in best]

    keywords, signature = summarise(words, vocabulary)
    assert keywords == tuple(spellings[stem].most_common(1)[0][0] for stem in best[:KEYWORDS])
    assert signature[0].tolist() == expected[0].tolist()
    assert signature[1] == pytest.approx(expected[1])
