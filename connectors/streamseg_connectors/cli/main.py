"""Parses the command line and hands over to a subcommand."""

import argparse
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from streamseg import SettingsError
from streamseg_connectors.cli.options import add_settings, settings_from
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.writers.terminal import tell
from streamseg_connectors.writers.trace import open_trace

if TYPE_CHECKING:
    from streamseg_connectors.cli.run import Run

BAD_INPUT, INTERRUPTED = 1, 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return 0 if options.command(options) else BAD_INPUT
    except SettingsError as error:
        parser: argparse.ArgumentParser = options.parser
        parser.error(str(error))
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
    if options.follow and (len(options.paths) > 1 or Path(options.paths[0]).is_dir()):
        options.parser.error("--follow takes one file; start one streamseg for each")
    with _running(options) as run:
        return run.read_all(options.paths)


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
    as_json = options.json or not sys.stdout.isatty()
    topics = settings.topics if settings.uses("topics") else 0
    with (
        notice_of_compiling(),
        open_trace(options.trace, topics) if options.trace else nullcontext() as trace,
    ):
        yield Run(settings, as_json, options.follow, options.skip_bad, stop, trace)


def _evaluate(options: argparse.Namespace) -> bool:
    settings_from(options)  # A bad flag is bad usage, whatever the folders hold.
    from streamseg_connectors.cli.evaluate import evaluate
    from streamseg_connectors.cli.warm_up import notice_of_compiling

    with notice_of_compiling():
        outcomes = [evaluate(folder, options) for folder in options.folders]
    return all(outcomes)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="streamseg",
        description="Tells, while it happens, where a meeting changes subject or a movement changes.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, summary: str, **defaults: object) -> argparse.ArgumentParser:
        # Abbreviations would make every new flag a possible break.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(parser=command, **defaults)
        command.add_argument("--json", action="store_true", help="write JSON Lines, even to a terminal")
        add_settings(command)
        return command

    run = add("run", "segment transcripts and motion recordings, from files or a pipe", command=_run)
    run.add_argument(
        "paths", nargs="+", metavar="PATH", help="a recording, a folder, or - for standard input"
    )
    run.add_argument("--follow", action="store_true", help="keep reading a growing file until Ctrl-C")
    run.add_argument("--skip-bad", action="store_true", help="count malformed records and go on")

    demo = add(
        "demo",
        "segment a model-written meeting and a simulated glove",
        command=_demo,
        follow=False,
        skip_bad=False,
    )
    demo.add_argument("part", nargs="?", choices=("meeting", "glove"), help="only this one")
    for command in (run, demo):
        command.add_argument(
            "--trace",
            type=Path,
            metavar="FILE",
            help="write each unit's boundary probability and topics as CSV",
        )

    evaluate = add("evaluate", "score against reference boundaries, beside two baselines", command=_evaluate)
    evaluate.add_argument(
        "folders", nargs="+", type=Path, metavar="FOLDER", help="recordings, each with its NAME.ref.json"
    )
    evaluate.add_argument(
        "--level", metavar="KEY", help="use the boundaries under this key of each reference"
    )
    return parser
