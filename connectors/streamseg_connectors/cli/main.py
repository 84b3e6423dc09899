"""Hands over to a subcommand, whose code is loaded only then, and turns its outcome into an exit code."""

import argparse
import atexit
import gc
import io
import math
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from streamseg import SettingsError, StreamsegError
from streamseg.settings import check_range
from streamseg_connectors.cli.options import settings_from, wants_json
from streamseg_connectors.cli.parser import make_parser, with_web_address
from streamseg_connectors.cli.service_options import with_defaults
from streamseg_connectors.cli.toml_file import read_settings
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.rigs.sources import source_at
from streamseg_connectors.writers.events import discard_output
from streamseg_connectors.writers.terminal import printable, tell

BAD_INPUT, BAD_USAGE, INTERRUPTED = 1, 2, 130
# New objects between collections. At the default of 700, loading numba spends a tenth of a second on them.
_GC_THRESHOLD = 50_000


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        # Python's last collection would spend a fifth of a second on numba's objects.
        atexit.register(gc.freeze)
        if sys.argv[1:2] in (["run"], ["chapters"]):
            gc.set_threshold(_GC_THRESHOLD)
    options = make_parser().parse_args(with_web_address(sys.argv[1:] if arguments is None else arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if "settings" in options:
            options = argparse.Namespace(**read_settings(options.settings) | vars(options))
        _check_sources(options)
        return 0 if _COMMANDS[options.command](options) else BAD_INPUT
    except SettingsError as error:
        parser: argparse.ArgumentParser = options.parser
        parser.exit(BAD_USAGE, f"{parser.prog}: error: {printable(str(error))}\n")
    except StreamsegError as error:
        tell(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        discard_output()  # The reader has all that it wants, as `head` does.
        return 0
    except OSError as error:
        tell(f"cannot write the output: {error.strerror}")
        return BAD_INPUT


def _check_sources(options: argparse.Namespace) -> None:
    paths = [str(options.path)] if "path" in options else getattr(options, "paths", [])
    for path in filter(source_at, paths):
        if options.command not in ("run", "replay"):
            raise SettingsError(
                f"{path} is live; save it with `streamseg run {path} --export clips --out DIR`"
            )
        if len(paths) > 1:
            raise SettingsError(
                f"{path} is read until Ctrl-C, so give it alone; start one streamseg for each"
            )


def _run(options: argparse.Namespace) -> bool:
    if options.follow and (len(options.paths) > 1 or Path(options.paths[0]).is_dir() or options.state):
        options.parser.error("--follow takes one file; start one streamseg for each")
    stop = _stop_on_signal()
    from streamseg_connectors.cli.run_command import run_command

    return run_command(options, stop)


def _chapters(options: argparse.Namespace) -> bool:
    stop = _stop_on_signal()
    from streamseg.interface.offline import Layout
    from streamseg_connectors.cli.chapters import Chapters
    from streamseg_connectors.cli.run_command import run_command

    layout = Layout(options.count, options.min_length, options.max_length)
    are_several = len(options.paths) > 1 or Path(options.paths[0]).is_dir()
    return run_command(options, stop, partial(Chapters, layout=layout, names_lists=are_several))


def _demo(options: argparse.Namespace) -> bool:
    stop = _stop_on_signal()
    from streamseg_connectors.cli.demo import SHOW, demo
    from streamseg_connectors.cli.run_command import on_the_page, running

    show_seconds = SHOW if options.web and options.speed is None else None
    options.speed = options.speed or math.inf
    with running(options, stop) as run, on_the_page(run, options.web):
        return demo(run, options.part, show_seconds)


def _report(options: argparse.Namespace) -> bool:
    stop = _stop_on_signal()
    from streamseg_connectors.cli.report import report

    return report(options, stop)


def _stop_on_signal() -> Stop:
    """Before the engine is imported, which takes long enough for a Ctrl-C."""
    stop = Stop()
    stop.listen()
    return stop


def _evaluate(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.evaluate import evaluate_all

    return evaluate_all(options)


def _tune(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.tune import tune

    return tune(options)


def _fit(options: argparse.Namespace) -> bool:
    settings = settings_from(options)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from streamseg_connectors.cli.fit import fit

    return fit(options, settings, wants_json(options))


def _topics(options: argparse.Namespace) -> bool:
    check_range("--words", options.words, 1, 10_000)
    from streamseg_connectors.cli.topics import show_topics
    from streamseg_connectors.readers.model_file import read_model

    show_topics(read_model(options.model), options.words, options.json)
    return True


def _simulate(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.simulate import simulate

    simulate(options)
    return True


def _serve(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.serve import serve

    return serve(options)


def _worker(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.kafka import work

    return work(options)


def _bridge(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.kafka import bridge

    return bridge(options)


def _replay(options: argparse.Namespace) -> bool:
    settings, stop = settings_from(options), _stop_on_signal()
    from streamseg_connectors.cli.replay import Replay

    replay = Replay(settings, stop, with_defaults(vars(options)))
    return replay.read_all(options.paths) and not any(sender.refused for sender in replay.senders)


def _watch(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.watch import Watch

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Watch(with_defaults(vars(options)), wants_json(options)).run()
    return True


def _streams(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.recordings import show_streams

    show_streams(options.state, wants_json(options))
    return True


def _export(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.recordings import export

    export(options.state, options.stream)
    return True


def _forget(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.recordings import forget

    forget(options.state, options.stream, options)
    return True


_COMMANDS: dict[str, Callable[[argparse.Namespace], bool]] = {
    "run": _run,
    "chapters": _chapters,
    "demo": _demo,
    "report": _report,
    "evaluate": _evaluate,
    "tune": _tune,
    "fit": _fit,
    "topics": _topics,
    "simulate": _simulate,
    "serve": _serve,
    "worker": _worker,
    "bridge": _bridge,
    "replay": _replay,
    "watch": _watch,
    "streams": _streams,
    "export": _export,
    "forget": _forget,
}
