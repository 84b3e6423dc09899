"""An agenda's items in hindsight."""

import numpy as np
import pytest

from streamseg import Agenda, Settings
from streamseg.offline import agenda as hindsight
from streamseg.offline.archive import Archive
from talk import talk

AGENDA = Agenda(["The garden", "Budget", {"title": "Minibus", "notes": "gearbox, clutch"}])


def transcript_of(records):
    archive = Archive(Settings(segment_length="600w"))
    archive.add("club", records)
    return archive.recordings["club"].stream


def test_each_turn_gets_its_item_or_none():
    transcript = transcript_of(talk(["garden", "recipe", "budget", "engine"]))
    posterior, names = hindsight.item_posterior(transcript, AGENDA)
    assert [(name.item, name.title) for name in names] == [
        (0, None),
        (1, "The garden"),
        (2, "Budget"),
        (3, "Minibus"),
    ]
    assert np.mean(posterior.argmax(axis=1) == np.repeat([1, 0, 2, 3], 60)) > 0.97


def test_a_bounded_ancestry_gives_much_the_same(monkeypatch):
    transcript = transcript_of(talk(["garden", "budget", "garden", "engine"]))
    whole = hindsight.item_posterior(transcript, AGENDA)[0]
    monkeypatch.setattr(hindsight, "_MOST_ANCESTRY", 50_000)
    assert 0 < np.abs(hindsight.item_posterior(transcript, AGENDA)[0] - whole).mean() < 0.01


@pytest.mark.parametrize("records", [["Yes."], ["So it is.", "Is it?"], ["The budget."]])
def test_a_few_words_have_a_posterior(records):
    posterior, _ = hindsight.item_posterior(transcript_of(records), AGENDA)
    assert posterior.shape == (len(records), 4)
    assert posterior.min() >= 0
    assert posterior.sum(axis=1) == pytest.approx(1)
