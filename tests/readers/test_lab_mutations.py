"""Damaged copies of a model-written sample of each lab format give records or one of our own errors."""

import io
import random
from contextlib import suppress

import numpy as np
import pytest
from mcap.writer import CompressionType

from readers import test_lab_arrays as arrays
from readers import test_lab_exports as exports
from readers import test_lab_streams as streams
from streamseg import RecordError
from streamseg.records import as_record
from streamseg_connectors.readers import Entry, UnreadableError, read_recording
from test_mutations import ROUNDS, mutated

SMALL = {"t": arrays.TIMES[:6], "hand": {"pos": arrays.noise(6, 2, 3), "names": ["a", "b"]}, "fs": 50.0}


def uncompressed_npz():
    np.savez(file := io.BytesIO(), **dict(arrays.flat(SMALL)))
    return file.getvalue()


SAMPLES = {
    "opensim": (".mot", lambda: exports.opensim().encode()),
    "qualisys": (".tsv", lambda: exports.qualisys().encode()),
    "qualisys with names": (".tsv", lambda: exports.qualisys(True, True, True).encode()),
    "deeplabcut": (".csv", lambda: exports.deeplabcut("a", "b")[:600].encode()),
    "npz": (".npz", uncompressed_npz),
    "hdf5": (".h5", lambda: arrays.as_hdf5(SMALL)),
    "demonstrations": (".hdf5", lambda: arrays.demos(5, 6)),
    "pandas": (".h5", lambda: arrays.PANDAS),
    "matlab 6": (".mat", lambda: arrays.as_mat(SMALL, compressed=False)),
    "matlab 7": (".mat", lambda: arrays.as_mat(SMALL)),
    "matlab 7.3": (".mat", lambda: arrays.as_mat73(SMALL)),
    "parquet": (".parquet", lambda: streams.as_parquet(streams.episodes(), compression="none")),
    "xdf": (".xdf", lambda: streams.as_xdf(("Suit", "MoCap", 50, ["hip", "knee"], arrays.noise(9, 2)))),
    "bag": (".db3", lambda: streams.as_bag(streams.only(streams.robot(9), "/arm"))),
    "mcap": (".mcap", lambda: streams.as_mcap(streams.PAYLOADS[:9], use_chunking=False)),
    "mcap in chunks": (
        ".mcap",
        lambda: streams.as_mcap(streams.PAYLOADS[:9], compression=CompressionType.LZ4),
    ),
}


def overwritten(data, rng):
    """A binary file keeps its offsets, so that the damage reaches more than the first check."""
    changed, places = bytearray(data), np.flatnonzero(np.frombuffer(data, "u1"))
    for _ in range(rng.randint(1, 3)):
        start = rng.choice(places) + rng.randrange(4)
        damage = rng.choice([b"\0", b"\xff", b"\xff\xff\xff\x7f", rng.randbytes(1), rng.randbytes(8)])
        changed[start : start + len(damage)] = damage
    return bytes(changed)


def frames_of(data, suffix):
    frames = []
    with suppress(UnreadableError):
        for item in read_recording(io.BytesIO(data), suffix):
            with suppress(RecordError):
                frames += (
                    [as_record(item.message)] if isinstance(item, Entry) and "values" in item.message else []
                )
    return frames


@pytest.mark.parametrize(("suffix", "sample"), SAMPLES.values(), ids=SAMPLES)
def test_file(suffix, sample):
    rng, data = random.Random(0), sample()
    assert frames_of(data, suffix)
    for _ in range(ROUNDS):
        damaged = (mutated if len(data) < 5000 and rng.random() < 0.5 else overwritten)(data, rng)
        assert len({len(frame.values) for frame in frames_of(damaged, rng.choice([suffix, ""]))}) <= 1
