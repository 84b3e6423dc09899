"""An agenda in rows: a Markdown table, or cells from a spreadsheet."""

import csv
import re
from collections.abc import Callable
from typing import NamedTuple

from streamseg.agenda.parsing.lines import Draft, Line, LineError, narrow
from streamseg.agenda.parsing.markers import BULLET, mark
from streamseg.agenda.parsing.timing import LONGEST_GUESS, minutes_in, timing_of
from streamseg.errors import SettingsError

_MOST_COLUMNS = 40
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
_UNITS = [
    (re.compile(r"\b(?:h|hrs?|hours?)\b", re.I), 60),
    (re.compile(r"\b(?:s|secs?|seconds)\b", re.I), 1 / 60),
]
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
    for at, (line, names) in enumerate(rows[:-1]):
        titles = [column for each in _TITLES for column, name in enumerate(names) if each.fullmatch(name)]
        if not titles or line.style == BULLET or not _is_row(line, names):
            continue
        body = _body(rows[at + 1 :], names, separator)
        if title := [column for column in titles if _holds(_column(body, column), _is_words)]:
            last = body[-1].line.number
            return Table(
                names, body, title[0], {each for each in lines if line.number <= each.number <= last}
            )
    return None


def _is_row(line: Line, cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 or line.text.startswith("|")


def _body(rows: list[_Row], names: list[str], separator: str) -> list[_Row]:
    """Down to the last line that has cells. A quoted cell may go on over several lines."""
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
    """Only where nearly every line is a row, since a title may well hold a comma."""
    body = [row for row in rows if len(row.cells) > 1]
    if len(body) < 2 or any(row.line.bullet for row in body) or body[0].line.indent < body[1].line.indent:
        return None
    first, last = body[0].line.number, body[-1].line.number
    spanned = {line for line in lines if first <= line.number <= last}
    if separator == "\t":
        body = [
            row
            for row in rows
            if row.line in spanned or (row.line.number > last and not row.line.after_blank)
        ]
        if 2 * sum(sum(map(_is_more_than_counter, row.cells)) > 1 for row in body) <= len(body):
            return None
    elif any(len(row.cells) != len(body[0].cells) for row in rows if row.line.number >= first):
        return None
    columns = [_column(body, at) for at in range(max(len(row.cells) for row in body))]
    if separator in ";," and (
        any(row.line.style not in ("", "1", "clock") for row in body)
        or not any(_holds(column, _is_figure) for column in columns)
    ):
        return None
    if (title := next((at for at, column in enumerate(columns) if _holds(column, _is_words)), None)) is None:
        return None
    # A header in a language that is not known here has words where the rows have figures.
    has_header = any(_is_words(column[0]) and all(map(_is_figure, column[1:])) for column in columns)
    is_ruled = any(line.number == first + 1 and _DELIMITER_ROW.fullmatch(line.typed) for line in lines)
    return Table([], body[has_header or is_ruled :], title, spanned | {row.line for row in body})


def _column(rows: list[_Row], at: int) -> list[str]:
    return [row.cells[at] if at < len(row.cells) else "" for row in rows]


def _holds(column: list[str], is_such: Callable[[str], object]) -> bool:
    filled = [cell for cell in column if cell.strip("-–—")]
    return 2 * sum(bool(is_such(cell)) for cell in filled) > len(filled)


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
    columns = _Columns(table)
    titles = [Line(row.line.number, cell, cell) for row, cell in zip(table.rows, columns.titles, strict=True)]
    mark(titles)
    drafts: list[Draft] = []
    others = []
    for at, (row, title) in enumerate(zip(table.rows, titles, strict=True)):
        try:
            draft = columns.draft(at, row.line, title.text)
        except SettingsError as error:
            raise LineError(row.line.number, str(error)) from None
        if (
            _TOTAL.fullmatch(draft.title)
            or row.line.is_struck
            or not (draft.title or (drafts and draft.notes))
        ):
            others.append(row.line)
        elif drafts and (not draft.title or columns.is_part(at)):
            drafts[-1].notes += filter(None, [draft.title, *draft.notes])
        else:
            drafts.append(draft)
    return drafts, others


class _Columns:
    """What each column holds, by its name if there is one and otherwise by its cells."""

    def __init__(self, table: Table) -> None:
        width = len(table.names) or max(len(row.cells) for row in table.rows)
        self.titles = _column(table.rows, table.title)
        self._notes: list[list[str]] = []
        self._clocks: list[list[str]] = []
        self._lengths: list[tuple[list[str], float]] = []
        self._counters = [""] * len(table.rows)
        for at in range(width):
            if at != table.title and any(column := _column(table.rows, at)):
                self._sort(column, table.names[at].replace("_", " ") if table.names else "", at < table.title)
        self._wholes = {each.rstrip(".)").removesuffix(".0") for each in self._counters}
        if len(self._lengths) > 1 and not table.names:
            raise LineError(
                table.rows[0].line.number,
                'several columns could be minutes; add a header, such as "Topic,Minutes"',
            )

    def _sort(self, column: list[str], name: str, is_before_title: bool) -> None:
        is_counter = _holds(column, _COUNTER.fullmatch) and next(filter(None, column)).strip("(#.)0") in (
            "",
            "1",
            "I",
            "a",
        )
        if _LENGTH.search(name):
            self._lengths.insert(0, (column, next((unit for each, unit in _UNITS if each.search(name)), 1)))
        elif is_counter and is_before_title and not _TIME.search(name):
            self._counters = column
        elif _holds(column, _is_clock) and (is_before_title or _TIME.search(name) or ":" in "".join(column)):
            self._clocks.append(column)
        elif _holds(column, _is_figure) and (not name or _TIME.search(name)):
            self._lengths.append((column, 1))
        elif _NOTES.search(name) or (not name and _holds(column, _is_words)):
            self._notes.append(column)

    def is_part(self, at: int) -> bool:
        """As 2.1 is of 2."""
        found = _COUNTER.fullmatch(self._counters[at])
        if not found:
            return False
        is_lettered = found[3] and self._counters[0][:1].isdecimal()
        return bool(is_lettered or (found[2] and found[2].strip(".0") and found[1] in self._wholes))

    def draft(self, at: int, line: Line, title: str) -> Draft:
        timing = timing_of(title)
        slot = timing_of("-".join(filter(None, (column[at] for column in self._clocks[:2]))), True)
        lengths = [minutes_in(column[at], unit) for column, unit in self._lengths[:1]]
        minutes = next((each for each in (*lengths, slot.minutes, timing.minutes) if each is not None), None)
        notes = [column[at] for column in self._notes if column[at]]
        return Draft(line, timing.title, notes, minutes, timing.start if slot.start is None else slot.start)
