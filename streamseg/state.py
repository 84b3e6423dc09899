"""The saved form of a segmenter: a zip of NumPy arrays and one JSON document, with no pickle in it.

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
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from streamseg.arrays import Series
from streamseg.errors import StateError

FORMAT = 3
MAX_UNPACKED_BYTES = 1 << 30

Fields = dict[str, Any]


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


# What each format lacks, or holds otherwise, beside the next. Format 2 only has a file per array.
_MIGRATIONS: tuple[Callable[[Fields], Fields], ...] = (_before_motion, lambda fields: {})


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


def pack(fields: Fields, compress: bool = True) -> bytes:
    """The arrays go end to end, since reading a header for each would take most of a load's time."""
    arrays: Fields = {path: value for path, value in fields.items() if isinstance(value, np.ndarray)}
    layout = {path: [dtype_to_descr(array.dtype), array.shape] for path, array in arrays.items()}
    plain = {path: value for path, value in fields.items() if path not in arrays}
    document = json.dumps({"format": FORMAT, "layout": layout} | plain, default=_by_name).encode()
    joined = b"".join(array.tobytes() for array in arrays.values())
    file = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(file, json=np.frombuffer(document, np.uint8), arrays=np.frombuffer(joined, np.uint8))
    return file.getvalue()


def _by_name(record: Any) -> Fields:
    """As `dataclasses.asdict`, without its slow deep copy."""
    return {name: getattr(record, name) for name in record.__slots__}


def _split(joined: Any, layout: Fields) -> Iterator[tuple[str, Any]]:
    offset = 0
    for path, (description, shape) in layout.items():
        array = np.frombuffer(joined, descr_to_dtype(description), math.prod(shape), offset)
        offset += array.nbytes
        yield path, array.reshape(shape).copy()


@contextmanager
def unpacked(data: bytes) -> Iterator[Fields]:
    """The fields in `data`. One that proves missing or misshapen inside the block is a `StateError` too."""
    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise StateError(f"this state unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            fields = json.loads(archive["json"].tobytes())
            if fields["format"] > FORMAT:
                raise StateError(f"this state has format {fields['format']}; upgrade streamseg to open it")
            fields |= _split(archive["arrays"], fields["layout"]) if "layout" in fields else archive
        for migrate in _MIGRATIONS[fields["format"] - 1 :]:
            fields |= migrate(fields)
        yield fields
    except StateError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise StateError(f"this is not a saved segmenter, or it is damaged ({error})") from error
