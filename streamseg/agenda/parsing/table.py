"""An agenda in rows: a Markdown table, or cells from a spreadsheet."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from streamseg.agenda.parsing.lines import Draft, Line, LineError, narrow
from streamseg.agenda.parsing.markers import BULLET, CLOCK, mark
from streamseg.agenda.parsing.timing import LONGEST_GUESS, minutes_in, timing_of
from streamseg.errors import SettingsError

_MOST_COLUMNS = 40
# Trying a header takes a pass over all rows below it.
_MOST_HEADERS = 10
# The likeliest first, since "Item" beside "Topic" holds the numbers.
_TITLES = [
    re.compile(names, re.I)
    for names in (
        r"(?:agenda |discussion )?(?:topic|title|subject)s?|thema|titel|sujet|tema|тема|议题|議題|主题",
        r"(?:agenda[ _])?items?|agenda|session|activity|what|内容",
        r"description|name",
    )
]
_LENGTH = re.compile(
    r"\b(?:min(?:ute)?[sn]?|hours?|seconds|duration|length|allotted|dauer|durée)\b|时长", re.I
)
_HOURS, _SECONDS = re.compile(r"\b(?:h|hrs?|hours?)\b", re.I), re.compile(r"\b(?:s|secs?|seconds)\b", re.I)
_TIME = re.compile(r"\b(?:time|start|begin|end|from|to|zeit)\b|时间", re.I)
_NOTES = re.compile(
    r"note|descri|detail|comment|purpose|goal|outcome|discuss|notiz|beschreib|备注|说明", re.I
)
_TOTAL = re.compile(r"(?:total|sum|summe|gesamt)(?: time| minutes)?:?|合计", re.I)
_DELIMITER_ROW = re.compile(r"[-:|+ ]+")
_COUNTER = re.compile(r"\(?#?(\d{1,3})((?:\.\d{1,2}){0,3})[.)]?|([a-z])[.)]|[IVX]{1,5}\.?")
_NUMBER = re.compile(r"\d{1,4}(?:[.,]\d{1,2})?")


class _Row(NamedTuple):
    line: Line
    cells: list[str]


class _Column(NamedTuple):
    cells: list[str]
    minutes_per_unit: float = 1


class Table(NamedTuple):
    """`names` is empty if there is no header, and `title` is the titles' column."""

    names: list[str]
    rows: list[_Row]
    title: int
    lines: set[Line]


def table_in(lines: list[Line]) -> Table | None:
    for separator in "|\t;,":
        rows = [
            _Row(line, cells)
            for line in lines
            if not _DELIMITER_ROW.fullmatch(line.typed) and (cells := _cells(line.typed, separator))
        ]
        if table := _with_header(rows, lines, separator) or _without_header(rows, lines, separator):
            return table
    return None


def _cells(typed: str, separator: str) -> list[str]:
    if separator == "|":
        row = typed.strip().removeprefix("|").removesuffix("|")
        cells = [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)]
    else:
        cells = next(csv.reader([typed], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells[:_MOST_COLUMNS]]


def _with_header(rows: list[_Row], lines: list[Line], separator: str) -> Table | None:
    headers = (at for at, row in enumerate(rows[:-1]) if _is_row(*row) and _title_columns(row.cells))
    for at in islice((at for at in headers if rows[at].line.style != BULLET), _MOST_HEADERS):
        header, names = rows[at]
        body = _body(rows[at + 1 :], names, separator)
        for title in _title_columns(names):
            if _is_mostly(_column(body, title), _is_words):
                return Table(names, body, title, _between(lines, header, body[-1].line))
    return None


def _title_columns(names: list[str]) -> list[int]:
    return [column for each in _TITLES for column, name in enumerate(names) if each.fullmatch(name)]


def _between(lines: list[Line], first: Line, last: Line) -> set[Line]:
    return {line for line in lines if first.number <= line.number <= last.number}


def _is_row(line: Line, cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 or line.text.startswith("|")


def _body(rows: list[_Row], names: list[str], separator: str) -> list[_Row]:
    """The rows under a header, down to the last that has cells. A quoted cell may span lines."""
    body: list[_Row] = []
    opened = ""
    for line, cells in rows:
        if opened:
            opened = f"{opened} {line.typed}"
            body[-1] = _Row(body[-1].line, _cells(opened, separator))
            if len(opened) > 10_000:
                break
        elif cells != names and not line.heading:
            opened = line.typed if separator != "|" and f'{separator}"' in separator + line.typed else ""
            body.append(_Row(line, cells))
        opened = opened if opened.count('"') % 2 else ""
    if opened:
        raise LineError(body[-1].line.number, 'a cell opens with " and is never closed; close it')
    ends = [
        at for at, row in enumerate(body) if _is_row(*row) or not (row.line.after_blank or separator == "|")
    ]
    body = body[: ends[-1] + 1] if ends else []
    for line, cells in body:
        if any(cells[len(names) :]):
            raise LineError(
                line.number, f"this row has more cells than the header; quote any that holds {separator!r}"
            )
    return body


def _without_header(rows: list[_Row], lines: list[Line], separator: str) -> Table | None:
    """A table only if nearly every line is a row, since a title may well contain a comma."""
    body = [row for row in rows if len(row.cells) > 1]
    if len(body) < 2 or any(row.line.bullet for row in body) or body[0].line.indent < body[1].line.indent:
        return None
    first, last = body[0].line.number, body[-1].line.number
    spanned = _between(lines, body[0].line, body[-1].line)
    if separator == "\t":
        below = [row for row in rows if row.line.number > last and not row.line.after_blank]
        body = [row for row in rows if row.line in spanned] + below
        if 2 * sum(sum(map(_is_more_than_counter, row.cells)) > 1 for row in body) <= len(body):
            return None
    elif any(len(row.cells) != len(body[0].cells) for row in rows if row.line.number >= first):
        return None
    columns = [_column(body, at) for at in range(max(len(row.cells) for row in body))]
    if separator in ";," and (
        any(row.line.style not in ("", "1", CLOCK) for row in body)
        or not any(_is_mostly(column, _is_figure) for column in columns)
    ):
        return None
    if (
        title := next((at for at, column in enumerate(columns) if _is_mostly(column, _is_words)), None)
    ) is None:
        return None
    # A header in a language that is not known here has words where the rows have figures.
    has_header = any(_is_words(column[0]) and all(map(_is_figure, column[1:])) for column in columns)
    is_ruled = any(line.number == first + 1 and _DELIMITER_ROW.fullmatch(line.typed) for line in lines)
    return Table([], body[has_header or is_ruled :], title, spanned | {row.line for row in body})


def _column(rows: list[_Row], at: int) -> list[str]:
    return [row.cells[at] if at < len(row.cells) else "" for row in rows]


def _is_mostly(column: list[str], test: Callable[[str], object]) -> bool:
    filled = [cell for cell in column if cell.strip("-–—")]
    return 2 * sum(bool(test(cell)) for cell in filled) > len(filled)


def _is_more_than_counter(cell: str) -> bool:
    return bool(cell) and not re.fullmatch(r"\(?\w{1,4}(?:\.\d{1,2}){0,3}[.)]", cell)


def _is_words(cell: str) -> bool:
    return not _COUNTER.fullmatch(cell) and any(map(str.isalpha, timing_of(cell, True).title))


def _is_figure(cell: str) -> bool:
    if _NUMBER.fullmatch(cell := narrow(cell)):
        return float(cell.replace(",", ".")) <= LONGEST_GUESS
    return (timing := timing_of(cell, True)).is_timed and not timing.title


def _is_clock(cell: str) -> bool:
    timing = timing_of(cell, True)
    return timing.start is not None and timing.start >= 60 and not timing.title


def drafts_in(table: Table) -> tuple[list[Draft], list[Line]]:
    """The items, and the rows that are none."""
    columns = _columns_by_role(table)
    titles = [Line(0, cell, cell) for cell in _column(table.rows, table.title)]
    mark(titles)
    counters = columns["counter"][-1].cells if columns["counter"] else [""] * len(titles)
    drafts: list[Draft] = []
    others = []
    for at, ((line, _), is_sub_item) in enumerate(zip(table.rows, _are_sub_items(counters), strict=True)):
        try:
            draft = _draft(line, titles[at].text, columns, at)
        except SettingsError as error:
            raise LineError(line.number, str(error)) from None
        if _TOTAL.fullmatch(draft.title) or line.is_struck or not (draft.title or (drafts and draft.notes)):
            others.append(line)
        elif drafts and (not draft.title or is_sub_item):
            drafts[-1].notes += filter(None, [draft.title, *draft.notes])
        else:
            drafts.append(draft)
    return drafts, others


def _columns_by_role(table: Table) -> dict[str, list[_Column]]:
    """A column's role goes by its name if it has one, and otherwise by its cells."""
    columns: defaultdict[str, list[_Column]] = defaultdict(list)
    for at, name in enumerate(table.names or [""] * max(len(row.cells) for row in table.rows)):
        name, cells, is_left = name.replace("_", " "), _column(table.rows, at), at < table.title
        if at == table.title or not any(cells):
            continue
        starts_at_one = next(filter(None, cells)).strip("(#.)0") in ("", "1", "I", "a")
        if _LENGTH.search(name):
            unit = 60 if _HOURS.search(name) else 1 / 60 if _SECONDS.search(name) else 1
            columns["length"].insert(0, _Column(cells, unit))
        elif is_left and starts_at_one and _is_mostly(cells, _COUNTER.fullmatch) and not _TIME.search(name):
            columns["counter"].append(_Column(cells))
        elif _is_mostly(cells, _is_clock) and (is_left or _TIME.search(name) or ":" in "".join(cells)):
            columns["clock"].append(_Column(cells))
        elif _is_mostly(cells, _is_figure) and (not name or _TIME.search(name)):
            columns["length"].append(_Column(cells))
        elif _NOTES.search(name) or (not name and _is_mostly(cells, _is_words)):
            columns["notes"].append(_Column(cells))
    if len(columns["length"]) > 1 and not table.names:
        cause = 'several columns could be minutes; add a header, such as "Topic,Minutes"'
        raise LineError(table.rows[0].line.number, cause)
    return columns


def _are_sub_items(counters: list[str]) -> Iterator[bool]:
    """For each row, whether it is numbered like "2.1" under a "2", or "a)" among numbers."""
    wholes = {each.rstrip(".)").removesuffix(".0") for each in counters}
    for found in map(_COUNTER.fullmatch, counters):
        whole, part, letter = found.groups("") if found else ("", "", "")
        yield bool((letter and counters[0][:1].isdecimal()) or (part.strip(".0") and whole in wholes))


def _draft(line: Line, title: str, columns: dict[str, list[_Column]], at: int) -> Draft:
    """Row `at`. Its length is from a column of lengths, or else from its times, or else from its title."""
    timing = timing_of(title)
    slot = timing_of("-".join(filter(None, (cells[at] for cells, _ in columns["clock"][:2]))), True)
    lengths = [minutes_in(cells[at], unit) for cells, unit in columns["length"][:1]]
    minutes = next((each for each in (*lengths, slot.minutes, timing.minutes) if each is not None), None)
    notes = [cells[at] for cells, _ in columns["notes"] if cells[at]]
    return Draft(line, timing.title, notes, minutes, timing.start if slot.start is None else slot.start)
