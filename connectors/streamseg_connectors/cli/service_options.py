"""The flags for a broker, a service and a language model. A service's TOML file has the same names."""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from streamseg import SettingsError
from streamseg_connectors.cli import units
from streamseg_connectors.session.limits import GB, IDLE, MB, Limits

if TYPE_CHECKING:
    from streamseg_connectors.llm import ChatClient


class Option(NamedTuple):
    """One with no `metavar` is a switch."""

    read: Callable[[str], Any]
    metavar: str | None
    help_text: str
    default: str | None = None


def _version(text: str) -> str:
    if text not in ("auto", "3.1.1", "5", "5.0"):
        raise argparse.ArgumentTypeError(f"expected 3.1.1 or 5, or auto, not {text!r}")
    return text.removesuffix(".0")


def _keepalive(text: str) -> int:
    if not 1 <= (seconds := units.duration(text)) < 65_536:
        raise argparse.ArgumentTypeError("expected from 1s to 18h")
    return int(seconds)


def _timeout(text: str) -> float:
    if not 0 < (seconds := units.duration(text)) <= 86_400:
        raise argparse.ArgumentTypeError("expected a time above 0, and up to 1d")
    return seconds


_LIMITS = Limits()
BROKER = {
    "broker": Option(str, "URL", "mqtt://HOST:PORT, or mqtts:// for TLS", "mqtt://127.0.0.1:1883"),
    "prefix": Option(str, "TOPIC", "what streamseg's own topics begin with", "streamseg"),
    "mqtt_version": Option(_version, "V", "3.1.1, 5, or auto for 5 where the broker has it", "auto"),
    "keepalive": Option(_keepalive, "TIME", "how soon a dead connection is noticed", "30s"),
    "credentials_file": Option(
        Path, "FILE", "holds USER:PASSWORD; or set STREAMSEG_MQTT_USER and STREAMSEG_MQTT_PASSWORD"
    ),
    "ca_file": Option(Path, "FILE", "trust this authority for TLS, in place of the system's"),
    "cert_file": Option(Path, "FILE", "a client certificate"),
    "key_file": Option(Path, "FILE", "its private key"),
}
SERVICE = {
    "state": Option(Path, "DIR", "the folder for the journal, checkpoints and recordings"),
    "model": Option(
        units.model_path, "FILE", "start streams from this model, unless their route has its own"
    ),
    "embedded_broker": Option(bool, None, "start a broker on 127.0.0.1, for trying things out"),
    "client_id": Option(str, "NAME", "the name of the session at the broker, in place of the folder's own"),
    "idle": Option(
        units.idle_timeout, "TIME", "end a stream after this much silence, or never", f"{IDLE / 60:g}m"
    ),
    "retain": Option(units.duration, "TIME", "erase records, and streams that have ended, after this long"),
    "max_disk": Option(
        units.size, "SIZE", "past this, the oldest recordings are erased", f"{_LIMITS.max_disk // GB}GB"
    ),
    "max_message": Option(units.size, "SIZE", "refuse larger messages", f"{_LIMITS.max_message // MB}MB"),
    "max_backlog": Option(
        units.size,
        "SIZE",
        "refuse a stream's messages while this much of it waits",
        f"{_LIMITS.max_backlog // MB}MB",
    ),
    "max_streams": Option(units.count, "N", "refuse further live streams", str(_LIMITS.max_streams)),
    "metrics": Option(units.address, "[HOST:]PORT", "serve /metrics and /health, on 127.0.0.1 unless told"),
    "web": Option(
        units.web_address,
        "[[HOST:]PORT]",
        f"show the streams on a live page, at 127.0.0.1:{units.WEB_PORT} unless told",
    ),
}
KAFKA = {
    "kafka": Option(str, "HOST:PORT", "a broker of the cluster, or several with commas"),
    "kafka_config": Option(Path, "FILE", "librdkafka's properties, as for TLS and SASL: NAME=VALUE lines"),
    "partitions": Option(units.count, "N", "of topics that have to be made; the most workers", "12"),
    "group": Option(str, "NAME", "the workers' consumer group (default: the prefix)"),
}
LLM = {
    "llm": Option(
        str, "URL", "send each segment's talk to this OpenAI-compatible server; its key is STREAMSEG_LLM_KEY"
    ),
    "llm_model": Option(str, "NAME", "which of its models, if it has several"),
    "llm_timeout": Option(_timeout, "TIME", "the longest wait for one answer", "2m"),
}
OPTIONS = BROKER | SERVICE | KAFKA | LLM


def chosen(*names: str, **help_texts: str) -> dict[str, Option]:
    """The named options, and those in `help_texts` with another help text than a service gives."""
    others = {name: OPTIONS[name]._replace(help_text=help_text) for name, help_text in help_texts.items()}
    return {name: OPTIONS[name] for name in names} | others


def add_options(parser: argparse.ArgumentParser, title: str, options: Mapping[str, Option]) -> None:
    group = parser.add_argument_group(title, argument_default=argparse.SUPPRESS)
    for name, (read, metavar, help_text, default) in options.items():
        flag = "--" + name.replace("_", "-")
        full_help = f"{help_text} (default: {default})" if default else help_text
        if metavar:
            group.add_argument(flag, type=read, metavar=metavar, help=full_help)
        else:
            group.add_argument(flag, action="store_true", help=full_help)


def chat_client(options: argparse.Namespace) -> "ChatClient | None":
    if options.llm is None:
        if options.llm_model:
            raise SettingsError("--llm-model needs --llm URL, the server that has it")
        return None
    from streamseg_connectors.llm import ChatClient

    return ChatClient(options.llm, options.llm_model, timeout=options.llm_timeout)


def with_defaults(given: Mapping[str, Any]) -> argparse.Namespace:
    defaults = {name: each.default and each.read(each.default) for name, each in OPTIONS.items()}
    return argparse.Namespace(**defaults | dict(given))
