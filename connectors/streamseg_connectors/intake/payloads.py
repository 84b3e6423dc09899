"""The bytes of one message, to the items in it."""

import json
from typing import Any, TypeAlias

from streamseg import RecordError

Item: TypeAlias = dict[str, Any] | list[Any] | str

MAX_DEPTH = 32
MAX_ITEMS = 10_000


def items_in(payload: bytes) -> list[Item]:
    try:
        text = payload.decode("utf-8-sig").strip("\0 \t\r\n")
        if not text.startswith(("{", "[")):
            return list(text.splitlines())
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise RecordError("the message is not valid JSON in UTF-8") from None
    return value if isinstance(value, list) and value and isinstance(value[0], dict | list) else [value]
