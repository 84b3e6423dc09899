"""Parses the command line and hands over to a subcommand."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from streamseg import SettingsError
from streamseg_connectors.cli.options import add_settings, settings_from
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.writers.terminal import tell

BAD_INPUT, INTERRUPTED = 1, 130
DEMO_MEETING = Path(__file__).parent.parent / "demo" / "meeting.txt"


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
    settings = settings_from(options)
    if options.follow and (len(options.paths) > 1 or Path(options.paths[0]).is_dir()):
        options.parser.error("--follow takes one file; start one streamseg for each")
    stop = Stop()
    stop.listen()
    from streamseg_connectors.cli.run import Run

    as_json = options.json or not sys.stdout.isatty()
    return Run(settings, as_json, options.follow, options.skip_bad, stop).read_all(options.paths)


def _evaluate(options: argparse.Namespace) -> bool:
    settings_from(options)  # A bad flag is bad usage, whatever the folders hold.
    from streamseg_connectors.cli.evaluate import evaluate

    outcomes = [evaluate(folder, options) for folder in options.folders]
    return all(outcomes)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="streamseg", description="Tells, while it happens, where a meeting changes subject."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, summary: str, **defaults: object) -> argparse.ArgumentParser:
        # Abbreviations would make every new flag a possible break.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(parser=command, **defaults)
        command.add_argument("--json", action="store_true", help="write JSON Lines, even to a terminal")
        add_settings(command)
        return command

    run = add("run", "segment transcripts: JSON Lines, CSV, WebVTT, SRT, Whisper or plain text", command=_run)
    run.add_argument(
        "paths", nargs="+", metavar="PATH", help="a transcript, a folder, or - for standard input"
    )
    run.add_argument("--follow", action="store_true", help="keep reading a growing file until Ctrl-C")
    run.add_argument("--skip-bad", action="store_true", help="count malformed records and go on")

    demo = {"paths": [str(DEMO_MEETING)], "follow": False, "skip_bad": False}
    add("demo", "segment a model-written, 50-minute meeting of a sailing club", command=_run, **demo)

    evaluate = add("evaluate", "score against reference boundaries, beside two baselines", command=_evaluate)
    evaluate.add_argument(
        "folders", nargs="+", type=Path, metavar="FOLDER", help="transcripts, each with its NAME.ref.json"
    )
    return parser
