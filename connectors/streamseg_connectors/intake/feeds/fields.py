"""Checked access to a vendor's JSON, however its SDK spells the keys."""

import math
from collections.abc import Mapping
from contextlib import suppress
from reprlib import repr as short_repr
from typing import Any, TypeAlias

from streamseg import RecordError
from streamseg.records import MAPPINGS, MAX_NAME_CHARACTERS

Message: TypeAlias = Mapping[str, Any]

_LARGEST_NUMBER = 1e18


def tag(message: Message, key: str) -> str:
    """A field that names the kind of message, or "" where it is anything but a string."""
    value = message.get(key)
    return value if isinstance(value, str) else ""


def has_any(value: object, *keys: str) -> bool:
    return value is not None and isinstance(value, MAPPINGS) and not value.keys().isdisjoint(keys)


def has_only(message: Message, *keys: str) -> bool:
    """Whether there are no other fields, but for those that a sender may add to any message."""
    return all(key in keys or key in ("seq", "ref") for key in message)


def first_of(value: object) -> object:
    return value[0] if isinstance(value, list) and value else None


class Fields:
    """One JSON object. Null counts as absent, and a value of the wrong type raises `RecordError`.

    >>> [Fields({key: True}).flag("isFinal") for key in ("isFinal", "is_final", "IsFinal", "final")]
    [True, True, True, False]
    """

    def __init__(self, fields: Message) -> None:
        self.raw = fields
        self._fields = {plain(key): value for key, value in fields.items() if isinstance(key, str)}

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def get(self, key: str) -> Any:
        return self._fields.get(plain(key))

    def require(self, *keys: str) -> None:
        if missing := [f'"{key}"' for key in keys if key not in self]:
            raise RecordError(f"it lacks {' and '.join(missing)}")

    def text(self, key: str) -> str:
        return str(self._checked(key, (str,), "a string") or "")

    def flag(self, key: str) -> bool:
        return bool(self._checked(key, (bool,), "true or false"))

    def label(self, key: str, unknown: tuple[str, ...] = ()) -> str | None:
        """The name or number of a speaker, a channel or a session."""
        value = self.get(key)
        if value is None:
            return None
        if type(value) in (int, float) and abs(value) < _LARGEST_NUMBER and value == int(value):
            value = str(int(value))
        if not isinstance(value, str) or len(value) > MAX_NAME_CHARACTERS:
            raise _wrong(key, "a short string or a whole number", value)
        return None if value in unknown else value.strip() or None

    def number(self, key: str, per_unit: float = 1, suffix: str = "") -> float | None:
        """A number, which may be written as a string that ends in `suffix`."""
        value = self.get(key)
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return None
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            with suppress(ValueError, OverflowError):
                number = float(value.removesuffix(suffix) if isinstance(value, str) else value)
                if abs(number) < _LARGEST_NUMBER:
                    return number / per_unit
        raise _wrong(key, "a number", value)

    def child(self, key: str) -> "Fields":
        return Fields(self._checked(key, MAPPINGS, "an object") or {})

    def children(self, key: str) -> list["Fields"]:
        items = self._checked(key, (list, tuple), "a list of objects") or []
        if not all(isinstance(item, MAPPINGS) for item in items):
            raise _wrong(key, "a list of objects", items)
        return [Fields(item) for item in items]

    def best(self, key: str) -> "Fields":
        """The first of a list of alternatives. Where there is none, all its fields are absent."""
        return next(iter(self.children(key)), Fields({}))

    def _checked(self, key: str, types: tuple[type, ...], expected: str) -> Any:
        value = self.get(key)
        if value is not None and not isinstance(value, types):
            raise _wrong(key, expected, value)
        return value


def plain(key: str) -> str:
    return key.replace("_", "").lower()


def _wrong(key: str, expected: str, value: object) -> RecordError:
    return RecordError(f'"{key}" must be {expected}, not {short_repr(value)}')
