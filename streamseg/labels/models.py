"""What a stream follows: an agenda, or the usual order of a model's topics."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from streamseg.agenda.items import OFF_AGENDA, Agenda
from streamseg.arrays import Floats, Ints
from streamseg.inference.alerts import AlertRule
from streamseg.inference.gibbs import Symbols
from streamseg.inference.labelled import LabelSource, Ordering
from streamseg.inference.topics import TopicModel
from streamseg.labels.known_topics import KnownTopicEvidence, Table
from streamseg.labels.seeds import SeedEvidence
from streamseg.model import Model
from streamseg.motion.repertoire import Repertoire
from streamseg.order import RIGID, Order
from streamseg.settings import WORDS_PER_SECOND, Settings
from streamseg.text.detection import Detector
from streamseg.text.vocabulary import Vocabulary
from streamseg.tuning import AgendaTuning, OrderTuning

# However long a label is said to last, it ends at most this many times sooner or later than others.
_MOST_PACE = 5.0
# Topics that last for more than this many L are no segments, so a change within one is a boundary too.
_COARSE = 3.0


class Name(NamedTuple):
    """What events call a label."""

    item: int | None = None
    topic: int | None = None
    title: str | None = None


class Course(NamedTuple):
    """`named` gives each label's place among the `names`, since several labels may share one."""

    ordering: Ordering
    source: LabelSource
    names: tuple[Name, ...]
    named: Ints
    rule: AlertRule


def agenda_course(
    agenda: Agenda, settings: Settings, detector: Detector, vocabulary: Vocabulary, tuning: AgendaTuning
) -> Course:
    """Before the items come two labels that are off the agenda: any other subject, and the opening."""
    items, length = agenda.items, settings.length

    def by_label(other: float, opening: float, item: float | Floats) -> Floats:
        return np.array([other, opening, *np.broadcast_to(item, len(items))], np.float64)

    usual_minutes = length.words / WORDS_PER_SECOND / 60
    lengths = np.array([(item.minutes or usual_minutes) / usual_minutes for item in items])
    ordering = Ordering(
        presence=by_label(0.0, tuning.opening_chance, tuning.presence),
        dispersions=by_label(RIGID, RIGID, tuning.dispersion),
        strays=by_label(tuning.digression, 0.0, tuning.returning / len(items) ** 0.5),
        paces=by_label(tuning.pace, tuning.opening_pace, tuning.pace * _paces(lengths)),
        restarts=by_label(tuning.off_restart, 0.0, tuning.restart),
        reticence=by_label(1.0, 1.0, tuning.reticence),
    )
    texts = [("", ""), ("", ""), *((item.title, item.notes) for item in items)]
    source = SeedEvidence(texts, detector, vocabulary, tuning.seeding)
    names = Name(OFF_AGENDA), *(Name(number, title=item.title) for number, item in enumerate(items, 1))
    return Course(ordering, source, names, np.append(0, np.arange(len(names))), tuning.rule)


def model_course(
    model: Model,
    order: Order,
    settings: Settings,
    topics: TopicModel,
    keys_of: Callable[[Symbols], Ints],
    tuning: OrderTuning,
    rule: AlertRule,
) -> Course:
    dispersions, presence, lengths = (np.array(each, np.float64) for each in order)
    # L says how long segments are, and the model how they differ.
    usual_length, count = np.average(lengths, weights=presence + 1e-9) + 1e-9, len(presence)
    is_coarse = usual_length * _length(model.settings, model) > _COARSE * _length(settings, model)
    ordering = Ordering(
        presence=presence,
        dispersions=dispersions,
        strays=np.full(count, tuning.returning / count**0.5),
        paces=tuning.pace * _paces(lengths / usual_length),
        restarts=np.full(count, 1.0 if is_coarse else tuning.restart),
        reticence=np.full(count, 1.0 if is_coarse else tuning.reticence),
    )
    source = KnownTopicEvidence(_table(model), topics, keys_of, tuning.weight)
    names = tuple(Name(topic=topic, title=title) for topic, title in enumerate(model.titles))
    return Course(ordering, source, names, np.arange(count), rule)


@lru_cache(maxsize=16)
def _table(model: Model) -> Table:
    """Motion is known by single codes, since a model has seen most pairs only once."""
    known = model.symbols
    return Table.of(known.bigrams[:, 1] if isinstance(known, Repertoire) else known["stem"], model.counts)


def _length(settings: Settings, model: Model) -> float:
    return settings.length.words if model.kind == "text" else settings.motion_seconds


def _paces(lengths: Floats) -> Floats:
    return np.asarray(1 / lengths.clip(1 / _MOST_PACE, _MOST_PACE))
