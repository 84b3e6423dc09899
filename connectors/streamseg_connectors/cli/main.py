"""Hands over to a subcommand, whose code is loaded only then, and turns its outcome into an exit code."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from streamseg import SettingsError, StreamsegError
from streamseg_connectors.cli.options import settings_from
from streamseg_connectors.cli.parser import make_parser
from streamseg_connectors.cli.service_options import with_defaults
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.writers.terminal import printable, tell
from streamseg_connectors.writers.trace import open_trace

if TYPE_CHECKING:
    from streamseg_connectors.cli.run import Run

BAD_INPUT, BAD_USAGE, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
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
        # The reader has all that it wants, as `head` does. Keep Python's last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        tell(f"cannot write the output: {error.strerror}")
        return BAD_INPUT


def _run(options: argparse.Namespace) -> bool:
    if options.follow and (len(options.paths) > 1 or Path(options.paths[0]).is_dir() or options.state):
        options.parser.error("--follow takes one file; start one streamseg for each")
    with _running(options) as run:
        if not options.state:
            return run.read_all(options.paths)
        from streamseg_connectors.cli.recordings import run_again

        outcomes = [run_again(run, options.state, name, options) for name in options.paths]
        return all(outcomes)


def _demo(options: argparse.Namespace) -> bool:
    with _running(options) as run:
        from streamseg_connectors.cli.demo import demo

        return demo(run, options.part)


@contextmanager
def _running(options: argparse.Namespace) -> Iterator["Run"]:
    settings = settings_from(options)
    stop = Stop()
    stop.listen()
    from streamseg.features.language import language_for
    from streamseg_connectors.cli.run import Run
    from streamseg_connectors.cli.warm_up import notice_of_compiling

    language_for(settings.language)  # A bad flag is bad usage, whatever the paths hold.
    topics = settings.topics if settings.uses("topics") else 0
    with (
        notice_of_compiling(),
        open_trace(options.trace, topics) if options.trace else nullcontext() as trace,
    ):
        yield Run(
            settings, stop, options.skip_bad, options.follow, options.speed, _wants_json(options), trace
        )


def _evaluate(options: argparse.Namespace) -> bool:
    settings_from(options)  # A bad flag is bad usage, whatever the folders hold.
    from streamseg_connectors.cli.evaluate import evaluate
    from streamseg_connectors.cli.warm_up import notice_of_compiling

    with notice_of_compiling():
        outcomes = [evaluate(folder, options) for folder in options.folders]
    return all(outcomes)


def _serve(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.serve import serve

    return serve(options)


def _replay(options: argparse.Namespace) -> bool:
    settings, stop = settings_from(options), Stop()
    stop.listen()
    from streamseg_connectors.cli.replay import Replay

    replay = Replay(settings, stop, with_defaults(vars(options)))
    return replay.read_all(options.paths) and not any(sender.refused for sender in replay.senders)


def _watch(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.watch import Watch

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Watch(with_defaults(vars(options)), _wants_json(options)).run()
    return True


def _streams(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.recordings import show_streams

    show_streams(options.state, _wants_json(options))
    return True


def _export(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.recordings import export

    export(options.state, options.stream)
    return True


def _forget(options: argparse.Namespace) -> bool:
    from streamseg_connectors.cli.recordings import forget

    forget(options.state, options.stream, options)
    return True


def _wants_json(options: argparse.Namespace) -> bool:
    return bool(options.json or not sys.stdout.isatty())


_COMMANDS: dict[str, Callable[[argparse.Namespace], bool]] = {
    "run": _run,
    "demo": _demo,
    "evaluate": _evaluate,
    "serve": _serve,
    "replay": _replay,
    "watch": _watch,
    "streams": _streams,
    "export": _export,
    "forget": _forget,
}
