"""`streamseg simulate`: a stream drawn from the switching-topic model, with its true boundaries."""

import argparse
import json
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from streamseg import Settings, SettingsError
from streamseg.evaluation import bars
from streamseg.evaluation.driven_glove import simulate_driven_glove
from streamseg.evaluation.glove import RATE, SENSORS
from streamseg_connectors.writers.simulated import check_target, reference_path, write_simulated
from streamseg_connectors.writers.terminal import tell


class _Size(NamedTuple):
    flag: str
    minimum: int
    default: int
    maximum: int


class _Drawn(NamedTuple):
    """`flags` are the settings that suit it."""

    records: Iterator[dict[str, Any]]
    boundaries: list[int]
    flags: tuple[str, ...] = ()


_SIZES = {"bars": _Size("words", 200, 10_000, 10_000_000), "glove": _Size("seconds", 20, 600, 36_000)}


def simulate(options: argparse.Namespace) -> None:
    size, seed, path = _size(options), Settings(seed=options.seed).seed, options.out
    if path:
        check_target(path)
    drawn = _bars(int(size), seed) if options.what == "bars" else _glove(size, seed)
    lines = (json.dumps(record, separators=(",", ":")) for record in drawn.records)
    if not path:
        for line in lines:
            print(line)
        print(end="", flush=True)
        return
    write_simulated(path, lines, drawn.boundaries, {"what": options.what, "seed": seed})
    tell(f"wrote {path}, and its {len(drawn.boundaries):,} true boundaries to {reference_path(path)}")
    tell(f"try: streamseg run {shlex.join([str(path), *drawn.flags])}")


def _size(options: argparse.Namespace) -> float:
    own = _SIZES[options.what]
    for other in _SIZES.values():
        if other is not own and getattr(options, other.flag) is not None:
            raise SettingsError(f"{options.what} takes --{own.flag}, not --{other.flag}")
    size: float = own.default if (given := getattr(options, own.flag)) is None else given
    if not own.minimum <= size <= own.maximum:
        raise SettingsError(f"--{own.flag} must be from {own.minimum:,} to {own.maximum:,}")
    return size


def _bars(words: int, seed: int) -> _Drawn:
    utterances, boundaries = bars.simulate_bars(words, seed)
    length = f"{bars.SEGMENT_UTTERANCES * bars.UTTERANCE_WORDS}w"
    return _Drawn(({"text": text} for text in utterances), boundaries, ("--segment-length", length))


def _glove(seconds: float, seed: int) -> _Drawn:
    take = simulate_driven_glove(seconds, seed).take
    frames = (
        {"time": round(index / RATE, 4), "values": dict(zip(SENSORS, row.astype(int).tolist(), strict=True))}
        for index, row in enumerate(take.values)
    )
    return _Drawn(frames, take.boundaries)
