"""A service's configuration. Flags override the TOML file, and a route overrides both."""

import argparse
import os
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from streamseg import SettingsError
from streamseg_connectors.choosing import settings_with
from streamseg_connectors.cli.service_options import OPTIONS, with_defaults
from streamseg_connectors.cli.toml_file import SETTINGS, at, checked, read_toml
from streamseg_connectors.intake.devices import Layout
from streamseg_connectors.mqtt.broker import Broker
from streamseg_connectors.mqtt.routes import Route
from streamseg_connectors.mqtt.topics import STREAM, Pattern, Topics, subscriptions
from streamseg_connectors.readers.model_file import read_model
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.web.server import token_for
from streamseg_connectors.writers.terminal import tell

_PROFILE = [*SETTINGS, *(each.name for each in fields(Layout)), "idle"]
_WORDS = ("streams", "language", "time_field", "model")


class Configuration(NamedTuple):
    options: argparse.Namespace
    topics: Topics
    routes: list[Route]
    limits: Limits

    @property
    def broker(self) -> Broker:
        """Its files are read only now, since a worker that shares the TOML file need not have them."""
        return broker_of(self.options)


def broker_of(options: argparse.Namespace) -> Broker:
    files = options.credentials_file, options.ca_file, options.cert_file, options.key_file
    return Broker.at(options.broker, options.mqtt_version, options.keepalive, *files)


def configure(flags: argparse.Namespace) -> Configuration:
    in_file, tables = _read(flags.config) if flags.config else ({}, [])
    options = with_defaults(in_file | vars(flags))
    if flags.command == "serve" and not options.state:
        raise SettingsError("give --state DIR, a folder that the service may keep its journal in")
    if flags.command == "serve" and options.web:
        token_for(options.web)
    if flags.command != "serve" and options.llm:
        tell(f"{flags.config}: llm is for `serve` alone, so {flags.command} asks no language model")
    topics, given = Topics(options.prefix), vars(options)
    defaults = {name: given[name] for name in [*_PROFILE, "model"] if name in given}
    own = topics.of(STREAM, "in")
    last = Route(Pattern(own), _profile(defaults))

    routes = []
    for words in flags.subscribe or ():
        with at(f"--subscribe {words[0]}"):
            routes.append(_route(_table(words), own, defaults, Path()))
    for number, table in enumerate(tables, 1):
        with at(f"{flags.config}: route {number}"):
            routes.append(_route(table, own, defaults, flags.config.parent))
    routes.append(last)
    subscriptions([route.pattern for route in routes])
    limits = Limits(**{each.name: given[each.name] for each in fields(Limits)})
    return Configuration(options, topics, routes, limits)


def _read(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    with at(str(path)):
        values = checked(read_toml(path), [*OPTIONS, *_PROFILE, "route"])
        tables = values.pop("route", [])
        if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
            raise SettingsError("begin each route with a line [[route]]")
        Profile().changed({name: values[name] for name in _PROFILE if name in values})
    return _starting_from(path.parent, values), tables


def _starting_from(folder: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    """Resolve paths against the file's folder, since a service is seldom started there."""
    return {
        name: folder / os.path.expanduser(each) if isinstance(each, Path) else each  # noqa: PTH111 (Path's raises)
        for name, each in values.items()
    }


def _route(table: Mapping[str, Any], own: str, defaults: Mapping[str, Any], folder: Path) -> Route:
    changes = _starting_from(folder, checked(table, ["subscribe", "streams", *_PROFILE, "model"]))
    text, streams = changes.pop("subscribe", own), changes.pop("streams", "*")
    if not (isinstance(text, str) and isinstance(streams, str)):
        raise SettingsError("subscribe and streams each take one pattern, in quotes")
    pattern, choices = Pattern(text, streams), {**defaults, **changes}
    try:
        return Route(pattern, _profile(choices))
    except SettingsError as error:
        if "model" in changes or not defaults["model"]:
            raise
        _profile(choices | {"model": None})  # Raises unless the service's model is what stands in the way.
        raise SettingsError(f"{error}; give the route its own model, or model=none") from None


def _profile(choices: Mapping[str, Any]) -> Profile:
    model = read_model(choices["model"]) if choices["model"] else None
    settings = settings_with(model, {name: choices[name] for name in SETTINGS if name in choices})
    others = {name: value for name, value in choices.items() if name not in [*SETTINGS, "model"]}
    return Profile(settings=settings, model=model).changed(others)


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
