"""The saved form of a segmenter, a model or a fit: a zip of NumPy arrays and a JSON document, with no pickle.

Each part of the engine lists its lasting attributes in `SAVED`, and they are stored under dotted paths.
Those names are therefore the format: renaming one takes a new `FORMAT` and a migration. A part with
more to do once they are back has an `after_restore`.
"""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from streamseg.arrays import Series
from streamseg.errors import StateError

FORMAT = 8

Fields = dict[str, Any]


class Form(NamedTuple):
    """A kind of file. `migrations` give what each format lacks, or holds otherwise, beside the next."""

    holds: str
    format: int
    migrations: tuple[Callable[[Fields], Fields], ...]
    max_bytes: int = 1 << 30


def _before_motion(fields: Fields) -> Fields:
    """Format 1 is always text, and has no memory of finished segments and no trace."""
    return {
        "channels": None,
        "earlier.signatures": np.zeros((0, 2, 64)),
        "earlier.signatures.first": 0,
        "earlier.starts": [],
        "trace.first": 0,
        "trace.probabilities": np.zeros(0),
        "trace.starts": [0, fields["start_unit"]],
    }


def _before_agendas(fields: Fields) -> Fields:
    """Nor does format 4 keep a segment's opening, so the open one gets its title from its later part."""
    return {"agenda": None, "follower.current": None, "ledger.stretches": [], "stream.summary.text": ""}


def _before_calibration(fields: Fields) -> Fields:
    """A stream of format 5 begins to measure itself when it is opened, from what format 6 starts with."""
    return {
        "stream.cohesion.fits": np.zeros(13),
        "stream.cohesion.excess": 12.0,
        "steering.now": fields["alerts.last_review"],
        "steering.elapsed": 0.0,
        "steering.alerts": 0.0,
    }


def _before_late_channels(fields: Fields) -> Fields:
    """In format 6 the first frame has named every channel, and a recording under way counts in seconds."""
    return {
        "first_channels": 0,
        "features": None,
        "times.unit": "s" if fields["seen"] else None,
        "times.origin": 0.0,
        "times.held": [],
        "times.untimed": 0,
        "times.has_refused": False,
    }


def _before_detection(fields: Fields) -> Fields:
    """Format 7 always names its language, has seen no loop, and may lack the recent times."""
    return {
        "times.recent": fields.get("times.recent"),
        "stream.detector.credits": {},
        "stream.detector.sample": [],
        "stream.loops.recent": [],
        "stream.loops.new_lines": 0,
        "stream.loops.repeated_lines": 0,
        "stream.loops.repeated_words": 0,
        "stream.opening.is_over": False,
        "stream.opening.first_loop": [],
        "stream.opening.keeps_loops": False,
        "stream.opening.held": [],
    }


# Format 2 differs from the next only in having a file per array.
_SEGMENTER = Form(
    "saved segmenter",
    FORMAT,
    (
        _before_motion,
        lambda _: {},
        lambda _: {"model": None},
        _before_agendas,
        _before_calibration,
        _before_late_channels,
        _before_detection,
    ),
)


def collect(part: Any, names: Iterable[str], prefix: str = "") -> Fields:
    """The named attributes of `part`, and those of its own parts, by path."""
    fields: Fields = {}
    for name in names:
        value, path = getattr(part, name), prefix + name.lstrip("_")
        if hasattr(value, "SAVED"):
            fields |= collect(value, value.SAVED, f"{path}.")
        elif isinstance(value, Series):
            fields |= {path: value.values, f"{path}.first": value.first}
        elif isinstance(value, np.random.Generator):
            fields[path] = value.bit_generator.state
        elif isinstance(value, bytearray):
            fields[path] = np.array(value, np.uint8)
        else:
            fields[path] = value
    return fields


def restore(part: Any, names: Iterable[str], fields: Fields, prefix: str = "") -> None:
    """Undo `collect`, into a new `part` that was made with the same settings."""
    for name in names:
        value, path = getattr(part, name), prefix + name.lstrip("_")
        if hasattr(value, "SAVED"):
            restore(value, value.SAVED, fields, f"{path}.")
        elif isinstance(value, Series):
            value.restart(fields[f"{path}.first"])
            value.extend(fields[path])
        elif isinstance(value, np.random.Generator):
            value.bit_generator.state = fields[path]
        elif isinstance(value, bytearray):
            value[:] = fields[path].tobytes()
        else:
            setattr(part, name, fields[path])
    if hasattr(part, "after_restore"):
        part.after_restore()


def pack(fields: Fields, compress: bool = True, form: Form = _SEGMENTER) -> bytes:
    """The arrays go end to end, since reading a header for each would take most of a load's time."""
    arrays: Fields = {path: value for path, value in fields.items() if isinstance(value, np.ndarray)}
    layout = {path: [dtype_to_descr(array.dtype), array.shape] for path, array in arrays.items()}
    plain = {path: value for path, value in fields.items() if path not in arrays}
    header = {"holds": form.holds, "format": form.format, "layout": layout}
    document = json.dumps(header | plain, default=_by_name).encode()
    joined = b"".join(array.tobytes() for array in arrays.values())
    file = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(file, json=np.frombuffer(document, np.uint8), arrays=np.frombuffer(joined, np.uint8))
    return file.getvalue()


def _by_name(record: Any) -> Fields:
    """As `dataclasses.asdict`, without its slow deep copy."""
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def _split(joined: Any, layout: Fields) -> Iterator[tuple[str, Any]]:
    offset = 0
    for path, (description, shape) in layout.items():
        array = np.frombuffer(joined, descr_to_dtype(description), math.prod(shape), offset)
        offset += array.nbytes
        yield path, array.reshape(shape).copy()


@contextmanager
def unpacked(data: bytes, form: Form = _SEGMENTER) -> Iterator[Fields]:
    """The fields in `data`. One that proves missing or misshapen inside the block is a `StateError` too."""
    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > form.max_bytes:
            raise StateError(f"this {form.holds} unpacks to more than the limit of {form.max_bytes:,} bytes")
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            fields = json.loads(archive["json"].tobytes())
            if (holds := fields.get("holds", _SEGMENTER.holds)) != form.holds:
                raise StateError(f"this is a {holds:.20}, not a {form.holds}")
            if (version := fields["format"]) > form.format:
                raise StateError(f"this {holds} has format {version}; upgrade streamseg to open it")
            fields |= _split(archive["arrays"], fields["layout"]) if "layout" in fields else archive
        for migrate in form.migrations[version - 1 :]:
            fields |= migrate(fields)
        yield fields
    except StateError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise StateError(f"this is not a {form.holds}, or it is damaged ({error})") from error
