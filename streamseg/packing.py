"""How a segmenter, a model or a fit is stored: a zip of NumPy arrays and a JSON document, with no pickle."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from operator import attrgetter
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from streamseg.arrays import Series
from streamseg.errors import MissingExtraError, StateError
from streamseg.records import Utterance

Fields = dict[str, Any]
# Both leave room for the sums that kernels make of them. A number is never NaN.
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
Number = Annotated[float, msgspec.Meta(gt=-1e30, lt=1e30)]


class Form(NamedTuple):
    """A kind of file. `migrations` give what each format lacks, or holds otherwise, beside the next."""

    holds: str
    format: int
    migrations: tuple[Callable[[Fields], Fields], ...]
    max_bytes: int = 1 << 30


class Schema:
    """For each field's name in a file: the attribute that holds it, with its type if that is no array.

    An array, a `Series` or a generator must be like the one that a new object has, but for an empty axis.
    Only a plain `float` may be NaN, and None stands for that.

    >>> from types import SimpleNamespace
    >>> schema = Schema({"seen": ("count", Count), "sums": "totals"})
    >>> clock = SimpleNamespace(totals=np.ones(2))
    >>> schema.restore(clock, {"seen": 3, "sums": np.zeros(2)})
    >>> schema.collect(clock)
    {'seen': 3, 'sums': array([0., 0.])}
    """

    def __init__(self, fields: Mapping[str, str | tuple[str, Any]]) -> None:
        self._fields = {
            name: (each, None) if isinstance(each, str) else each for name, each in fields.items()
        }

    def collect(self, owner: object, prefix: str = "") -> Fields:
        fields: Fields = {}
        for name, (path, _) in self._fields.items():
            match value := attrgetter(path)(owner):
                case Series():
                    fields[f"{prefix}{name}.first"], value = value.first, value.values
                case np.random.Generator():
                    value = value.bit_generator.state
            fields[prefix + name] = value
        return fields

    def restore(self, owner: object, fields: Fields, prefix: str = "") -> None:
        """Into a new `owner` that was made with the same settings. A misfit is a ValueError."""
        for name, (path, kind) in self._fields.items():
            parent, _, attribute = path.rpartition(".")
            part, saved = attrgetter(parent)(owner) if parent else owner, fields[name := prefix + name]
            try:
                match value := None if kind else getattr(part, attribute):
                    case Series():
                        value.restart(msgspec.convert(fields[f"{name}.first"], Count))
                        value.extend(_like(value.values, saved))
                    case np.random.Generator():
                        value.bit_generator.state = saved
                    case _ if kind is float and saved is None:
                        setattr(part, attribute, math.nan)
                    case _:
                        setattr(
                            part,
                            attribute,
                            msgspec.convert(saved, kind, str_keys=True) if kind else _like(value, saved),
                        )
            except (ValueError, msgspec.ValidationError) as error:
                raise ValueError(f"{name}: {error}") from None


def _like(new: Any, saved: Any) -> Any:
    shape = tuple(size or other for size, other in zip(new.shape, saved.shape, strict=True))
    if (saved.dtype, saved.shape) != (new.dtype, shape):
        raise ValueError("it has the wrong type or shape")
    return saved


def require(condition: object, what: str) -> None:
    """For the checks of what has been loaded, since kernels check no bounds."""
    if not condition:
        raise ValueError(f"its {what} do not fit together")


def pack(fields: Fields, form: Form, compress: bool = True) -> bytes:
    """The arrays go end to end, since reading a header for each would take most of a load's time."""
    arrays: Fields = {path: value for path, value in fields.items() if isinstance(value, np.ndarray)}
    layout = {path: [dtype_to_descr(array.dtype), array.shape] for path, array in arrays.items()}
    plain = {path: value for path, value in fields.items() if path not in arrays}
    header = {"holds": form.holds, "format": form.format, "layout": layout}
    document = _as_json(header | plain)
    joined = b"".join(array.tobytes() for array in arrays.values())
    file = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(file, json=np.frombuffer(document, np.uint8), arrays=np.frombuffer(joined, np.uint8))
    return file.getvalue()


def _as_json(fields: Fields) -> bytes:
    """Utterances are most of it. msgspec is ten times as fast, but would write null for NaN elsewhere."""
    speech = {
        path: value
        for path, value in fields.items()
        if type(value) is list and value and all(type(each) is Utterance for each in value)
    }
    # It takes no half of a surrogate pair, and no subclass of a string.
    with suppress(UnicodeEncodeError, TypeError):
        if speech:
            rest = {path: value for path, value in fields.items() if path not in speech}
            return _as_json(rest)[:-1] + b"," + msgspec.json.encode(speech)[1:]
    return json.dumps(fields, default=_by_name).encode()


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
def unpacked(data: bytes, form: Form) -> Iterator[Fields]:
    """The fields in `data`. One that proves missing or misshapen inside the block is a `StateError` too."""
    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > form.max_bytes:
            raise StateError(f"this {form.holds} unpacks to more than the limit of {form.max_bytes:,} bytes")
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            fields = json.loads(archive["json"].tobytes())
            if (holds := fields.get("holds", "saved segmenter")) != form.holds:
                raise StateError(f"this is a {holds:.20}, not a {form.holds}")
            if (version := fields["format"]) > form.format:
                raise StateError(f"this {holds} has format {version}; upgrade streamseg to open it")
            fields |= _split(archive["arrays"], fields["layout"]) if "layout" in fields else archive
        for migrate in form.migrations[version - 1 :]:
            fields |= migrate(fields)
        yield fields
    except (StateError, MissingExtraError):
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        ArithmeticError,
        AttributeError,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise StateError(f"this is not a {form.holds}, or it is damaged ({error})") from error
