"""Parquet, through Arrow: a table whose columns may be lists and structs, as LeRobot's are."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from streamseg.column_roles import Role, column_roles
from streamseg_connectors.intake.detection.transcript_headers import parse_header
from streamseg_connectors.intake.tables.cells import is_speech
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.motion import choice
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.choice import Candidate
from streamseg_connectors.readers.motion.decoded import Row, check_size, opened, read_recordings

FORMAT = "a Parquet file"
BATCH_ROWS = 512

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    with opened(stream, FORMAT) as file:
        # On this thread alone, since Arrow's own would outlive an error and call back into Python.
        source = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        fields = [field.name for field in source.schema_arrow if _is_readable(field.type)]
        lists = {field.name for field in source.schema_arrow if pa.types.is_nested(field.type)}
        fields, remark = _chosen(fields, lists, select)
        _check_sizes(source, fields)
        batches = source.iter_batches(BATCH_ROWS, columns=fields, use_threads=False)
        if (first := next(batches, None)) is None:
            return
        lengths: dict[str, int] = {}
        columns = dict(_columns(first, lengths))
        _check_not_speech(columns)
        if not columns:
            raise UnreadableError(
                "found no column of numbers; save the motion with a column for each channel"
            )
        rows = chain.from_iterable(_rows(batch, lengths) for batch in chain([first], batches))
        yield from read_recordings(FORMAT, list(columns), [rows], remark)


def _is_readable(type: pa.DataType, in_list: bool = False) -> bool:
    """Images, as bytes or as lists of them, are not."""
    if isinstance(type, pa.BaseExtensionType):
        return _is_readable(type.storage_type, in_list)
    if isinstance(type, _LISTS):
        return _is_readable(type.value_type, True)
    if pa.types.is_struct(type):
        return any(_is_readable(field.type, True) for field in type)
    if pa.types.is_floating(type) or pa.types.is_integer(type) or pa.types.is_decimal(type):
        return not in_list or type != pa.uint8()
    return not in_list and (_is_text(type) or pa.types.is_timestamp(type) or pa.types.is_duration(type))


def _is_text(type: pa.DataType) -> bool:
    return bool(pa.types.is_dictionary(type) or type in (pa.string(), pa.large_string(), pa.string_view()))


def _chosen(fields: list[str], lists: set[str], select: str | None) -> tuple[list[str], str]:
    """All columns are read, as of any table, unless some are selected. Clocks and labels always are."""
    roles = dict(zip(fields, column_roles(fields), strict=True))
    candidates = [Candidate(name, 1, 1) for name in fields if roles[name] is Role.MOTION or name in lists]
    if not select:
        return fields, "; --select NAME reads one column alone" * (len(lists.intersection(fields)) > 1)
    used = list(chain(*choice.named(candidates, select)))
    unused = {each.name for each in candidates if each not in used}
    return [name for name in fields if name not in unused], choice.remark(used, candidates)


def _check_sizes(source: pq.ParquetFile, fields: list[str]) -> None:
    """A batch is unpacked whole, and a few bytes can stand for a list of any length."""
    starts = tuple(f"{field}." for field in fields)
    used = [index for index, column in enumerate(source.schema) if f"{column.path}.".startswith(starts)]
    check_width(len(used), 0)
    # Arrow ends the process if it is asked about a damaged column, where a scan of it raises an error.
    if used:
        source.reader.scan_contents(used)
    for group in map(source.metadata.row_group, range(source.num_row_groups)):
        for column in map(group.column, used):
            check_width(column.num_values // max(group.num_rows, 1), 0)
            check_size("a column of a row group", column.total_uncompressed_size)


def _check_not_speech(columns: dict[str, NDArray[Any]]) -> None:
    header = parse_header("\t".join(columns))
    if "text" in header.columns:
        texts = columns.get(header.names[header.columns["text"]], ())
        if header.is_sure or 2 * sum(is_speech(str(each)) for each in texts) > len(texts):
            raise UnreadableError("this is a transcript, and Parquet is read for motion only; save it as CSV")


def _rows(batch: pa.RecordBatch, lengths: dict[str, int]) -> list[Row]:
    columns = dict(_columns(batch, lengths)).values()
    return list(zip(*(each.tolist() for each in columns), strict=True))


def _columns(batch: pa.RecordBatch, lengths: dict[str, int]) -> Iterator[tuple[str, NDArray[Any]]]:
    """`lengths` are those of the lists, by name. The first batch sets them."""
    for name, array in zip(batch.schema.names, batch.columns, strict=True):
        # pandas saves an index with no name under this one.
        is_index = name.startswith("__index_level_")
        if not is_index or not pa.types.is_integer(array.type):
            for count, column in enumerate(_flattened("time" if is_index else name, array, lengths)):
                check_width(count, 0)
                yield column


def _flattened(name: str, array: pa.Array, lengths: dict[str, int]) -> Iterator[tuple[str, NDArray[Any]]]:
    type = array.type
    if isinstance(type, pa.BaseExtensionType):
        yield from _flattened(name, array.storage, lengths)
    elif pa.types.is_struct(type):
        for field, part in zip(type, array.flatten(), strict=True):
            if _is_readable(field.type, True):
                yield from _flattened(f"{name}_{field.name}", part, lengths)
    elif isinstance(type, _LISTS):
        sizes = pc.list_value_length(array).fill_null(0).to_numpy()
        length = lengths.setdefault(name, int(sizes.max(initial=0)))
        check_width(length, 0)
        if len(odd := sizes[(sizes != 0) & (sizes != length)]):
            raise UnreadableError(
                f"{name!r} has lists of {length:,} and of {odd[0]:,} values; "
                "give them one length, or give --select another column"
            )
        values, starts = array.flatten(), np.cumsum(sizes) - sizes
        for index in range(length):
            part = values.take(pa.array(starts + index, mask=sizes == 0))
            yield from _flattened(f"{name}_{index + 1}" if length > 1 else name, part, lengths)
    elif _is_text(type):
        yield name, np.array(["" if each is None else each for each in array.to_pylist()], object)
    else:
        if pa.types.is_temporal(type):
            name, array = (
                f"{name} time ({type.unit})".removeprefix("time " * (name == "time")),
                array.cast("int64"),
            )
        yield name, array.cast("float64", safe=False).fill_null(math.nan).to_numpy()
