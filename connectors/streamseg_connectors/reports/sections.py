"""The parts of a report that need no script: tables and pictures, with all their text escaped."""

from base64 import b64encode
from collections.abc import Iterable, Sequence

from streamseg_connectors.web.page import as_text


def section(heading: str, caption: str, *parts: str) -> str:
    """`parts` are markup from the functions below."""
    opening = f"<h2>{as_text(heading)}</h2><p>{as_text(caption)}</p>"
    return f'<section class="card sheet">{opening}{"".join(parts)}</section>\n'


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], ends_in_words: bool = False) -> str:
    def cells(tag: str, row: Sequence[str]) -> str:
        marks = [' scope="row"', *[""] * (len(row) - 2), ' class="words"' * ends_in_words]
        tags = ["th", *[tag] * (len(row) - 1)]
        return "".join(
            f"<{t}{mark}>{as_text(cell)}</{t}>" for t, mark, cell in zip(tags, marks, row, strict=True)
        )

    lines = [cells("th", headers), *(cells("td", row) for row in rows)]
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def picture(svg: bytes, description: str) -> str:
    return f'<img alt="{as_text(description)}" src="data:image/svg+xml;base64,{b64encode(svg).decode()}">'
