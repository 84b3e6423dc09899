"""Infers the unit of a recording's times from its first records.

Times are seconds unless the records show otherwise. Speech shows it by its pace, and by taking longer for
more words, which the messages of a chat do not. Frames show it by coming too seldom to be segmented.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import correlation, median, pstdev
from typing import NamedTuple

from streamseg.errors import RecordError, SettingsError, StreamsegError
from streamseg.features.motion.blocks import LONGEST_STEP
from streamseg.records import MAX_SECONDS, Frame, Utterance
from streamseg.settings import Settings
from streamseg.units import PER_SECOND, SHEET_DAYS, unix_unit

# Times that are given in no known unit are not used.
UNKNOWN = "unknown"
# The most records that it takes to decide.
MOST_UTTERANCES, MOST_FRAMES = 256, 32
# In L: no event comes this early, so records can wait for that long at no cost.
UNEVENTFUL = 0.2

_ADVICE = 'give the first record a "time_unit" such as "s" or "ms", or name a column like start_ms'

# Text is measured in words of this many bytes, which suits every script well enough.
_WORD_BYTES = 5.5
# In seconds a word: the usual pace, and how many times slower or quicker a recording's median may be.
_PACE, _PACE_SPREAD = 0.35, 4.0
# Paces that no other unit would give, of an utterance by itself and from one start to the next.
_PLAIN_DURATIONS, _PLAIN_GAPS = (0.08, 5.0), (0.05, 30.0)
_ABSURD_PACE, _ENOUGH_WORDS = 100.0, 20
# Student's t of the correlation between words and time: what shows speech, and what is worth waiting on.
_SIGNIFICANT, _PROMISING = 3.7, 0.8
_FEW_UTTERANCES, _TRIED_UTTERANCES, _FEW_FRAMES = 16, 64, 8

# In seconds: the quickest sensor's step, and one so short that only days give it.
_SHORTEST_STEP, _STEP_IN_DAYS = 4e-4, 5e-6
# Steps that are usual in milliseconds. As seconds they must give a segment this many frames.
_USUAL_MILLISECONDS, _ENOUGH_FRAMES = (1.5, 50.0), 10
_USUAL_FRAMES = 1_000
# A shorter step is seconds whatever L is. One this many times the median lies between two bursts.
SLOW_STEP, _BURST = 0.95, 10


class Inference(NamedTuple):
    """With an `error`, the unit is only the best way to go on."""

    unit: str
    error: StreamsegError | None = None


def of_utterances(utterances: Sequence[Utterance], settings: Settings, is_all: bool) -> Inference | None:
    """None while more are needed. `is_all` demands an answer."""
    if stated := next(filter(None, (each.time_unit for each in utterances)), None):
        return Inference(stated)
    untimed = sum(len(each.text) for each in utterances if each.start is None) / _WORD_BYTES
    is_all |= len(utterances) >= MOST_UTTERANCES or untimed > UNEVENTFUL * settings.length.words
    stamp = median(time for each in utterances for time in (each.start, each.end) if time is not None)
    spans, words, are_durations = _spans(utterances)
    paces = [span / count for span, count in zip(spans, words, strict=True)]
    low, high = _PLAIN_DURATIONS if are_durations else _PLAIN_GAPS
    plain = sum(low < pace < high for pace in paces) if abs(stamp) < MAX_SECONDS else 0
    has_enough = is_all or len(paces) >= _FEW_UTTERANCES
    # One short utterance may be a stray, such as a test message.
    enough_words = min(_ENOUGH_WORDS, UNEVENTFUL * settings.length.words)
    is_clear = plain >= 3 or sum(words) >= enough_words if are_durations else plain == len(paces) >= 3
    if 2 * plain >= len(paces) > 0 and (has_enough or (is_clear and 2 * plain > len(paces))):
        return Inference("s")
    if not has_enough:
        return None
    # Nanoseconds since the start pass for a Unix time now and then, but are millions apart.
    if (unix := unix_unit(stamp)) and median(spans or [0]) / PER_SECOND[unix] < 1e5:
        return Inference(unix)
    if len(paces) < max(3, len(utterances) / 4):
        return Inference("s")
    pace, span = median(paces), median(spans)
    if SHEET_DAYS[0] < stamp < SHEET_DAYS[1] and pace < low / 10:
        return Inference("d")

    # Hundredths cannot be told from a slow conversation, except by how long an utterance lasts.
    units = ("ms", "us", "ns", "d", "min", "100ns", *["cs"] * are_durations)
    fitting = (unit for unit in units if 1 / _PACE_SPREAD < pace / PER_SECOND[unit] / _PACE < _PACE_SPREAD)
    if unit := next(fitting, None):
        # No chat in seconds is as slow or as quick as speech in those other units.
        if are_durations or unit not in ("ms", "min"):
            return Inference(unit)
        # Each look is one more chance to be wrong.
        if not is_all and len(utterances) % _FEW_UTTERANCES:
            return None
        if (evidence := _evidence_of_speech(spans, words)) > _SIGNIFICANT:
            return Inference(unit)
        if not is_all and (len(utterances) < _TRIED_UTTERANCES or evidence > _PROMISING):
            return None
    elif are_durations and not is_all and len(utterances) < _TRIED_UTTERANCES:
        return None
    is_absurd = pace > _ABSURD_PACE and (are_durations or span > 2 * (settings.length.seconds or math.inf))
    if is_absurd or abs(stamp) >= MAX_SECONDS:
        cause = f"utterances last {span:,.0f} s" if are_durations else f"utterances are {span:,.0f} s apart"
        advice = _ADVICE if are_durations else f"{_ADVICE}; if they are, give a longer --segment-length"
        return Inference(UNKNOWN, RecordError(f"{cause}, so the times may not be seconds; {advice}"))
    return Inference("s")


def _spans(utterances: Sequence[Utterance]) -> tuple[list[float], list[float], bool]:
    """The time and the words of each utterance, and whether that is its duration or lasts until the next."""
    timed = [
        (each.start, each.end, max(len(each.text.encode(errors="replace")) / _WORD_BYTES, 1.0))
        for each in utterances
        if each.start is not None and each.text.strip()
    ]
    spans = [(end - start, words) for start, end, words in timed if end is not None and end > start]
    # An end that is only the next one's start says nothing of how long the words took.
    abutting = sum(early[1] == late[0] for early, late in pairwise(timed))
    are_durations = 2 * len(spans) > len(timed) and abutting < max(0.9 * (len(timed) - 1), 1)
    if not are_durations:
        spans = [(late[0] - early[0], early[2]) for early, late in pairwise(timed) if late[0] > early[0]]
    spans = [(max(span, 1e-12), words) for span, words in spans]
    return [span for span, _ in spans], [words for _, words in spans], are_durations


def _evidence_of_speech(spans: Sequence[float], words: Sequence[float]) -> float:
    """Student's t for more words taking longer. It is infinite if all take about the same time a word."""
    if len(spans) < 4:
        return 0.0
    span, count = median(spans), median(words)
    if pstdev(math.log(time / size) for time, size in zip(spans, words, strict=True)) < 0.2:
        return 0.0 if _is_schedule(span) else math.inf
    # Overlaps and silences say nothing of words.
    times = [min(max(time, span / 2), 6 * span) for time in spans]
    sizes = [min(size, 6 * count) for size in words]
    if len(set(times)) < 2 or len(set(sizes)) < 2:
        return 0.0
    r = correlation(times, sizes)
    # Few skewed samples give a large t more often than normal ones do.
    return r * math.sqrt((len(spans) - 2) / max(1 - r * r, 1e-9)) / math.sqrt(1 + 16 / len(spans))


def _is_schedule(step: float) -> bool:
    """Whole minutes that divide an hour, or whole hours that are no round number of milliseconds."""
    return step > 0 and step % 60 == 0 and (3600 % step == 0 or (step % 3600 == 0 and step % 1000 != 0))


def of_frames(frames: Sequence[Frame], settings: Settings, is_all: bool) -> Inference | None:
    """None while more are needed. `is_all` demands an answer."""
    is_all |= len(frames) >= MOST_FRAMES
    timed = [(place, frame.time) for place, frame in enumerate(frames) if frame.time is not None]
    steps = [(late - early) / (to - at) for (at, early), (to, late) in pairwise(timed) if late >= early]
    stamp, step, length = median(time for _, time in timed), _usual_step(steps), settings.motion_seconds
    longest = max(LONGEST_STEP * length, SLOW_STEP)
    stated = next(filter(None, (frame.time_unit for frame in frames)), None)
    unit = stated or _evident(stamp, step, settings)
    # With a length of the user's, a frame a second is likely meant.
    if (
        unit == "s"
        and step == 1
        and not (stated or settings.length.seconds or settings.rate or unix_unit(stamp))
    ):
        cause = "the times count up by 1, which may be seconds, milliseconds or frames"
        advice = 'give the first frame a "time_unit", or leave the times out and give --rate'
        if len(steps) >= _FEW_FRAMES:
            return Inference("ms", SettingsError(f"{cause}; {advice}"))
        return Inference("s") if is_all else None
    if not is_all:
        # A step of milliseconds is short too where frames come in bursts, so a few do not settle it.
        is_steady = len(frames) >= _FEW_FRAMES and 0 < max(steps, default=0) < _BURST * median(steps)
        is_urgent = sum(each for each in steps if each < SLOW_STEP) >= UNEVENTFUL * length
        is_settled = (stated and steps) or is_steady or is_urgent
        return Inference(unit) if unit and is_settled and step / PER_SECOND[unit] <= longest else None
    if len(steps) < 2:
        return Inference(stated or unix_unit(stamp) or "s")
    if not unit and _is_schedule(step):
        cause = f"frames come {step:g} apart, which as seconds is too seldom for a segment of {length:g} s"
        advice = 'give a longer --segment-length, or the first frame a "time_unit" such as "ms"'
        return Inference(_likeliest(step, length), SettingsError(f"{cause}; {advice}"))
    unit = unit or _likeliest(step, length)
    if (seconds := step / PER_SECOND[unit]) > longest:
        cause = f"frames come {seconds:g} s apart, and a segment of {length:g} s needs five"
        return Inference(unit, SettingsError(f"{cause}; give a longer --segment-length"))
    return Inference(unit)


def _usual_step(steps: Sequence[float]) -> float:
    """The mean where frames come in bursts, and otherwise the median, which a hole does not move."""
    middle = median(steps or [0.0])
    long = sum(step > _BURST * middle for step in steps)
    return sum(steps) / len(steps) if long > (2 if middle else 0) else middle


def _evident(stamp: float, step: float, settings: Settings) -> str | None:
    """The unit, if the stated rate or the size of the stamps shows it, or if seconds suit."""
    length = settings.motion_seconds
    for unit in ("s", "ms", "us", "ns") if settings.rate else ():
        if 0.7 < step / PER_SECOND[unit] * (settings.rate or 0) < 1.4:
            return unit
    if unix := unix_unit(stamp):
        # A clock that counts from switching on reaches the size of a Unix time too, but in far longer steps.
        seconds = step / PER_SECOND[unix]
        if seconds < (400 if unix in ("s", "ms") else 0.4) or seconds % 300 == 0 or unix == "ns":
            return unix
        if unix != "s" and seconds <= LONGEST_STEP * length:
            return unix
    if 0 < step < _STEP_IN_DAYS * (5 if SHEET_DAYS[0] < stamp < SHEET_DAYS[1] else 1):
        return "d"
    low, high = _USUAL_MILLISECONDS
    is_scant = low <= step <= high and length < _ENOUGH_FRAMES * step
    suits = step < SLOW_STEP or (step <= LONGEST_STEP * length and not is_scant)
    return "s" if suits and abs(stamp) < MAX_SECONDS else None


def _likeliest(step: float, length: float) -> str:
    """Of the finer units, the one that gives a segment the most usual number of frames."""

    def misfit(unit: str) -> tuple[bool, float]:
        seconds = max(step / PER_SECOND[unit], 1e-12)
        is_unfit = not _SHORTEST_STEP <= seconds <= LONGEST_STEP * length
        return is_unfit, abs(math.log(length / seconds / _USUAL_FRAMES))

    return min(("ms", "us", "ns"), key=misfit)
