"""A long list of channels, cut short for a message."""

from collections.abc import Sequence


def few(names: Sequence[str], shown: int = 3) -> str:
    short = ["".join(filter(str.isprintable, name[:40])) for name in names[: shown + 1]]
    return (
        ", ".join(short)
        if len(names) <= shown + 1
        else f"{', '.join(short[:shown])} and {len(names) - shown:,} more"
    )
