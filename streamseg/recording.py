"""The schedule of one recording: when records reach its stream, and when to filter, rejuvenate and decide.

It goes by the stream's position in L, the typical length of a segment, and never by wall time. So batching,
speed and restarts change no event.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from streamseg.agenda.items import Agenda
from streamseg.corrections import Corrections
from streamseg.emitter import Counters, EarlierSegments, Emitter, Header, Stream
from streamseg.events import End, Event, OpenSegment, TracePoint
from streamseg.inference.alerts import Alerts
from streamseg.inference.hazard import HazardControl
from streamseg.inference.places import Smoothed
from streamseg.inference.smc import MAX_WINDOW_TOKENS, MAX_WINDOW_UNITS, Sampler, SegmentModel
from streamseg.labels.models import AgendaTuning, label_model
from streamseg.levels import Level
from streamseg.model import Model
from streamseg.motion.blocks import BLOCK
from streamseg.motion.body import Body
from streamseg.motion.channels import Channels, Frames
from streamseg.motion.scale import LEAP
from streamseg.motion.stream import MotionStream
from streamseg.records import Utterance
from streamseg.settings import Length
from streamseg.text.buffer import LineBuffer
from streamseg.text.stream import TextStream

# The topics' frozen counts are halved this often.
HALF_LIFE = 50.0


class Records:
    """Brings checked records, with times in seconds, to a stream, and calls `step` wherever one is due."""

    def __init__(self, stream: Stream, finer: "Records | None" = None) -> None:
        # The next level takes each record just before this one does.
        self.stream, self.finer = stream, finer
        # The position of the next step, and how many records the stream has.
        self.due, self.seen = math.inf, 0
        self.last_time: float | None = None
        # Its `add` says whether the records may go on waiting. If not, `empty_buffer` has to follow.
        self.buffer: Any = stream.buffer_until(-math.inf)

    def step(self) -> list[Event]:
        raise NotImplementedError

    def add_runs(self, runs: Sequence[tuple[Channels, Frames]]) -> list[Event]:
        """Frames, in runs that each come with the channels that there are by then."""
        return self.empty_buffer() + self._add_runs(runs)

    def _add_runs(self, runs: Sequence[tuple[Channels, Frames]]) -> list[Event]:
        assert isinstance(self.stream, MotionStream)
        events = []
        for channels, frames in runs:
            if channels is not self.stream.channels:
                self._widen(self.stream, channels)
            events += self._add_frames(self.stream, frames)
        self._await_records()
        return events

    def empty_buffer(self) -> list[Event]:
        buffer, stream = self.buffer, self.stream
        if not len(buffer):
            return []
        if isinstance(stream, TextStream):
            return self._add_lines(stream, buffer)
        return self._add_runs(buffer.runs())

    def add_lines(self, utterances: Sequence[Utterance]) -> list[Event]:
        return [event for each in utterances if not self.buffer.add(each) for event in self.empty_buffer()]

    def _add_lines(self, stream: TextStream, buffer: LineBuffer) -> list[Event]:
        turns, seen = stream.turns, self.seen + len(buffer.utterances)
        events = [] if self.finer is None else self.finer.add_lines(buffer.utterances)
        if not self.seen:
            self._begin_at(buffer.utterances[0].start)
        for utterance in reversed(buffer.utterances):
            if (time := utterance.start if utterance.end is None else utterance.end) is not None:
                self.last_time = time
                break
        # Events among lines that were held get the `seen` that they would have had.
        for so_far in stream.add(buffer, self.seen):
            self.seen = so_far
            if turns.now >= self.due or turns.is_full:
                events += self.step()
        self.seen = seen
        self._await_records()
        return events

    def _add_frames(self, stream: MotionStream, frames: Frames) -> list[Event]:
        # A stream cleans its frames in place.
        events, begin, given = [], 0, frames.part(0, None) if self.finer else frames
        while begin < len(frames.times):
            end, is_due = stream.add(frames, begin, self.seen, self.due)
            if self.finer:
                events += self.finer.add_runs([(stream.channels, given.part(begin, end))])
            if not self.seen:
                self._begin_at(frames.last_time(0, 1))
            if (time := frames.last_time(begin, end)) is not None:
                self.last_time = time
            self.seen, begin = self.seen + end - begin, end
            if is_due:
                events += self.step()
        return events

    def _await_records(self) -> None:
        self.buffer = self.stream.buffer_until(-math.inf if self.finer else self.due)

    def _begin_at(self, time: float | None) -> None:
        raise NotImplementedError

    def _widen(self, stream: MotionStream, channels: Channels) -> None:
        stream.widen(channels)


@dataclass
class Listeners:
    """What a segmenter shares with each of its recordings, and may change at any time."""

    name: str
    trace: Callable[[TracePoint], object] | None = None
    # `trace` is spared the points of a lower probability, which are most.
    least_traced: float = 0.0
    # Is told what has become of channels whose names alone did not tell if they are markers.
    on_body: Callable[[Body], None] | None = None


class Recording(Records):
    """A live one, with a stream for this `level` and for each finer one. Those follow no model or agenda."""

    finer: "Recording | None"

    def __init__(
        self,
        streams: Sequence[Stream],
        listeners: Listeners,
        counters: Counters,
        model: Model | None,
        agenda: Agenda | None,
        tuning: AgendaTuning,
        level: int = 1,
    ) -> None:
        stream, *others = streams
        finer = Recording(others, listeners, counters, None, None, tuning, level + 1) if others else None
        super().__init__(stream, finer)
        self._listeners, self._model, self._agenda_tuning = listeners, model, tuning
        self._is_top = level == 1
        self.emitter, self.alerts = Emitter(stream, counters, level), Alerts()
        self.level: Level = Level(
            stream, self.emitter, self.alerts, stream.tuning.rule.gap, finer.level if finer else None
        )
        self.control, self.corrections = HazardControl(), Corrections(stream, self.emitter, self.level)
        self._agenda = agenda
        self._points: list[TracePoint] = []
        self._start_sampler()  # It sets `sampler` and `rule`.
        self.due, self.rejuvenated_at, self.decayed_at = self.rule.long_step, 0.0, 0.0

    def levels(self) -> "list[Recording]":
        """This one and all that are finer."""
        return [self, *self.finer.levels()] if self.finer else [self]

    def step(self, final: bool = False, is_urgent: bool = False) -> list[Event]:
        """Catch up with the records so far, and decide. If it `is_urgent`, no unit waits for later ones."""
        stream, emitter, level = self.stream, self.emitter, self.level
        header, events = (self._listeners.name, self.seen), self.finer.empty_buffer() if self.finer else []
        self._settle_features(final)
        if final:
            events += self._infer_length(header, final)
        if is_urgent := is_urgent or final or bool(self.corrections.splits):
            # Its units must reach as far as ours, since we may cut it.
            events += self.finer.step(final, is_urgent) if self.finer else ()

        self.filter(is_urgent, self.control.multiplier(self.rule.target_rate))
        for origin in self.corrections.impose(self.sampler):
            self.restart_filter(self.sampler.first_smoothed)
            events += level.impose(header, origin, self.rule.confirm_from)
        first, _, posterior, _ = smoothed = self.corrections.quieten(self.sampler.smooth())
        events += self._decide(header, smoothed, final)
        is_waiting = not self._is_top or stream.is_opening
        if not is_waiting:
            events += level.confirm_held(header, len(level.held), emitter.first_unsettled)
        if emitter.labels and not final:
            events += emitter.current(header, level.latest)
        self._trace(first)
        emitter.keep_posterior(first, posterior)
        if final and self.seen and self._is_top:
            self._trace(stream.end)
            events += level.finish(header, self.last_time)
        stream.fold(emitter.start_unit, min(first, stream.unit_at(level.open_from)) if is_waiting else first)
        events += [] if final else self._infer_length(header, final)
        if self.corrections.splits:
            self.due = stream.now
        return events

    def split(self, index: int) -> list[Event]:
        self.empty_buffer()  # No step is due while records wait, so this gives no event.
        self.corrections.split(index)
        if not self.corrections.splits:
            return []
        self.due = self.stream.now
        events = self.step() if index < self.seen else []
        self._await_records()
        return events

    def merge(self, index: int | None) -> list[Event]:
        self.empty_buffer()
        if events := self.corrections.merge((self._listeners.name, self.seen), index, self.sampler):
            self.restart_filter(self.sampler.first_smoothed)
        return events

    def rename(self, title: str, index: int | None) -> list[Event]:
        self.empty_buffer()
        return [self.corrections.rename((self._listeners.name, self.seen), title, index)]

    def _settle_features(self, final: bool) -> None:
        if isinstance(stream := self.stream, MotionStream) and stream.settle(final):
            self.emitter.earlier = EarlierSegments(stream)
            self._start_sampler()
            if self._listeners.on_body and self._is_top:
                self._listeners.on_body(stream.body)

    def _trace(self, before: int) -> None:
        if self._is_top and self._listeners.trace:
            self._points += self.emitter.trace(before, self._listeners.least_traced)

    def _infer_length(self, header: Header, final: bool) -> list[Event]:
        if not self._is_top:
            return []
        if isinstance(stream := self.stream, MotionStream):
            length = stream.inferred_length(self.alerts, final)
        elif final:
            return []
        else:
            # An agenda's items have their planned lengths, which count from the usual L.
            length = stream.settings.length if self._agenda else stream.inferred_length()
        return [] if length == stream.length else self._rescale(header, length)

    def _rescale(self, header: Header, length: Length) -> list[Event]:
        """Go on at another length. The finer levels, which have just caught up, follow it."""
        events = []
        if isinstance(self.stream, MotionStream):
            events += self._replay(header, self.stream, length)
        else:
            self.stream.rescale(length)
            self.renew_rule()
        if self.finer:
            events += self.finer._rescale(header, self.stream.finer_length)
            self.finer._await_records()
        return events

    def _replay(self, header: Header, stream: MotionStream, length: Length) -> list[Event]:
        """Segment the recent frames again at this length, and revise the unconfirmed boundaries."""
        emitter, level, alerts = self.emitter, self.level, self.alerts
        growth, announced = length.words / stream.length.words, level.withdraw()
        emitter.restart()
        self.corrections.rescale(growth)
        stream.rescale(length)
        self._start_sampler()
        start, gap = stream.position_of(0), self.rule.gap
        # Those before the frames that are kept cannot be looked at again. They stand, unless L has leapt.
        level.held = [each for each in announced if stream.position_of(each.origin.index) < start + gap]
        level.held *= growth <= LEAP
        last = stream.position_of(level.held[-1].origin.index if level.held else emitter.start_index)
        alerts.last_confirmed = max(last, stream.position_of(level.open_from) - gap + BLOCK)
        alerts.last_review = self.rejuvenated_at = self.decayed_at = start
        self.control, settled = HazardControl(), []
        if stream.scale:
            stream.scale.rewind((alerts.last_confirmed + BLOCK) * stream.clock.length, growth)

        for _ in stream.replay():
            self._settle_features(final=False)
            self.filter(final=False)
            first, _, posterior, _ = smoothed = self.corrections.quieten(self.sampler.smooth())
            decisions, _ = alerts.review(self.rule, smoothed, stream.now, alerts.last_review, False, True, 0)
            settled += [each for each in decisions if each.type == "confirm"]
            self._trace(first)
            emitter.keep_posterior(first, posterior)
        self.due, emitter.start_unit = stream.now + self.rule.short_step, stream.unit_at(emitter.start_index)
        return level.revise(header, announced[len(level.held) :], settled, stream.now - self.rule.max_delay)

    def renew_rule(self) -> None:
        stream = self.stream
        rule = (self.emitter.labels or stream.tuning).rule
        self.rule = rule.under(stream.settings.sensitivity, stream.max_delay)

    def _decide(self, header: Header, smoothed: Smoothed, final: bool) -> list[Event]:
        """Alert, move and retract. Boundaries that have settled go to the level, which confirms them."""
        stream, emitter, rule, now = self.stream, self.emitter, self.rule, self.stream.now
        may_alert, counters = stream.may_alert or emitter.labels is not None, emitter.counters
        decisions, is_near = self.alerts.review(rule, smoothed, now, self.due, final, may_alert, counters.id)
        events = [event for decision in decisions for event in self.level.apply(header, decision)]
        self.due = now + (rule.short_step if is_near else rule.long_step)
        if rule.target_rate:
            earlier = emitter.posterior[max(smoothed[0] - emitter.first_smoothed, 0) :]
            self.control.count(now, switches := float(smoothed[2].sum() - earlier.sum()))
            if isinstance(stream, TextStream):
                stream.scale.count(switches)
        return events

    def filter(self, final: bool, hazard_multiplier: float = 1.0) -> None:
        """Filter the units that are ready, and rejuvenate if that is due."""
        stream, sampler, labels = self.stream, self.sampler, self.emitter.labels
        if (units := stream.observe(sampler.end, final, labels.tokens_ahead if labels else 0)) is None:
            return
        first_smoothed = sampler.advance(
            self.corrections.condition(units),
            hazard_multiplier * stream.tuning.switches_per_length,
            self._segment_model(),
        )
        now, since, topics = units.item(-1, 0), sampler.checkpoint.end, stream.topics
        if (
            now - self.rejuvenated_at >= stream.settings.period
            or sampler.end - since >= MAX_WINDOW_UNITS // 4
            or topics.symbols.end - topics.offsets.at(since) >= MAX_WINDOW_TOKENS // 4
        ):
            stream.forget(sampler.slide_window(stream.settings.window))
            if now - self.decayed_at >= HALF_LIFE:
                topics.decay()
                self.decayed_at = now
            sampler.rejuvenate(stream.settings.sweeps, self._segment_model())
            self.rejuvenated_at = now
        sampler.filter.stop_smoothing(first_smoothed)

    def follow(self, agenda: Agenda | None) -> None:
        """Label the particles by this agenda, or else by the model's order. The window is filtered again."""
        stream, emitter = self.stream, self.emitter
        labels = label_model(stream, agenda, self._model, self._agenda_tuning)
        emitter.follow(labels, self.sampler)
        self.renew_rule()
        self.restart_filter(self.sampler.first_smoothed)
        emitter.report.revise(self._agenda, agenda, lambda begin, end: emitter.name(begin, end).item)
        self._agenda = agenda

    def restart_filter(self, first_smoothed: int) -> None:
        labels = self.emitter.labels
        self.sampler.restart(labels and labels[:2], self._segment_model(), first_smoothed)

    def finish(self, reason: str) -> list[Event]:
        events = self.empty_buffer() + self.step(final=True)
        self._await_records()
        is_meeting = self.seen and isinstance(self.stream, TextStream)
        report = self.emitter.report.rows(self._agenda) if self._agenda and is_meeting else None
        return [
            *events,
            End(**self.emitter.numbered((self._listeners.name, self.seen)), reason=reason, agenda=report),
        ]

    def open_segment(self) -> OpenSegment:
        self.empty_buffer()  # No step is due while records wait, so this gives no event.
        return self.emitter.open_segment(self.level.latest)

    def _await_records(self) -> None:
        """The trace is called only now, since the user's code may raise, or call the segmenter."""
        super()._await_records()
        if self._points:
            points, self._points = self._points, []
            for point in points:
                if trace := self._listeners.trace:
                    trace(point)

    def _begin_at(self, time: float | None) -> None:
        self.emitter.begin_at(time)

    def _start_sampler(self) -> None:
        stream, settings = self.stream, self.stream.settings
        self.sampler = Sampler(
            stream.topics,
            stream.statistics,
            settings.particles,
            stream.tuning.leave_out_radius,
            settings.seed,
        )
        self.follow(self._agenda)

    def _segment_model(self) -> SegmentModel:
        return self.stream.segment_model(has_labels=self.emitter.labels is not None)

    def _widen(self, stream: MotionStream, channels: Channels) -> None:
        features, statistics = stream.widen(channels)
        self.sampler.add_statistics(statistics)
        self.emitter.earlier.signatures.widen(features, np.nan)
