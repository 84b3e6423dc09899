"""Things that are worth telling and are no reason to refuse a message."""

from typing import Literal, NamedTuple


class Remark(NamedTuple):
    """A `note` says how the input is understood, and a `warning` that it looks wrong."""

    type: Literal["note", "warning", "repeat", "gap", "restart"]
    text: str
