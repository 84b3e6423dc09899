"""Compact JSON. `compact` reads back exactly, and the others are strict JSON, with null for NaN."""

import json

import orjson
from msgspec.structs import astuple

# A struct is written as a list, like a named tuple.
compact = json.JSONEncoder(separators=(",", ":"), default=astuple).encode


def json_line(message: object) -> bytes:
    r"""
    >>> json_line({"values": [1.5, float("nan")]})
    b'{"values":[1.5,null]}\n'
    """
    try:
        return orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:
        # orjson is several times faster, but takes no half of a surrogate pair and no very large integer.
        return f"{compact(json.loads(json.dumps(message), parse_constant=lambda _: None))}\n".encode()


def as_json(message: object) -> str:
    return json_line(message)[:-1].decode()
