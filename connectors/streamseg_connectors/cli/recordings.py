"""What a service has recorded: `streamseg streams`, `export`, `forget` and `run --state`."""

import argparse
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import zstandard

from streamseg import Settings, StateError, StreamsegError
from streamseg_connectors.choosing import settings_with
from streamseg_connectors.cli.configuration import broker_of
from streamseg_connectors.cli.options import chosen_in
from streamseg_connectors.cli.run import Run
from streamseg_connectors.cli.service_options import with_defaults
from streamseg_connectors.intake.devices import Layout
from streamseg_connectors.mqtt.careful_client import CarefulClient
from streamseg_connectors.mqtt.reconnecting import run_client
from streamseg_connectors.mqtt.tasks import run_loop
from streamseg_connectors.mqtt.topics import Topics
from streamseg_connectors.readers import Entry, Recording, UnreadableError
from streamseg_connectors.service.database import RECOVERY_ADVICE, Database
from streamseg_connectors.service.folder import Folder, InUseError
from streamseg_connectors.service.recorded import find_stream, list_streams, messages_of, recorded_model
from streamseg_connectors.service.service import Service
from streamseg_connectors.session.encoding import as_json
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.writers.terminal import printable, tell

# Seconds that `forget` waits for a running service.
TIMEOUT = 30.0


@contextmanager
def folder_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StateError(f"{error.filename or folder}: {error.strerror or error}") from None
    except (sqlite3.Error, zstandard.ZstdError, UnicodeError) as error:
        is_damaged = getattr(error, "sqlite_errorname", None) in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
        raise StateError(f"{folder}: {error}" + f". {RECOVERY_ADVICE}" * is_damaged) from None


def show_streams(folder: Path, as_lines: bool) -> None:
    with folder_errors(folder):
        streams = list_streams(folder)
    if as_lines:
        for each in streams:
            times = {
                name: datetime.fromtimestamp(getattr(each, name), UTC).isoformat(timespec="seconds")
                for name in ("first_time", "last_time")
            }
            print(as_json(each._asdict() | times))
        return
    width = max((len(printable(each.stream)) for each in streams), default=0)
    for each in streams:
        first, last = (
            f"{datetime.fromtimestamp(stamp):%Y-%m-%d %H:%M}" for stamp in (each.first_time, each.last_time)
        )
        newer = f" and {each.messages:,} newer messages" if each.messages else ""
        print(
            f"{printable(each.stream):<{width}}  {'live ' if each.live else 'ended'}  {first} to {last}  "
            f"{each.events:,} events, {each.records:,} records{newer}"
        )
    if not streams:
        tell(f"{folder} holds no streams")


def export(folder: Path, name: str) -> None:
    """Settings stay out of the output, where they would overrule the flags of whoever runs it."""
    reported, defaults = None, json.loads(as_json(vars(Settings()) | {"model": None}))
    with folder_errors(folder):
        for message in _without_repeated_agendas(messages_of(folder, name)):
            if message.get("control") != "settings":
                print(as_json(message))
            elif message != reported:
                reported = message
                if others := {key: each for key, each in message.items() if defaults.get(key, each) != each}:
                    tell(f"{name} was segmented with {as_json(others)}")


def _without_repeated_agendas(messages: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Drop the copies of a meeting's agenda that head each archive chunk."""
    agenda = None
    for message in messages:
        if message != agenda:
            yield message
        if (control := message.get("control")) in ("agenda", "end"):
            agenda = message if control == "agenda" else None


def run_again(run: Run, folder: Path, name: str, flags: argparse.Namespace) -> bool:
    """With the settings, models and agendas that the service used, but for those that `flags` give."""
    chosen, model_of = chosen_in(flags), lru_cache(maxsize=1)(partial(recorded_model, folder))

    def configure(used: dict[str, Any]) -> None:
        digest = used.pop("model", None)
        try:
            model = run.model if "model" in flags or not digest else model_of(digest)
            run.intake.configure(settings_with(model, chosen, Settings().changed(used)), Layout(), model)
        except StreamsegError as error:
            advice = "; or give --model none" if digest and "model" not in flags else ""
            raise UnreadableError(f"{error}{advice}") from None

    def entries() -> Iterator[Entry]:
        for message in messages_of(folder, name):
            if message.get("control") == "settings":
                configure({key: value for key, value in message.items() if key != "control"})
            elif not (run.given and message.get("control") == "agenda"):
                yield Entry(0, message)

    with folder_errors(folder):
        return run.process(Recording(name, None), entries())


def forget(folder: Path, name: str, flags: argparse.Namespace) -> None:
    options = with_defaults(vars(flags))
    broker, topics = broker_of(options), Topics(options.prefix)
    with folder_errors(folder), closing(Database(folder)) as database:
        find_stream(folder, database, name)
        database.write("INSERT OR IGNORE INTO to_forget VALUES (?)", name)
        database.commit()
        is_served = _await_forget(folder, database, name)

    async def clear(client: CarefulClient) -> None:
        if refusal := await client.enqueue(topics.of(name, "state"), b"", retain=True):
            raise StreamsegError(f"the broker refuses to clear the state: {refusal.cause}")

    if "broker" in flags:
        run_loop(run_client(broker, clear, tell))
    later = "; the broker keeps its retained state until the service next connects"
    tell(f"forgot {name}{'' if is_served or 'broker' in flags else later}")


def _await_forget(folder: Path, database: Database, name: str) -> bool:
    """Wait for the service to do it, or do it here if none runs. Says whether one does."""
    deadline = time.monotonic() + TIMEOUT
    while database.row("SELECT 1 FROM to_forget WHERE name = ?", name):
        with suppress(InUseError), Folder(folder) as held:
            held.stop_retrying.set()
            Service(held, Limits()).eraser.forget_requested()
            return False
        if time.monotonic() > deadline:
            raise StateError(f"the service has not forgotten {name} yet; the request stands, so see its log")
        time.sleep(0.05)
    return True
