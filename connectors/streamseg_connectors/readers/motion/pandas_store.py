"""A DataFrame that pandas saved in HDF5, as DeepLabCut does.

pandas unpickles as it reads these, and so would run any code in them. Here the columns' names are picked out
of the pickle's listing.
"""

import pickletools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from streamseg.column_roles import channel_name
from streamseg_connectors.readers.motion.array_layout import Array, table, text
from streamseg_connectors.readers.motion.cells import check_width

Stored = Callable[[Any, Any], Any]


def frame(
    attributes: Mapping[str, Any], members: Callable[[], dict[str, Any]], stored: Stored
) -> Array | None:
    """The table of a group with these attributes, if it is one. `stored` reads a part of a dataset."""
    kind = text(attributes.get("pandas_type"))
    if kind == "frame":
        return _fixed(members(), stored)
    return _appendable(members()["table"], stored) if kind == "frame_table" else None


def _fixed(members: dict[str, Any], stored: Stored) -> Array:
    fields, datasets = {}, {}
    if "axis1" in members and (name := _index_name(members["axis1"].attrs, "kind", "name")):
        fields["index"], datasets["index"] = [name], members["axis1"]
    for key, dataset in members.items():
        if key.endswith("_values") and dataset.dtype.kind in "fiu" and dataset.ndim == 2:
            check_width(dataset.shape[1], 0)
            items = key.replace("_values", "_items")
            levels = [
                stored(members[level], ())[stored(members[level.replace("_level", "_label")], ())]
                for level in sorted(members)
                if level.startswith(f"{items}_level")
            ]
            labels = zip(*levels or [stored(members[items], ())], strict=True)
            fields[key], datasets[key] = [channel_name(list(map(text, each))) for each in labels], dataset
    frames = min(map(len, datasets.values()), default=0)
    return table(frames, fields, lambda rows: {key: stored(each, rows) for key, each in datasets.items()})


def _appendable(dataset: Any, stored: Stored) -> Array:
    fields = {}
    for field in dataset.dtype.names:
        if field == "index":
            if name := _index_name(dataset.attrs, "index_kind", "index_name"):
                fields[field] = [name]
        elif dataset.dtype[field].base.kind in "fiuS":
            fields[field] = [channel_name(each) for each in _labels(dataset.attrs[f"{field}_kind"])]
    return table(len(dataset), fields, lambda rows: stored(dataset, rows))


def _index_name(attributes: Mapping[str, Any], kind_key: str, name_key: str) -> str:
    """An index that may be a clock is a column. Row numbers are not."""
    kind, name = text(attributes.get(kind_key)), text(attributes.get(name_key, "N."))
    if kind.startswith(("datetime64", "timedelta64")):
        return f"time ({kind.partition('[')[2].rstrip(']') or 'ns'})"
    if kind in ("float", "integer") and name != "N.":
        return name
    return "time" if kind == "float" else ""


def _labels(pickled: np.bytes_) -> list[list[str]]:
    """The parts of each label in a pickled list of strings, numbers or tuples of them. Nothing is run."""
    labels: list[list[str]] = []
    parts: list[str] = []
    memo: dict[object, list[str]] = {}
    for opcode, argument, _ in pickletools.genops(bytes(pickled)):
        if opcode.name in ("UNICODE", "STRING", "INT", "LONG", "FLOAT"):
            parts.append(str(argument))
        elif opcode.name == "PUT":
            memo[argument] = parts[-1:]
        elif opcode.name == "GET":
            parts += memo[argument]
        elif opcode.name == "APPEND":
            labels.append(parts)
            parts = []
    return labels
