"""One level of one finished recording: its length, its posterior from the fit's sampler, and its segments."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from streamseg.agenda.items import Agenda
from streamseg.arrays import Floats
from streamseg.events import Segment
from streamseg.inference.alerts import OfflineRule
from streamseg.labels.models import Name
from streamseg.offline.agenda import item_posterior
from streamseg.offline.archive import WholeRecording
from streamseg.offline.chain import Chain
from streamseg.offline.cutting import Cutting, Layout, Mark
from streamseg.offline.full import FullSampler
from streamseg.offline.motion import MotionCorpus, Take
from streamseg.offline.outcome import mixture_of, with_repeats
from streamseg.offline.segmentation import Mixture, described
from streamseg.offline.text import TextCorpus, Transcript
from streamseg.settings import MAX_LENGTH_SECONDS, WORDS_PER_SECOND, Length
from streamseg.text.calibration import NEAR_WORDS
from streamseg.text.scale import LENGTHS, length_of
from streamseg.tuning import Tuning

# One recording has few topics to learn, and more iterations move no boundary.
ITERATIONS = 4
# People give even a short talk a few chapters.
_FEWEST_LENGTHS = 4
# Under an agenda: the weight of a change of subject within an item, and how much closer cuts may lie.
_WITHIN_ITEMS, _ITEM_GAP = 0.5, 0.25


class Request(NamedTuple):
    layout: Layout = Layout()
    marks: Sequence[Mark] = ()
    agenda: Agenda | None = None


def suitable_length(stream: Transcript | Take, count: int | None, tuning: Tuning) -> Length | None:
    """L for a recording that has been read without one; None where motion has shown its own."""
    words = stream.now * stream.length.words
    if isinstance(stream, Take):
        seconds = min(max(words / WORDS_PER_SECOND / (count or 1), 0.1), MAX_LENGTH_SECONDS)
        return Length(seconds * WORDS_PER_SECOND, seconds) if count else None
    if count:
        return Length(min(max(words / count, 10), 90_000), None)
    usual = length_of([stream.turns.rows.values], tuning.length_prior)
    return Length(min(usual, max(words / _FEWEST_LENGTHS, LENGTHS[0])), None)


def segments_of(
    whole: WholeRecording, request: Request, tuning: Tuning, name: str, level: int
) -> list[Segment]:
    stream, rule = whole.stream, _rule(whole.stream)
    posterior, mixture = _sampled(stream, request.layout.count, tuning.for_chapters())
    name_of = partial(_likeliest, np.ones((stream.end, 1)), [Name()])
    if request.agenda and isinstance(stream, Transcript) and stream.turns.content.end:
        items, names = item_posterior(stream, request.agenda, tuning)
        posterior = np.append(0.0, np.diff(items, axis=0).clip(0).sum(axis=1)) + _WITHIN_ITEMS * posterior
        rule = rule._replace(radius=rule.radius * _ITEM_GAP, gap=rule.gap * _ITEM_GAP)
        name_of = partial(_likeliest, items * np.diff(stream.word_edges())[:, None], names)
    starts = Cutting(whole, rule, request.layout).starts(posterior, request.marks)
    return described(whole, starts, mixture, name_of, name, level)


def _sampled(stream: Transcript | Take, count: int | None, tuning: Tuning) -> tuple[Floats, Mixture]:
    """Each unit's probability of a switch; under a count, at the rate of switches that gives so many."""
    if stream.end < 2 or (isinstance(stream, Transcript) and not stream.turns.content.end):
        return np.zeros(stream.end), lambda begin, end: ()
    settings, random = stream.settings, np.random.default_rng(stream.settings.seed)

    def posterior_of(sampler: FullSampler) -> Floats:
        chain = Chain(sampler, ITERATIONS).advanced(ITERATIONS)
        return sampler.given(0, count - 1) if count else chain.probabilities

    material = (
        MotionCorpus([stream], settings, tuning.motion, by_posture=False)
        if isinstance(stream, Take)
        else TextCorpus([stream], settings, tuning)
    )
    posterior = posterior_of(sampler := material.full_sampler(random))
    if isinstance(material, TextCorpus):
        # A segment repeats its recent words, so its start shows best when it is read backwards.
        backwards = posterior_of(material.full_sampler(random, backwards=True))
        posterior[1:] = (posterior[1:] + backwards[:0:-1]) / 2
    return posterior, mixture_of(material.corpus, with_repeats(material.corpus, sampler.labels), settings, 0)


def _rule(stream: Transcript | Take) -> OfflineRule:
    rule = stream.tuning.chapter_rule
    rule = rule._replace(threshold=rule.threshold / stream.settings.sensitivity**0.35)
    if isinstance(stream, Take):
        return rule
    # People agree on a boundary to within some words. But the longer L is, the wider its posterior spreads.
    radius = min(max(NEAR_WORDS / stream.length.words, stream.tuning.rule.radius), rule.radius)
    return rule._replace(radius=radius, gap=rule.gap * radius / rule.radius)


def _likeliest(weights: Floats, names: Sequence[Name], begin: int, end: int) -> Name:
    return names[int(weights[begin:end].sum(axis=0).argmax())]
