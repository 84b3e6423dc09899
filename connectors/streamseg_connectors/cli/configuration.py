"""What a service is to do, from its flags and its TOML file. Flags overrule the file, and a route both."""

import argparse
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from streamseg import Settings, SettingsError
from streamseg_connectors.cli.service_options import BROKER, SERVICE, with_defaults
from streamseg_connectors.intake.devices import Layout
from streamseg_connectors.mqtt.broker import Broker
from streamseg_connectors.mqtt.link import Route
from streamseg_connectors.mqtt.topics import STREAM, Pattern, Topics, subscriptions
from streamseg_connectors.service.limits import Limits
from streamseg_connectors.service.profile import Profile

_OPTIONS = BROKER | SERVICE
_PROFILE = [*(each.name for part in (Settings, Layout) for each in fields(part)), "idle"]
_LISTS = ("channels", "columns", "without")
_WORDS = ("streams", "language", "time_field")


class Configuration(NamedTuple):
    options: argparse.Namespace
    broker: Broker
    topics: Topics
    routes: list[Route]
    limits: Limits


def broker_of(options: argparse.Namespace) -> Broker:
    files = options.credentials_file, options.ca_file, options.cert_file, options.key_file
    return Broker.at(options.broker, options.mqtt_version, options.keepalive, *files)


def configure(flags: argparse.Namespace) -> Configuration:
    in_file, tables = _read(flags.config) if flags.config else ({}, [])
    options = with_defaults(in_file | vars(flags))
    if not options.state:
        raise SettingsError("give --state DIR, a folder that the service may keep its journal in")
    topics, given = Topics(options.prefix), vars(options)
    usual = Profile().changed({name: given[name] for name in _PROFILE if name in given})
    own = topics.of(STREAM, "in")

    routes = []
    for words in flags.subscribe or ():
        with _at(f"--subscribe {words[0]}"):
            routes.append(_route(_table(words), own, usual))
    for number, table in enumerate(tables, 1):
        with _at(f"{flags.config}: route {number}"):
            routes.append(_route(table, own, usual))
    routes.append(Route(Pattern(own), usual))
    subscriptions([route.pattern for route in routes])
    limits = Limits(**{each.name: given[each.name] for each in fields(Limits)})
    return Configuration(options, broker_of(options), topics, routes, limits)


def _read(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    with _at(str(path)):
        try:
            document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise SettingsError(error.strerror) from None
        except (ValueError, RecursionError) as error:
            raise SettingsError(f'not valid TOML: {error}; put text in quotes, as in idle = "10m"') from None
        values = _checked(document, [*_OPTIONS, *_PROFILE, "route"])
        tables = values.pop("route", [])
        if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
            raise SettingsError("begin each route with a line [[route]]")
        Profile().changed({name: values[name] for name in _PROFILE if name in values})
    # A service is seldom started in the folder where its file was written.
    return {
        name: path.parent / each.expanduser() if isinstance(each, Path) else each
        for name, each in values.items()
    }, tables


def _route(table: Mapping[str, Any], own: str, usual: Profile) -> Route:
    changes = _checked(table, ["subscribe", "streams", *_PROFILE])
    text, streams = changes.pop("subscribe", own), changes.pop("streams", "*")
    if not (isinstance(text, str) and isinstance(streams, str)):
        raise SettingsError("subscribe and streams each take one pattern, in quotes")
    return Route(Pattern(text, streams), usual.changed(changes))


def _table(words: Sequence[str]) -> dict[str, Any]:
    """
    >>> _table(["lab/+", "segment-length=5s", "rate=42.5"])
    {'subscribe': 'lab/+', 'segment-length': '5s', 'rate': 42.5}
    """
    table: dict[str, Any] = {"subscribe": words[0]}
    for word in words[1:]:
        key, equals, text = word.partition("=")
        if not equals:
            raise SettingsError(f"expected KEY=VALUE, not {word!r}; give each pattern its own --subscribe")
        table[key] = text
        if key.replace("-", "_") not in _WORDS:
            with suppress(ValueError):
                table[key] = tomllib.loads(f"value = {text}")["value"]
    return table


def _checked(table: Mapping[str, Any], known: Sequence[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in known:
            near = get_close_matches(name, known, 1)
            advice = (
                "move it above the first [[route]]"
                if name in _OPTIONS
                else f"did you mean {near[0]}?"
                if near
                else f"use {', '.join(known)}"
            )
            raise SettingsError(f"{key} is not known here; {advice}")
        if name in values:
            raise SettingsError(f"{name} is given twice")
        with _at(key):
            values[name] = _value(name, value)
    return values


def _value(name: str, value: Any) -> Any:
    if name in _LISTS and isinstance(value, str):
        return [each.strip() for each in value.split(",")]
    if name not in _OPTIONS:
        return value
    option = _OPTIONS[name]
    if isinstance(value, bool) == bool(option.metavar) or isinstance(value, list | dict):
        raise SettingsError(f"expected {option.metavar or 'true or false'}")
    return option.read(str(value)) if option.metavar else value


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (SettingsError, argparse.ArgumentTypeError) as error:
        raise SettingsError(f"{place}: {error}") from None
