"""Every field of a segmenter's saved state, and the attribute of its `Recording` that holds it.

The names on the left are the format. To change one, or what it means, takes a new `FORMAT`, a migration and
a fixture. The attributes on the right may change freely.
"""

import math
from typing import Annotated, Any

import msgspec

from streamseg.agenda.report import Stretch
from streamseg.events import Origin
from streamseg.inference.alerts import OpenBoundary
from streamseg.levels import Settled
from streamseg.motion.scale import LONGEST
from streamseg.motion.stream import MotionStream
from streamseg.naming import Named
from streamseg.packing import Count, Fields, Form, Number, Schema, require
from streamseg.recording import Recording
from streamseg.records import Frame, Ref, Utterance
from streamseg.state.checks import check_particles, check_recording
from streamseg.state.migrations import MIGRATIONS
from streamseg.text.titles import Title
from streamseg.times.converter import Times
from streamseg.units import PER_SECOND

FORMAT = 11
FORM = Form("saved segmenter", FORMAT, MIGRATIONS)
# Raise this when saved particles would no longer mean the same. They are then made anew from the window.
METHOD = 2

TIMES = Schema(
    {
        "unit": ("unit", str | None),
        "origin": ("origin", Number),
        "held": ("held", list[dict[str, Any]]),
        "untimed": ("untimed", Count),
        "has_refused": ("has_refused", bool),
        "recent": ("recent", tuple[Number, Number, Number] | None),
    }
)
RECORDING = Schema(
    {
        "seen": ("seen", Count),
        "last_time": ("last_time", Number | None),
        "alerts.next_review": ("due", Number),
        "stream.tracker.rejuvenated_at": ("rejuvenated_at", Number),
        "stream.tracker.faded_at": ("decayed_at", Number),
        "stream.tracker.positions": "sampler.positions",
        "stream.tracker.odds": "sampler.odds",
        "stream.tracker.prior.sums": "sampler.cue_sums",
        "stream.tracker.random": "sampler.random",
        "stream.tracker.topics.counts": "stream.topics.counts",
        "stream.tracker.topics.totals": "stream.topics.totals",
        "stream.tracker.topics.prior": "stream.topics.prior",
        "stream.tracker.topics.latest": "stream.topics.latest",
        "stream.tracker.topics.symbols": "stream.topics.symbols",
        "stream.tracker.topics.gaps": "stream.topics.gaps",
        "stream.tracker.topics.labels": "stream.topics.labels",
        "stream.tracker.topics.offsets": "stream.topics.offsets",
        "steering.now": ("control.now", Number),
        "steering.elapsed": ("control.elapsed", Number),
        "steering.alerts": ("control.switches", Number),
        "alerts.open": ("alerts.open", list[OpenBoundary]),
        "alerts.next_id": ("emitter.counters.id", Count),
        "alerts.last_confirmed": ("alerts.last_confirmed", Number),
        "alerts.last_review": ("alerts.last_review", Number),
        "alerts.recent_probability": ("alerts.recent_probability", Number),
        "seq": ("emitter.counters.seq", Count),
        "level.held": ("level.held", list[Settled]),
        "level.places": ("level.places", dict[int, Origin]),
        "level.open_from": ("level.open_from", Count),
        "start_unit": ("emitter.start_unit", Count),
        "start_index": ("emitter.start_index", Count),
        "start_time": ("emitter.start_time", Number | None),
        "confirmed": (
            "emitter.confirmed",
            Annotated[list[tuple[Count, Number | None]], msgspec.Meta(min_length=1)],
        ),
        "corrections.titles": ("emitter.given_titles", dict[int, str]),
        "corrections.splits": ("corrections.splits", list[Count]),
        "corrections.merges": ("corrections.merges", list[Number]),
        "titles.shown": ("emitter.shown_titles", dict[int, Title]),
        "titles.finished": ("emitter.namer.finished", list[Named]),
        "earlier.signatures": "emitter.earlier.signatures",
        "earlier.starts": ("emitter.earlier.starts", list[tuple[Count, Number | None]]),
        "trace.first": ("emitter.first_smoothed", Count),
        "trace.probabilities": "emitter.posterior",
        "trace.traced": ("emitter.traced", Count),
        "trace.starts": ("emitter.starts", Annotated[list[Count], msgspec.Meta(min_length=1)]),
        "follower.current": ("emitter.current_name", Count | None),
        "ledger.stretches": ("emitter.report.stretches", list[Stretch]),
    }
)
CLOCK = Schema(
    {
        **{name: (name, Number) for name in ("position", "now", "shift", "words_behind")},
        **{name: (name, float) for name in ("latest", "last_end")},
    }
)
TEXT = Schema(
    {
        "detector.credits": ("detector.credits", dict[str, Count]),
        "detector.sample": ("detector.sample", list[str]),
        "loops": "turns.loops",
        "opening.is_over": ("opening.is_over", bool),
        "opening.first_loop": ("opening.first_loop", list[int]),
        "opening.keeps_loops": ("opening.keeps_loops", bool),
        "opening.held": ("opening.held", list[tuple[Count, Utterance, Count]]),
        "turns.rows": "turns.rows",
        "turns.spellings": "turns.spellings",
        "turns.keywords": "turns.keywords",
        "turns.utterances": ("turns.utterances", list[Utterance]),
        "turns.content": "turns.content",
        "turns.observed": ("turns.observed", Count),
        "summary.speakers": ("turns.folded_speakers", dict[str, Count]),
        "summary.utterances": ("turns.folded_utterances", list[Utterance]),
        "vocabulary.words": "vocabulary.words",
        "speakers.speakers": "speakers",
        "speakers.words": "speaker_words",
        "cohesion.fits": "kappa_log_likelihoods",
        "cohesion.excess": ("coherence", Number),
        "words_in_length": ("words_in_length", Annotated[float, msgspec.Meta(ge=0.01, le=1e6)]),
        "scale.estimate": ("scale.estimate", Number),
        "scale.voices": "scale.voices",
        "scale.sums": "scale.sums",
    }
)
MOTION = Schema(
    {
        "clock.length": ("clock.length", Annotated[float, msgspec.Meta(ge=0.1, le=LONGEST)]),
        "clock.state": "clock.state",
        "history.samples": "history.samples",
        "history.values": "history.values",
        "history.zeros": "history.zeros",
        "history.refs": ("history.refs", list[Ref]),
        "faults.channels": "cleaning",
        "blocks.waiting": "blocks.ticks",
        "blocks.state": "blocks.state",
        "blocks.line": "blocks.line",
        "blocks.waiting_origins": "blocks.waiting_origins",
        "blocks.waiting_refs": ("blocks.waiting_refs", list[Ref]),
        "blocks.origins": "blocks.origins",
        "blocks.refs": ("blocks.refs", list[Ref]),
        "measures.values": "measures.values",
        "measures.spreads": "measures.spreads",
        "measures.scales": "measures.scales",
        "measures.energies": "measures.energies",
        "measures.zeros": "measures.zeros",
        "measures.runs": "measures.runs",
        "measures.absences": "measures.absences",
        "measures.ticks": "measures.history",
        "codebook.centres": "codebook.centres",
        "codebook.codes": "codebook.codes",
        "codebook.state": "codebook.state",
        "codebook.bigrams": "codebook.bigrams",
        "codebook.last_name": ("codebook.last_name", Count),
        "tempo.values": "sources.tempo.values",
        "tempo.changes": "sources.tempo.changes",
        "recurrence.scores": "sources.recurrence.scores",
        "recurrence.distances": "sources.recurrence.distances",
        "recurrence.usual": "sources.recurrence.usual",
        "recurrence.variogram": "sources.recurrence.variogram",
        "totals": "totals",
    }
)
SCALE = Schema(
    {
        "segments": ("segments", Annotated[list[tuple[Number, Number]], msgspec.Meta(min_length=1)]),
        "due": ("due", Number),
        "awaited": ("awaited", Number),
        "is_opening": ("is_opening", bool),
    }
)
PARTICLES = Schema(
    {"count": ("count", Count), "end": ("end", Count)}
    | {name: name for name in ("starts", "weights", "statistics")}
)
ANCESTRY = Schema({name: name for name in ("parent_distances", "parent_weights", "drawn_distances")})
LABELS = Schema(
    {"parent_labels": "parent_labels", "parents_by_label": "parents_by_label", "beliefs": "posterior"}
)


def prefixes(levels: int) -> list[str]:
    """What the names of each level's fields begin with."""
    return ["finer." * level for level in range(levels)]


def saved_fields(top: Recording, times: Times) -> Fields:
    fields: Fields = {"method": METHOD, "channels": None} | TIMES.collect(times, "times.")
    for recording, level in zip(top.levels(), prefixes(top.stream.settings.levels), strict=True):
        if isinstance(stream := recording.stream, MotionStream):
            fields |= {
                "channels": stream.channels.names,
                "first_channels": stream.channels.first,
                f"{level}features": stream.body.chosen,
            }
        for schema, owner, prefix in [*_lasting(recording), *_particles(recording)]:
            fields |= schema.collect(owner, level + prefix)
    return fields


def restore(top: Recording, times: Times, fields: Fields) -> None:
    """Into a new recording, made with the saved settings, model, agenda and channels."""
    TIMES.restore(times, fields, "times.")
    times.held = [
        Frame(**held) if "values" in held else msgspec.convert(held, Utterance) for held in times.held
    ]
    require(all(held.time_unit in (None, *PER_SECOND) for held in times.held), "time units")
    for recording, level in zip(top.levels(), prefixes(top.stream.settings.levels), strict=True):
        for schema, owner, prefix in _lasting(recording):
            schema.restore(owner, fields, level + prefix)
        check_recording(recording)
        recording.stream.restored()
        recording.renew_rule()
        for each in recording.alerts.open:
            # Earlier formats have every boundary at its unit's first record.
            recording.level.places.setdefault(each.id, recording.stream.origin(each.unit))
        recording.buffer = recording.stream.buffer_until(-math.inf)
        if fields["method"] == METHOD:
            for schema, owner, prefix in _particles(recording):
                schema.restore(owner, fields, level + prefix)
            check_particles(recording)
        else:
            recording.restart_filter(recording.stream.first_kept)


def _lasting(recording: Recording) -> list[tuple[Schema, object, str]]:
    if isinstance(stream := recording.stream, MotionStream):
        scale = [(SCALE, stream.scale, "stream.scale.")] if stream.scale else []
        return [(RECORDING, recording, ""), (MOTION, stream, "stream."), *scale]
    return [
        (RECORDING, recording, ""),
        (TEXT, stream, "stream."),
        (CLOCK, stream.turns.clock, "stream.turns.pace."),
    ]


def _particles(recording: Recording) -> list[tuple[Schema, object, str]]:
    sampler = recording.sampler
    return [
        (PARTICLES, sampler.checkpoint, "particles.checkpoint."),
        (PARTICLES, sampler.filter.particles, "particles.filter.particles."),
        *(
            (schema, sampler.filter, "particles.filter.")
            for schema in [ANCESTRY, LABELS][: 2 if recording.emitter.labels else 1]
        ),
    ]
