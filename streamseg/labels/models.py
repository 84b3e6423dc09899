"""The labels that a stream follows: an agenda's items, or the topics of a model with a usual order."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from streamseg.agenda.items import OFF_AGENDA, Agenda
from streamseg.arrays import Floats, Ints
from streamseg.inference.alerts import AlertRule
from streamseg.inference.gibbs import Symbols
from streamseg.inference.labelled import LabelLikelihood, LabelPrior
from streamseg.labels.known_movements import KnownMovementLikelihood
from streamseg.labels.known_topics import KnownTopicLikelihood, Table
from streamseg.labels.seeds import Seeding, SeedLikelihood
from streamseg.model import Model
from streamseg.motion.movements import Movements
from streamseg.motion.repertoire import Repertoire
from streamseg.motion.stream import MotionStream
from streamseg.order import RIGID, Order
from streamseg.settings import WORDS_PER_SECOND, Settings
from streamseg.text.parameters import weight_at
from streamseg.text.stream import TextStream
from streamseg.text.vocabulary import Vocabulary

# However long a label is said to last, it ends at most this many times sooner or later than others.
_MAX_MULTIPLIER = 5.0
# Topics that last for more than this many L are no segments, so a change within one is a boundary too.
_COARSE = 3.0


@dataclass(frozen=True)
class AgendaTuning:
    """`LabelPrior` explains the odds. Meetings may begin with a short opening, and digress at any time."""

    seeding: Seeding = Seeding(
        share=0.012,
        weight=0.2,
        onset_share=0.12,
        onset_weight=0.8,
        ahead=25.0,
        behind=8.0,
        recency=80.0,
        language_weight=3000.0,
        burst_floor=0.02,
        burst_span=100.0,
        mention_rate=0.01,
        mention_floor=0.0015,
    )
    presence: float = 0.95
    dispersion: float = 3.2
    hazard_multiplier: float = 0.6
    restart_odds: float = 0.15
    restart_exponent: float = 2.0
    onset_exponent: float = 0.4
    # For an item's title. Its notes have the same chance again.
    mention_chance: float = 0.6
    return_odds: float = 0.012
    digression_odds: float = 0.1
    digression_multiplier: float = 2.0
    resume_chance: float = 0.3
    off_restart_odds: float = 0.4
    opening_chance: float = 0.3
    opening_multiplier: float = 20.0
    rule: AlertRule = AlertRule(
        radius=0.085, threshold=0.45, late_threshold=0.55, retract_below=0.05, marked=0.45
    )


class Name(NamedTuple):
    """What events call a label."""

    item: int | None = None
    topic: int | None = None
    title: str | None = None


class LabelModel(NamedTuple):
    """`named` gives each label's place among the `names`, since several labels may share one.

    The likelihood of a unit needs `tokens_ahead` tokens after its start.
    """

    prior: LabelPrior
    likelihood: LabelLikelihood
    names: tuple[Name, ...]
    named: Ints
    rule: AlertRule
    tokens_ahead: int = 0


def label_model(
    stream: TextStream | MotionStream, agenda: Agenda | None, model: Model | None, tuning: AgendaTuning
) -> LabelModel | None:
    """An agenda goes before a model's order, and that before its movements. Motion follows no agenda."""
    if agenda and isinstance(stream, TextStream):
        return agenda_model(agenda, stream, stream.vocabulary, tuning)
    if model and model.order:
        return _of_order(model, model.order, stream)
    return (
        _of_movements(stream.movements, stream)
        if isinstance(stream, MotionStream) and stream.movements
        else None
    )


def agenda_model(
    agenda: Agenda, stream: TextStream, vocabulary: Vocabulary, tuning: AgendaTuning
) -> LabelModel:
    """Before the items come two labels that are off the agenda: any other subject, and the opening."""
    items, length = agenda.items, stream.settings.length

    def by_label(other: float, opening: float, item: float | Floats) -> Floats:
        return np.array([other, opening, *np.broadcast_to(item, len(items))], np.float64)

    usual_minutes = length.words / WORDS_PER_SECOND / 60
    lengths = np.array([(item.minutes or usual_minutes) / usual_minutes for item in items])
    sources = np.array([1 + bool(item.notes) for item in items])
    prior = LabelPrior(
        presence=by_label(0.0, tuning.opening_chance, tuning.presence),
        dispersions=by_label(RIGID, RIGID, tuning.dispersion),
        return_odds=by_label(tuning.digression_odds, 0.0, tuning.return_odds / len(items) ** 0.5),
        hazard_multipliers=by_label(
            tuning.digression_multiplier,
            tuning.opening_multiplier,
            tuning.hazard_multiplier * _multipliers(lengths),
        ),
        restart_odds=by_label(tuning.off_restart_odds, 0.0, tuning.restart_odds),
        restart_exponents=by_label(1.0, 1.0, tuning.restart_exponent),
        mention_chances=by_label(0.0, 0.0, 1 - (1 - tuning.mention_chance) ** sources),
        onset_exponents=by_label(0.0, 0.0, tuning.onset_exponent),
        resume_chances=by_label(tuning.resume_chance, 0.0, 0.0),
    )
    texts = [("", ""), ("", ""), *((item.title, item.notes) for item in items)]
    seeding = tuning.seeding._replace(weight=weight_at(length.words, tuning.seeding.weight))
    likelihood = SeedLikelihood(texts, stream.detector, vocabulary, seeding)
    names = Name(OFF_AGENDA), *(Name(number, title=item.title) for number, item in enumerate(items, 1))
    return LabelModel(
        prior, likelihood, names, np.append(0, np.arange(len(names))), tuning.rule, int(seeding.ahead)
    )


def _of_order(model: Model, order: Order, stream: TextStream | MotionStream) -> LabelModel:
    def keys_of(symbols: Symbols) -> Ints:
        if isinstance(stream, TextStream):
            return stream.vocabulary.words.values["stem"][symbols]
        return np.asarray(stream.codebook.bigrams.values[symbols, 1])

    settings, tuning = stream.settings, stream.tuning.order
    weight = weight_at(settings.length.words, tuning.weight) if model.kind == "text" else tuning.weight
    dispersions, presence, lengths = (np.array(each, np.float64) for each in order)
    # L says how long segments are, and the model how they differ.
    usual_length, count = np.average(lengths, weights=presence + 1e-9) + 1e-9, len(presence)
    is_coarse = usual_length * _length(model.settings, model) > _COARSE * _length(settings, model)
    prior = LabelPrior(
        presence=presence,
        dispersions=dispersions,
        return_odds=np.full(count, tuning.return_odds / count**0.5),
        hazard_multipliers=tuning.hazard_multiplier * _multipliers(lengths / usual_length),
        restart_odds=np.full(count, 1.0 if is_coarse else tuning.restart_odds),
        restart_exponents=np.full(count, 1.0 if is_coarse else tuning.restart_exponent),
        mention_chances=np.zeros(count),
        onset_exponents=np.zeros(count),
        resume_chances=np.zeros(count),
    )
    likelihood = KnownTopicLikelihood(_table(model), stream.topics, keys_of, weight)
    names = tuple(Name(topic=topic, title=title) for topic, title in enumerate(model.titles))
    return LabelModel(prior, likelihood, names, np.arange(count), stream.tuning.rule)


def _of_movements(movements: Movements, stream: MotionStream) -> LabelModel:
    """They come in any order. The last label is any new one.

    A whole stretch tells its movement far better than single blocks do, so these labels have no names.
    """
    tuning, count = stream.tuning.movements, len(movements.names)
    none, odds = (
        np.zeros(count + 1),
        np.append(np.full(count, (1 - tuning.return_odds) / count), tuning.return_odds),
    )
    prior = LabelPrior(
        presence=none,
        dispersions=none,
        return_odds=odds,
        hazard_multipliers=none + tuning.hazard_multiplier,
        restart_odds=none + tuning.restart_odds,
        restart_exponents=none + tuning.restart_exponent,
        mention_chances=none,
        resume_chances=none,
        onset_exponents=none,
    )
    likelihood = KnownMovementLikelihood(movements, stream, tuning.weight)
    return LabelModel(prior, likelihood, (), np.zeros(0, np.int64), stream.tuning.rule)


@lru_cache(maxsize=16)
def _table(model: Model) -> Table:
    """Motion is known by single codes, since a model has seen most pairs only once."""
    known = model.symbols
    return Table.of(known.bigrams[:, 1] if isinstance(known, Repertoire) else known["stem"], model.counts)


def _length(settings: Settings, model: Model) -> float:
    return settings.length.words if model.kind == "text" else settings.motion_seconds


def _multipliers(lengths: Floats) -> Floats:
    return np.asarray(1 / lengths.clip(1 / _MAX_MULTIPLIER, _MAX_MULTIPLIER))
