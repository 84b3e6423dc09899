"""Markdown tables, as the docs have them."""

from collections.abc import Iterable, Iterator, Sequence


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row appears as soon as it is known."""
    print()
    for line in table_lines(heads, rows):
        print(line, flush=True)


def table_lines(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|"
    for row in rows:
        yield f"| {' | '.join(row)} |"
