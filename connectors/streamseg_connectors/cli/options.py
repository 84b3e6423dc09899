"""The flags that stand for settings. A flag that is not given leaves its setting alone."""

import argparse
import shlex
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamseg import Settings, SettingsError, StreamsegError
from streamseg.settings import KINDS, SOURCES
from streamseg_connectors.choosing import settings_with

if TYPE_CHECKING:
    from streamseg import Model
    from streamseg_connectors.readers import Hints

_DEFAULTS = Settings()


def add_settings(
    parser: argparse.ArgumentParser,
    from_file: bool = True,
    has_levels: bool = True,
    only: Collection[str] = (),
    first: bool = False,
) -> None:
    """Without `has_levels` that flag is only left out of the help, so that the command can say why.

    The everyday ones may go `first`, among the parser's own flags.
    """

    def adding_to(title: str | None) -> Callable[..., object]:
        group = parser.add_argument_group(title) if title else parser
        return lambda flag, **how: (
            (not only or flag in only) and group.add_argument(flag, default=argparse.SUPPRESS, **how)
        )

    usual, motion, model = map(adding_to, ("settings", "motion", "the sampler, which seldom needs a change"))
    everyday = adding_to(None) if first else usual
    everyday(
        "--segment-length",
        metavar="L",
        help="a rough typical length, such as 7m, 5s or 800w (default: auto, which finds it)",
    )
    levels = "1 to 4; with 2, chapters have parts and exercises have movements (default: 1)"
    everyday("--levels", type=int, metavar="N", help=levels if has_levels else argparse.SUPPRESS)
    usual(
        "--max-delay",
        metavar="D",
        help="alert within this long, even if less sure: 150w, or 30s if L is a time too "
        "(default: once sure enough)",
    )
    if from_file:
        meaning = "a TOML file of settings, as `tune` writes it; flags overrule it"
        usual("--settings", type=Path, metavar="FILE", help=meaning)
    usual("--kind", type=str.lower, choices=KINDS, help="overrule what the input seems to be")
    motion(
        "--channels",
        type=lambda names: [name.strip() for name in names.split(",") if name.strip()] or [""],
        action="extend",
        metavar="NAMES",
        help="use only these, as in 'thumb*,wrist'; ! or ^ leaves out, as in '!*_temp'",
    )
    motion("--rate", type=_hertz, metavar="HZ", help="frames a second, for frames with no times")
    motion("--absolute", action="store_true", help="let a body's place and heading count")
    for add, name, metavar, meaning in (
        (everyday, "sensitivity", "X", "0.01 to 100; higher gives more boundaries, sooner and less sure"),
        (usual, "language", "CODE", "such as de, zh or de+en; auto tells it from the text"),
        (model, "seed", "N", "the same input, settings and seed give the same events"),
        (model, "topics", "N", "how many topics to learn"),
        (model, "codes", "N", "the size of motion's codebook"),
        (model, "particles", "N", "the cap on particles"),
        (model, "window", "X", "rejuvenate the last X segment lengths"),
        (model, "period", "X", "rejuvenate every X segment lengths"),
        (model, "sweeps", "N", "Gibbs sweeps each time; 0 switches rejuvenation off"),
    ):
        default = getattr(_DEFAULTS, name)
        flag = "--" + name.replace("_", "-")
        add(flag, type=type(default), metavar=metavar, help=f"{meaning} (default: {default})")
    model(
        "--without",
        type=lambda names: names.lower().replace(",", " ").split(),
        action="extend",
        metavar="SOURCES",
        help=f"evidence to switch off, from {', '.join(SOURCES)}",
    )
    model("--plain", action="store_true", help="the switching-topic model just as published")


def _hertz(spelled: str) -> float:
    try:
        return float(spelled.lower().removesuffix("hz"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number such as 120 or 42.5, not {spelled!r}") from None


def chosen_in(*options: argparse.Namespace) -> dict[str, Any]:
    """The settings that flags give. Later flags overrule earlier ones."""
    given: dict[str, Any] = {name: value for each in options for name, value in vars(each).items()}
    return {name: given[name] for name in vars(_DEFAULTS) if name in given}


def settings_from(*options: argparse.Namespace, model: "Model | None" = None) -> Settings:
    return settings_with(model, chosen_in(*options))


def model_from(options: argparse.Namespace) -> "Model | None":
    from streamseg_connectors.readers.model_file import read_model

    return read_model(path) if (path := getattr(options, "model", None)) else None


def add_hints(parser: argparse.ArgumentParser, one_by_one: bool = True, can_be_stored: bool = False) -> None:
    """Labelled folders are not read `one_by_one`: no record may be skipped, and no file joined."""
    files = parser.add_argument_group("reading")
    files.add_argument(
        "--encoding",
        type=_encoding,
        metavar="NAME",
        help="of text that is not UTF-8, such as cp1252 or utf-16",
    )
    files.add_argument("--select", metavar="NAME", help="which of a lab file's arrays or streams to read")
    if can_be_stored:
        meaning = "each PATH is the name of a stream that a service recorded here"
        files.add_argument("--state", type=Path, metavar="DIR", help=meaning)
    if one_by_one:
        files.add_argument("--skip-bad", action="store_true", help="count malformed records and go on")
        meaning = (
            "the files named, or those of each folder or zip, are sensors of one take; join them by time"
        )
        files.add_argument("--join", action="store_true", help=meaning)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f"unknown encoding {name!r}; try cp1252 or utf-16") from None
    return name


def hints_from(options: argparse.Namespace) -> "Hints":
    from streamseg_connectors.readers import Hints

    given = vars(options)
    if given.get("join") and (given.get("follow") or given.get("state")):
        raise SettingsError("--join is for finished files; live sensors are joined by a route of `serve`")
    return Hints(given.get("encoding"), given.get("select"), given.get("join", False))


def wants_json(options: argparse.Namespace) -> bool:
    return bool(options.json or not sys.stdout.isatty())


def folder_options(folder: Path) -> argparse.Namespace:
    """The flags in a labelled folder's `options.txt`, if it has one."""
    path = folder / "options.txt"
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_settings(parser, from_file=False)
    try:
        words = shlex.split(path.read_text(encoding="utf-8-sig"), comments=True) if path.exists() else []
        options, unknown = parser.parse_known_args(words)
        if unknown:
            raise ValueError(f"{unknown[0]} is not a setting; write flags such as --segment-length 7m")
        settings_from(options)
    except (OSError, ValueError, argparse.ArgumentError) as error:
        raise StreamsegError(f"{path}: {error}") from None
    return options
