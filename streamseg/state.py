"""The saved form of a segmenter: a zip of NumPy arrays and one JSON document, with no pickle in it.

Each part of the engine lists its lasting attributes in `SAVED`, and they are stored under dotted paths.
Those names are therefore the format: renaming one takes a new `FORMAT` and a migration. A part with
more to do once they are back has an `after_restore`.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np

from streamseg.arrays import Series
from streamseg.errors import StateError

FORMAT = 2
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


# What each format lacks, or holds otherwise, beside the next.
_MIGRATIONS = (_before_motion,)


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
    arrays: Fields = {path: value for path, value in fields.items() if isinstance(value, np.ndarray)}
    plain = {"format": FORMAT} | {path: value for path, value in fields.items() if path not in arrays}
    file = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(file, json=np.frombuffer(json.dumps(plain, default=asdict).encode(), np.uint8), **arrays)
    return file.getvalue()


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
            fields |= {path: archive[path] for path in archive.files}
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
