"""Sets up `run`, `chapters` and `demo` from their flags: settings, model, agenda, trace, page and outputs."""

import argparse
import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import TYPE_CHECKING

from streamseg import SettingsError
from streamseg.interface import language_for
from streamseg_connectors.cli.given_agenda import GivenAgenda
from streamseg_connectors.cli.model_saver import ModelSaver
from streamseg_connectors.cli.options import hints_from, model_from, settings_from, wants_json
from streamseg_connectors.cli.pace import wait_until
from streamseg_connectors.cli.run import Run
from streamseg_connectors.cli.service_options import chat_client, with_defaults
from streamseg_connectors.cli.warm_up import notice_of_compiling
from streamseg_connectors.readers import find_recordings
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.rigs.sources import source_at
from streamseg_connectors.writers.model_file import check_target
from streamseg_connectors.writers.outputs import Outputs
from streamseg_connectors.writers.terminal import tell
from streamseg_connectors.writers.trace import open_trace

# The page, the exports and the model's client are imported only by a run that has them.
if TYPE_CHECKING:
    from streamseg_connectors.exports.exporter import Exporter
    from streamseg_connectors.llm import ChatClient

# Seconds. A browser asks at least once a second, in a hidden tab too.
_LAST_POLL = 3.0


def run_command(options: argparse.Namespace, stop: Stop, new_run: Callable[..., Run] = Run) -> bool:
    client, outputs = chat_client(with_defaults(vars(options))), Outputs()
    learned = _place_to_save(options, outputs) if options.save_model else None
    exporter = _exporter(options, outputs) if options.export or options.out is not None else None
    with (
        running(options, stop, outputs if learned or exporter else None, learned, new_run) as run,
        on_the_page(run, options.web),
        _publishing_markers(run, options.paths[0]),
    ):
        if exporter:
            run.observers, run.source_lines = [*run.observers, exporter], exporter.source_lines
            run.is_quiet, exporter.after_summaries = options.out is None, run.after_summaries
        with _summarising(run, client, keeps_all=bool(exporter) or options.command == "chapters"):
            if options.state:
                from streamseg_connectors.cli.recordings import run_again

                run.is_from_service = True
                outcomes = [run_again(run, options.state, name, options) for name in options.paths]
            else:
                outcomes = [run.read_all(options.paths)]
        if exporter:
            exporter.close()
        if learned:
            learned.save(is_whole=all(outcomes))
    return all(outcomes) and (not exporter or exporter.is_good)


@contextmanager
def on_the_page(run: Run, address: tuple[str, int] | None) -> Iterator[None]:
    """Serve the page until Ctrl-C. If that cuts the input short, wait for a browser to fetch the end."""
    if not address:
        yield
        return
    from streamseg_connectors.web.dashboard import Dashboard
    from streamseg_connectors.web.server import serve_page

    run.observers = [dashboard := Dashboard()]
    with serve_page(dashboard, address) as url:
        tell(f"the page is at {url}")
        yield
        if dashboard.views and not run.stop.requested:
            tell("the input has ended; the page stays until Ctrl-C")
            wait_until(math.inf, run.stop)
        elif dashboard.views and dashboard.is_viewed:
            (second_stop := Stop()).listen()
            wait_until(time.monotonic() + _LAST_POLL, second_stop)


@contextmanager
def running(
    options: argparse.Namespace,
    stop: Stop,
    outputs: Outputs | None = None,
    learned: ModelSaver | None = None,
    new_run: Callable[..., Run] = Run,
) -> Iterator[Run]:
    """`outputs` are for files other than the trace."""
    has_files, outputs = bool(outputs or options.trace), outputs or Outputs()
    model = model_from(options)
    settings = settings_from(options, model=model)
    language_for(settings.language)  # A bad flag is bad usage, whatever the paths hold.
    topics = settings.topics if settings.uses("topics") else 0
    as_json, given = (
        wants_json(options),
        options.agenda and GivenAgenda(options.agenda, hints_from(options).encoding),
    )
    with (
        notice_of_compiling(),
        open_trace(options.trace, topics, outputs) if options.trace else nullcontext() as trace,
    ):
        yield new_run(
            settings,
            stop,
            options.skip_bad,
            options.follow,
            options.speed,
            as_json,
            trace,
            model,
            learned,
            hints=hints_from(options),
            given=given,
            inputs=outputs.inputs if has_files else None,
        )


@contextmanager
def _publishing_markers(run: Run, argument: str) -> Iterator[None]:
    source = source_at(argument)
    if not source or source.scheme != "lsl" or source.options.get("markers", "").lower() == "none":
        yield
        return
    with closing(source.load("lsl_markers").Markers(source)) as markers:
        run.observers = [markers, *run.observers]
        yield


@contextmanager
def _summarising(run: Run, client: "ChatClient | None", keeps_all: bool) -> Iterator[None]:
    if not client:
        yield
        return
    from streamseg_connectors.cli.summarising import Summarising
    from streamseg_connectors.llm.summary_queue import REMEMBERED

    run.summarising = Summarising(client, run.show_summary, run.stop, None if keeps_all else REMEMBERED)
    with closing(run.summarising):
        yield
        run.summarising.finish()


def _exporter(options: argparse.Namespace, outputs: Outputs) -> "Exporter":
    from streamseg_connectors.exports.destination import Destination
    from streamseg_connectors.exports.exporter import Exporter

    if options.out == "":
        raise SettingsError("--out needs the name of a file or a folder")
    found = [] if options.state else find_recordings(options.paths, options.join, live=True).recordings
    inputs = [each.paths for each in found] or [[] for _ in options.paths]
    destination = Destination(options.export, options.out, inputs, outputs)
    if destination.file and destination.file.resolve() in (
        each and each.resolve() for each in (options.trace, options.save_model)
    ):
        raise SettingsError("give --out a file of its own")
    return Exporter(destination)


def _place_to_save(options: argparse.Namespace, outputs: Outputs) -> ModelSaver:
    path = options.save_model
    recordings = (
        options.paths if options.state else find_recordings(options.paths, options.join, live=True).recordings
    )
    if (len(options.paths) > 1 and not options.join) or len(recordings) > 1:
        raise SettingsError("--save-model takes one recording; `streamseg fit` makes a model of several")
    check_target(path, outputs)
    if options.trace and options.trace.resolve() == path.resolve():
        raise SettingsError("give --trace and --save-model a file each")
    return ModelSaver(path, outputs)
