"""Which phrases may be titles, and the kernel that scores them. A model wrote the talk."""

import numpy as np
import pytest

from streamseg.text import titles
from streamseg.text.titles import WEIGHTS, as_heading, rank, wording
from talk import talk, talk_of

NO_OTHERS = np.zeros((0, 2, 64)), -1


def phrases(*lines, language="en"):
    ranking = rank(said := talk_of(lines, language), *NO_OTHERS)
    return {as_heading(wording(said, ranking, phrase)) for phrase in range(len(ranking.keys))}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("It is the safety boat's engine.", {"Engine", "Boat's engine", "Safety boat's engine"}),
        ("We saw the cost of the moorings.", {"Cost", "Moorings", "Cost of the moorings"}),
        ("He is replacing the rusty gutter.", {"Gutter", "Rusty gutter", "Replacing the rusty gutter"}),
        ("The button controls the volume.", {"Button", "Volume"}),
        ("We need to design it, and they display it.", set()),
        ("It is kind of advising a lot.", set()),
        ("The chimney chimney, then.", {"Chimney"}),
        ("The roof. Gutters, (tiles) - attic", {"Roof", "Gutters", "Tiles", "Attic"}),
        ("A real-time LCD, an iPhone.", {"LCD", "Real-time LCD", "iPhone"}),
        ("So how do you mend a spinnaker?", {"Spinnaker", "How do you mend a spinnaker?"}),
        ("How does it mend a spinnaker?", {"Spinnaker"}),
        ("It is the pressure/humidity sensor.", {"Pressure", "Sensor", "Humidity sensor"}),
    ],
)
def test_phrases(line, expected):
    assert phrases(line) == expected


def test_no_phrase_runs_across_lines():
    assert phrases("the chimney", "ladder") == {"Chimney", "Ladder"}


def test_a_speakers_name_is_in_no_phrase():
    lines = [{"speaker": "Priya Raman", "text": "Hello."}, {"speaker": "Tom", "text": "Priya, the ladder."}]
    assert phrases(*lines) == {"Ladder"}


def test_scores_are_the_models_of_the_features():
    ranking = rank(said := talk_of(talk(["garden", "engine"], lines=15)), *NO_OTHERS)
    units = np.maximum(ranking.stem_features @ WEIGHTS.hidden[:-1] + WEIGHTS.hidden[-1], 0)
    assert ranking.chances == pytest.approx(
        1 / (1 + np.exp(-units @ WEIGHTS.output[:-1] - WEIGHTS.output[-1]))
    )
    assert ranking.scores == pytest.approx(ranking.phrase_features @ WEIGHTS.phrase)

    stems = [stem for stem in said.uses["stem"].tolist() if stem]
    uses = [stems.count(stem) for stem in dict.fromkeys(stems)]
    assert np.exp(ranking.stem_features[:, titles.USES]) == pytest.approx(uses)
    assert len(ranking.spans) > 20
    for (first, last, _), features in zip(ranking.spans, ranking.phrase_features, strict=True):
        own = [stem for stem in ranking.stems[first : last + 1] if stem >= 0]
        f1 = 2 * ranking.chances[own].sum() / (len(own) + titles.HEADING_WORDS)
        assert features[titles.PROMISE] == pytest.approx(np.log(f1 + 0.01))
