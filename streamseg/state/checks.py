"""What must hold between the fields of a saved state, so that no kernel reads or writes out of bounds."""

from typing import Any

import numpy as np

from streamseg.arrays import Series
from streamseg.inference.labelled import LabelledFilter
from streamseg.motion.blocks import BACKLOG, BLOCK, TICKS
from streamseg.motion.measures import HISTORY
from streamseg.motion.stream import MotionStream
from streamseg.packing import require
from streamseg.recording import Recording
from streamseg.text.stream import TextStream

# In L: a clock steps back a little when looped lines are taken back, but never by so much.
_CLOCK_SLACK = 1_000


def check_recording(recording: Recording) -> None:
    stream, sampler, topics, emitter = (
        recording.stream,
        recording.sampler,
        recording.stream.topics,
        recording.emitter,
    )
    (symbols, gaps, labels, offsets), first, end = topics.tokens, sampler.positions.first, sampler.end
    require(_span(0, topics.counts.end, topics.counts, topics.prior, topics.latest), "topics")
    require(
        _span(offsets[0], offsets[-1], topics.symbols, topics.gaps, topics.labels) and _rises(offsets),
        "tokens",
    )
    require(_within(symbols, 0, topics.counts.end) and _within(labels, -1, len(topics.totals)), "tokens")
    require(
        _within(gaps, 1, np.inf) and _within(topics.latest.values, -(2**53), topics.symbols.end), "repeats"
    )
    require(_span(first, end, sampler.odds) and _rises(sampler.positions.values), "units")
    require(topics.offsets.first == first and stream.first_kept <= end < topics.offsets.end, "units")
    require(
        _rises([emitter.start_unit, *(each.unit for each in recording.alerts.open), max(end - 1, 0)]),
        "boundaries",
    )
    require(all(each.unit >= stream.first_kept for each in recording.alerts.open), "boundaries")
    require(len(emitter.earlier.starts) == len(emitter.earlier.signatures.values), "segments")
    require(emitter.starts[0] <= emitter.first_smoothed <= end - len(emitter.posterior), "probabilities")
    require(stream.first_kept <= emitter.first_smoothed or not len(emitter.posterior), "probabilities")
    now = stream.turns.clock["now"] if isinstance(stream, TextStream) else stream.now
    require(-_CLOCK_SLACK < recording.control.now < now + _CLOCK_SLACK, "clocks")
    if emitter.current_name is not None:
        require(emitter.labels and emitter.current_name < len(emitter.labels.names), "labels")
    if isinstance(stream, TextStream):
        _check_text(stream, first)
    else:
        _check_motion(stream, first, end)
        require(_within(stream.blocks.waiting_origins["record"], 0, max(recording.seen, 1)), "blocks")


def check_particles(recording: Recording) -> None:
    sampler, filter = recording.sampler, recording.sampler.filter
    first, end, smoothed = sampler.positions.first, sampler.end, sampler.first_smoothed
    for particles in (sampler.checkpoint, filter.particles):
        starts = particles.starts[: particles.count]
        require(particles.count == len(starts) and first <= particles.end <= end, "particles")
        require(
            _rises(starts, by=1) and _within(starts, 0, particles.end) and (len(starts) or not particles.end),
            "particles",
        )
        require(_within(particles.weights[: particles.count], 0, 2), "weights")
    require(filter.particles.end == end and max(first, recording.stream.first_kept) <= smoothed, "particles")
    require(
        _span(smoothed, end, filter.parent_distances) and _span(smoothed, end, filter.parent_weights),
        "parents",
    )
    require(
        _span(first, end, filter.drawn_distances) and _within(filter.drawn_distances.values[1:], 1, np.inf),
        "parents",
    )
    if isinstance(filter, LabelledFilter):
        require(_span(smoothed, end, filter.parent_labels, filter.parents_by_label), "labels")
        require(_span(first, end, filter.posterior), "labels")


def _check_text(stream: TextStream, first: int) -> None:
    turns, topics, rows = stream.turns, stream.topics, stream.turns.rows.values
    require(_span(first, turns.observed, stream.speakers, stream.speaker_words), "speakers")
    require(
        topics.offsets.end == turns.observed + 1 and _span(0, topics.counts.end, stream.vocabulary.words),
        "words",
    )
    word_edges, waiting = (
        np.cumsum([turns.spellings.first, *rows["words"].tolist()]),
        rows["tokens"][turns.observed - turns.rows.first :],
    )
    require(
        np.array_equal(word_edges, np.append(rows["first_word"], turns.spellings.end))
        and _rises(word_edges, by=1),
        "turns",
    )
    require(_rises([turns.keywords.first, *rows["first_keyword"].tolist(), turns.keywords.end]), "keywords")
    require(len(turns.utterances) == len(rows) and turns.observed <= turns.rows.end, "turns")
    require(_within(rows["position"], 0, np.inf), "turns")
    require(_within(waiting, 0, 2**32) and _span(0, waiting.sum(), turns.content), "words")


def _check_motion(stream: MotionStream, first: int, end: int) -> None:
    blocks, measures, grid, clock = (
        stream.blocks,
        stream.measures,
        stream.blocks.state[0],
        stream.clock.state[0],
    )
    require(blocks.origins.end == end == stream.topics.offsets.end - 1, "blocks")
    require(
        len(blocks.refs) == len(blocks.origins.values)
        and len(blocks.waiting_refs) == len(blocks.waiting_origins),
        "refs",
    )
    require(
        0 <= grid["ticks"] < BACKLOG * TICKS and 0 <= grid["position"] <= clock["position"] < 1e12, "ticks"
    )
    require(abs(grid["tick_end"] - grid["position"]) < BLOCK and 0 <= clock["step"] < 1e6, "ticks")
    require(grid["now"] < clock["position"] + BLOCK, "clocks")
    history, samples = stream.history, stream.history.samples
    require(_span(samples.first, samples.first + len(history.refs), samples, history.values), "frames")
    require(
        _rises([0.0, *samples.values["seconds"].tolist(), (clock["position"] + BLOCK) * stream.clock.length])
        and _rises(samples.values["record"], by=1)
        and _within(samples.values["frames"], 1, 2**53),
        "frames",
    )
    require(not (end and stream.body.chosen.are_provisional), "features")
    require(
        measures.values.first <= min(first, stream.first_kept) and measures.end == min(end, HISTORY) * TICKS,
        "measures",
    )
    require(
        _span(measures.values.first, end, measures.values, measures.spreads, stream.sources.tempo.values),
        "measures",
    )
    require(
        _within(measures.runs, -(2**53), end * TICKS + 1)
        and _span(first, end, stream.sources.recurrence.scores),
        "measures",
    )
    require(
        stream.codebook.state["names"] >= 0 and _span(0, stream.topics.counts.end, stream.codebook.bigrams),
        "codes",
    )


def _span(first: int, end: int, *series: Series[Any]) -> bool:
    return all((each.first, each.end) == (first, end) for each in series)


def _within(values: Any, low: float, high: float) -> bool:
    """From `low` up to but not including `high`. NaN is not."""
    return bool(not len(values) or low <= values.min() <= values.max() < high)


def _rises(values: Any, by: int = 0) -> bool:
    return bool((np.diff(values) >= by).all())
