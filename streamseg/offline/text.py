"""Whole recordings of text, as a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean

import numpy as np

from streamseg.arrays import Floats, Ints, Rows
from streamseg.emitter import Counters
from streamseg.inference.hazard import offline_odds
from streamseg.model import Model
from streamseg.offline.corpus import Corpus, joined, most_used
from streamseg.offline.full import Context, FullSampler
from streamseg.recording import Listeners, Recording
from streamseg.settings import Settings
from streamseg.text.calibration import kappa_factor
from streamseg.text.cues import units_of
from streamseg.text.scale import length_of
from streamseg.text.speakers import SpeakerEvidence, speakers_of
from streamseg.text.stream import TextStream, as_learned, make_vocabulary
from streamseg.text.vocabulary import Vocabulary
from streamseg.tuning import Tuning

# Every live stream copies its model's words, and rarer ones than these say little of a topic.
MODEL_WORDS = 8_000
# Kappa is fitted on so many turns of so many recordings, read so many words at a time.
_SAMPLED_TURNS, _SAMPLED_RECORDINGS, _SAMPLED_STEP = 500, 12, 100
# In words. A subject opens with its keywords, and peters out in small talk.
_OPENINGS = (25, 60, 130)


class Transcript(TextStream):
    """A stream that keeps all its turns, and filters none."""

    def indices(self) -> Ints:
        return self.turns.rows.values["record"]

    def positions(self) -> Floats:
        return self.turns.rows.values["position"]

    def times(self) -> Floats:
        return np.array([each.start for each in self.turns.utterances], np.float64)

    def can_start_at(self, index: int) -> bool:
        """Whether there are turns both before this record and from it on."""
        return 0 < self.unit_at(index) < self.end

    def word_edges(self) -> Floats:
        """How many words lie before each turn, and in all."""
        return np.append(self.turns.rows.values["first_word"], self.turns.spellings.end).astype(np.float64)

    def keyword_density(self) -> Floats:
        """How rich in keywords the words from each turn on are, in standard deviations over the recording."""
        rows, edges = self.turns.rows.values, self.word_edges()
        passed = np.append(0, self.turns.content.values["can_be_keyword"].cumsum())[
            np.append(0, rows["tokens"].cumsum())
        ]
        excess = passed - edges * passed[-1] / edges[-1]
        ahead = (
            np.mean([np.interp(edges[:-1] + words, edges, excess) for words in _OPENINGS], axis=0)
            - excess[:-1]
        )
        return np.asarray(ahead / (ahead.std() + 1e-9))

    def catch_up(self, final: bool) -> None:
        for line in self.opening.flush() if final else ():
            self.add_line(*line)

    def measure_in(self, settings: Settings) -> None:
        """Take another length in words, as if from the start."""
        for name in ("position", "size"):
            self.turns.rows.values[name] *= self.length.words / settings.length.words
        self.settings = settings
        self.rescale(settings.length)

    def fitted_concentration(self, tuning: Tuning) -> float:
        """The kappa that a live stream finds for its beginning."""
        stream = TextStream(self.settings.changed({"topics": 1, "sweeps": 0}), tuning)
        live = Recording([stream], Listeners(""), Counters(), None, None, tuning.agenda)
        for record, utterance in enumerate(self.turns.utterances[:_SAMPLED_TURNS]):
            (buffer := stream.buffer_until(0.0)).add(utterance)
            for _ in stream.add(buffer, record):
                pass
            if stream.turns.waiting_words >= _SAMPLED_STEP:
                live.filter(final=False)
        return stream.tuning.concentration * kappa_factor(stream.kappa_log_likelihoods)

    def mixture(self, begin: int, end: int) -> tuple[float, ...]:
        return ()


class TextCorpus:
    def __init__(self, streams: Sequence[Transcript], settings: Settings, tuning: Tuning) -> None:
        if settings.infers_length:
            words = length_of([stream.turns.rows.values for stream in streams], tuning.length_prior)
            settings = settings.changed({"segment_length": f"{words:.0f}w"})
            for stream in streams:
                stream.measure_in(settings)
        self._streams, self._settings = streams, settings
        scaled, kappa = tuning.at_length(settings.length.words), tuning.concentration
        if settings.uses("repetition"):
            kappa = geometric_mean(
                each.fitted_concentration(tuning) for each in streams[:_SAMPLED_RECORDINGS]
            )
        self._tuning = replace(
            scaled,
            concentration=kappa * tuning.kappa_ratio,
            word_weight=scaled.word_weight_at(kappa),
            memory=tuning.memory * max(kappa / tuning.concentration, 1.0) ** tuning.memory_power,
        )
        self.rule = tuning.offline_rule
        content, sizes = [], []
        for stream in streams:
            rows = stream.turns.rows.values
            speakers_of(rows, stream.speakers.grow(len(rows)), stream.speaker_words.grow(len(rows)))
            content.append(stream.turns.content.values)
            sizes.append(rows["tokens"])
        self.words, symbols = _numbered(np.concatenate(content))
        positions = [stream.positions() for stream in streams]
        self.corpus: Corpus = joined(symbols, len(self.words), sizes, positions)

        # Keywords are the words that are rare in the whole corpus.
        pooled = self._vocabulary(settings.changed({"topics": 1}))
        pooled.topics.inherit(np.bincount(symbols)[:, None].astype(np.float64))
        for stream in streams:
            stream.vocabulary = pooled

    def full_sampler(self, random: np.random.Generator, backwards: bool = False) -> FullSampler:
        """One that reads `backwards` has a switch at its unit u where the corpus has one at its unit -u."""
        tuning, topics = self._tuning, self._vocabulary(self._settings).topics
        # The language alone gives jargon so little prior weight that it could never change its topic.
        uses = np.bincount(self.corpus.symbols)
        topics.prior.values[:] = (topics.prior.values + topics.hyper.prior_mass * uses / uses.sum()) / 2
        contexts = [self._context(stream) for stream in self._streams]
        corpus = self.corpus
        if backwards:
            ends = [
                stream.now - np.append(stream.positions()[1:], stream.now)[::-1] for stream in self._streams
            ]
            sizes = [stream.turns.rows.values["tokens"][::-1] for stream in self._streams]
            corpus = joined(
                corpus.symbols[::-1].astype(np.int64), corpus.vocabulary_size, sizes[::-1], ends[::-1]
            )
            contexts = [_reversed(context) for context in reversed(contexts)]
        return FullSampler(corpus, contexts, topics, tuning.word_weight, tuning.shrinkage, self.rule, random)

    def model(self, settings: Settings, counts: Floats, changes_within_segments: float | None) -> Model:
        kept = most_used(counts, MODEL_WORDS)
        settings = settings.changed({"segment_length": self._settings.segment_length})
        return Model(as_learned(settings, self._streams), counts[kept], self.words[kept])

    def _vocabulary(self, settings: Settings) -> Vocabulary:
        vocabulary = make_vocabulary(settings, self._tuning)
        vocabulary.inherit(self.words, np.zeros((len(self.words), 1)))
        return vocabulary

    def _context(self, stream: Transcript) -> Context:
        rows, tuning = stream.turns.rows.values, self._tuning
        units, features = np.empty((len(rows), 3)), np.empty((1, len(stream.cues.weights)))
        units_of(
            rows, 0, stream.turns.spellings.values, stream.cues, stream.english_shares(0), features, units
        )
        scores = units[:, 2] + tuning.density_weight * stream.settings.uses("cues") * stream.keyword_density()
        odds = offline_odds(rows["size"], scores, tuning.switches_per_length)
        return Context(odds, (tuning.hazard_ramp, 1), stream.evidence(), stream.statistics)


def _reversed(context: Context) -> Context:
    evidence = context.evidence
    assert isinstance(evidence, SpeakerEvidence)
    evidence = evidence._replace(
        speakers=evidence.speakers[: len(context.odds)][::-1].copy(),
        words=evidence.words[: len(context.odds)][::-1].copy(),
    )
    return context._replace(odds=np.roll(context.odds[::-1], 1), evidence=evidence)


def _numbered(tokens: Rows) -> tuple[Rows, Ints]:
    """A word for each stem, in its usual spelling, and each token's number among those."""
    _, symbols = np.unique(tokens["stem"], return_inverse=True)
    _, places, uses = np.unique(symbols << 32 | tokens["spelling"], return_index=True, return_counts=True)
    places = places[np.argsort(-uses, kind="stable")]
    return tokens[places[np.unique(symbols[places], return_index=True)[1]]], symbols
