"""A stream of Lab Streaming Layer, through pylsl.

A frame's `time` counts from the first, on the sender's clock. Its `ref` is its stamp on this machine's LSL
clock. Events echo that, and a marker needs it.
"""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import pylsl
from pylsl.util import LostError
from pylsl.util import TimeoutError as NoAnswerError

from streamseg_connectors.intake.tables.sample import ClockHint, hold_back, settle
from streamseg_connectors.readers.entries import Entry, Item, Problem, UnreadableError
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.decoded import SECONDS
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.rigs.reception import POLL, Receiver, Reception
from streamseg_connectors.rigs.sources import Source

# Seconds: one search of the network, the wait for an answer, and a silence after which we search again.
# liblsl asks its KnownPeers only half a second into a search.
SEARCH, TIMEOUT, DOUBTFUL_SILENCE = 1.0, 2.0, 2.0
SEARCHES, LISTED, CHUNK_FRAMES = 3, 40, 256


class _Chunk(NamedTuple):
    """`values` are frame x channel. `times` and `stamps` are both on this machine's clock.

    `times` keep the offset that the sender's clock had on connecting, and so its own steps. `stamps` follow
    its drift.
    """

    names: tuple[str, ...]
    values: Any
    times: Any
    stamps: Any


def read(source: Source, reception: Reception) -> Iterator[Item]:
    packets = reception.packets(_receive(source, reception), "start the stream in its program")
    for number, (names, chunks) in enumerate(groupby((each for each, _ in packets), lambda each: each.names)):
        if number:
            reception.tell("the stream has other channels now, so a new recording begins")
            yield Entry(0, {"control": "end"})
        yield from _entries([SECONDS, *names], _rows(chunks), reception)


def _rows(chunks: Iterator[_Chunk]) -> Iterator[tuple[list[float], float]]:
    origin = None
    for _, values, times, stamps in chunks:
        origin = times[0] if origin is None else origin
        for seconds, row, stamp in zip(
            (times - origin).tolist(), values.tolist(), stamps.tolist(), strict=True
        ):
            yield [round(seconds, 7), *row], stamp


def _entries(
    names: list[str], rows: Iterator[tuple[list[float], float]], reception: Reception
) -> Iterator[Item]:
    sample, rows = hold_back(rows, lambda row: row[0], names)
    frames = Frames("LSL", 0, *settle(names, sample, None, ClockHint(0, 1.0)))
    yield frames.notice()
    for row, stamp in rows:
        for item in frames.add(0, row):
            if isinstance(item, Problem):
                reception.lose("bad samples", item.cause)
            elif isinstance(item, Entry):
                yield Entry(0, {**item.message, "ref": stamp}) if "values" in item.message else item
    yield from frames.flush()


def _receive(source: Source, reception: Reception) -> Receiver[_Chunk]:
    wanted = {"name": source.place} | {key: it for key, it in source.options.items() if key != "markers"}
    found = yield from _find(wanted)
    query = " and ".join(f"{key}={_literal(value)}" for key, value in wanted.items())
    while True:
        with suppress(LostError, NoAnswerError):
            yield from _pull(found, query, reception)
        reception.tell("the stream is gone; waiting for it to return")
        while not (streams := pylsl.resolve_bypred(query, 1, SEARCH)):
            yield None
        found = streams[0]
        yield None


def _find(wanted: dict[str, str]) -> Generator[None, None, Any]:
    """A search runs for its full time, so that a second stream of the name shows."""
    for _ in range(SEARCHES):
        streams = pylsl.resolve_streams(SEARCH)
        matches = [each for each in streams if all(getattr(each, key)() == wanted[key] for key in wanted)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UnreadableError(
                f"several streams have this name; add ?source_id=ID or ?hostname=HOST: {_listed(matches)}"
            )
        yield None
    if numeric := [each for each in streams if each.channel_format() != pylsl.cf_string]:
        raise UnreadableError(f"found no such LSL stream; there are: {_listed(numeric)}")
    raise UnreadableError("found no LSL stream of numbers; start one, or check the firewall and lsl_api.cfg")


def _pull(found: Any, query: str, reception: Reception) -> Receiver[_Chunk]:
    """Until the stream is lost. liblsl's own recovery needs a source_id, and hides a change of clock."""
    if found.channel_format() == pylsl.cf_string:
        raise UnreadableError("this LSL stream holds text, as markers do; name one of numbers")
    check_width(found.channel_count(), 0)
    inlet = pylsl.StreamInlet(found, recover=False)
    names = _labels(inlet.info(TIMEOUT))
    inlet.open_stream(TIMEOUT)
    reception.tell(f"connected to {_listed([found])}")
    first_offset, last = inlet.time_correction(2 * TIMEOUT), time.monotonic()
    # Since the last sample: whether a search has missed the stream, and whether one has found it since.
    was_missed = is_back = False
    while True:
        offset = inlet.time_correction(TIMEOUT)
        values, stamps = inlet.pull_chunk(POLL, CHUNK_FRAMES, min_samples=1, as_numpy=True)
        if len(stamps):
            last, was_missed, is_back = time.monotonic(), False, False
            # A copy, since a view would keep the whole of pylsl's buffer.
            chunk = _Chunk(names, values.copy(), stamps + first_offset, stamps + offset)
            yield chunk, values.nbytes + 2 * stamps.nbytes
            continue
        yield None
        # A sender that loses power or the network closes no connection.
        if time.monotonic() - last > DOUBTFUL_SILENCE:
            uids = {each.uid() for each in pylsl.resolve_bypred(query, 2, SEARCH)}
            if uids and (is_back or found.uid() not in uids):
                return
            last, was_missed, is_back = time.monotonic(), not uids, was_missed and bool(uids)


def _labels(info: Any) -> tuple[str, ...]:
    """As in an XDF file. pylsl's own method prints to standard output."""
    labels, channel = [], info.desc().child("channels").child("channel")
    while not channel.empty():
        labels.append(channel.child_value("label").strip())
        channel = channel.next_sibling("channel")
    if len(labels) == info.channel_count() and all(labels):
        return tuple(labels)
    return tuple(f"channel_{at + 1}" for at in range(info.channel_count()))


def _listed(streams: Sequence[Any]) -> str:
    described = sorted(
        f"{each.name()[:200]!r} ({each.channel_count():,} channels, "
        f"{f'{each.nominal_srate():g} Hz' if each.nominal_srate() else 'no fixed rate'}, "
        f"hostname {each.hostname()[:200]}, source_id {each.source_id()[:200]!r})"
        for each in streams
    )
    return ", ".join(described[:LISTED]) + f" and {len(streams) - LISTED:,} more" * (len(streams) > LISTED)


def _literal(text: str) -> str:
    """XPath has no escape for a quote."""
    return "concat('" + text.replace("'", "', \"'\", '") + "', '')"
