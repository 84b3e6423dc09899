"""Which item of an agenda each turn of a whole recording is on: the labelled filter, smoothed to the end."""

import numpy as np

from streamseg.agenda.items import Agenda
from streamseg.arrays import Floats
from streamseg.inference.hazard import offline_odds
from streamseg.inference.labelled import LabelledFilter
from streamseg.inference.smc import Batching, SegmentModel, Window, filter_units
from streamseg.labels.models import Name, agenda_model
from streamseg.offline.text import Transcript
from streamseg.text.cues import units_of
from streamseg.text.parameters import TextTuning
from streamseg.text.speakers import SpeakerEvidence, speakers_of
from streamseg.text.stream import make_vocabulary
from streamseg.text.vocabulary import Vocabulary
from streamseg.tuning import DEFAULT_TUNING, Tuning

_PARTICLES = 64
# The ancestry holds at most so many numbers: 20,000 turns under 20 items. Beyond, its older half is settled.
_MOST_ANCESTRY = 40_000_000


def item_posterior(
    transcript: Transcript, agenda: Agenda, tuning: Tuning = DEFAULT_TUNING
) -> tuple[Floats, tuple[Name, ...]]:
    """Each unit's posterior over the names, as unit x name, and the names. Name i is item i; 0 is none.

    The transcript is closed and has a unit, and is left as it is. `tuning` is that of a live stream.
    """
    scaled = tuning.at_length(transcript.length.words)
    vocabulary = _vocabulary(transcript, scaled)
    labels = agenda_model(agenda, transcript, vocabulary, tuning.agenda)
    window, model = _window(transcript, scaled), _segment_model(transcript, vocabulary, scaled)
    filter = LabelledFilter(_PARTICLES, len(vocabulary.topics.totals) + 1, labels.prior, labels.likelihood)
    batching = Batching(_PARTICLES // 2, memory=transcript.settings.window)
    random = np.random.default_rng(transcript.settings.seed)
    lag = _MOST_ANCESTRY // (filter.labels * (filter.labels + _PARTICLES))
    while filter.particles.end < transcript.end:
        if filter.particles.end - filter.parent_weights.first > lag:
            filter.smoothed()
            filter.stop_smoothing(filter.particles.end - lag // 2)
        filter_units(filter, window, model, batching, random)
    filter.smoothed()
    posterior = filter.posterior.values @ np.eye(len(labels.names))[labels.named]
    return posterior / posterior.sum(axis=1, keepdims=True), labels.names


def _vocabulary(transcript: Transcript, tuning: TextTuning) -> Vocabulary:
    """With all the tokens, not yet counted. The items stand in for topics, so it has only one."""
    content = transcript.turns.content.values
    _, firsts, symbols = np.unique(content["stem"], return_index=True, return_inverse=True)
    vocabulary = make_vocabulary(transcript.settings.changed({"topics": 1}), tuning)
    vocabulary.inherit(content[firsts], np.zeros((len(firsts), 1)))
    vocabulary.topics.observe(symbols.astype(np.int32), transcript.turns.rows.values["tokens"].cumsum())
    return vocabulary


def _window(transcript: Transcript, tuning: TextTuning) -> Window:
    rows, cues = transcript.turns.rows.values, transcript.cues
    units, features = np.empty((len(rows), 3)), np.empty((1, len(cues.weights)))
    units_of(rows, 0, transcript.turns.spellings.values, cues, transcript.english_shares(0), features, units)
    odds = offline_odds(rows["size"], units[:, 2], tuning.switches_per_length)
    return 0, len(rows), rows["position"].copy(), odds


def _segment_model(transcript: Transcript, vocabulary: Vocabulary, tuning: TextTuning) -> SegmentModel:
    speakers, words = np.empty((2, transcript.end), np.int64)
    speakers_of(transcript.turns.rows.values, speakers, words)
    hyper = vocabulary.topics.hyper
    return (
        (tuning.hazard_ramp_with_labels, 1),
        vocabulary.topics.buffers(),
        hyper._replace(repetition=hyper.repetition / tuning.kappa_ratio)[:],
        tuning.word_weight,
        tuning.shrinkage,
        SpeakerEvidence(0, speakers, words, tuning.speaker_weight * transcript.settings.uses("speakers")),
    )
