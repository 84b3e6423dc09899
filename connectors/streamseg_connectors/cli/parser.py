"""The subcommands and their flags."""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from streamseg.settings import METHODS
from streamseg_connectors.cli import units
from streamseg_connectors.cli.options import add_hints, add_settings
from streamseg_connectors.cli.service_options import BROKER, KAFKA, LLM, SERVICE, add_options, chosen

_Add = Callable[..., argparse.ArgumentParser]
_PATHS = "a recording, a folder, or - for standard input"
_LIVE_PATHS = f"{_PATHS}; or lsl://NAME, osc://[HOST:]PORT or serial://DEVICE"
_LLM_GROUP = "titles and summaries by a language model"
# The other settings are of a live stream's alerts, or of the model's workings.
_OF_CHAPTERS = [
    "--segment-length",
    "--levels",
    "--sensitivity",
    "--language",
    "--seed",
    "--kind",
    "--channels",
    "--rate",
    "--absolute",
]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="streamseg",
        description="Tells, while it happens, where a meeting changes subject or a movement changes.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND", title="commands")

    def add(name: str, summary: str, writes: bool = True, **defaults: object) -> argparse.ArgumentParser:
        # Abbreviations would make every new flag a possible break.
        command = commands.add_parser(
            name, help=summary, description=summary, allow_abbrev=False, formatter_class=_ShortUsage
        )
        command.set_defaults(parser=command, command=name, **defaults)
        if writes:
            command.add_argument("--json", action="store_true", help="write JSON Lines, even to a terminal")
        return command

    _add_file_commands(add)
    _add_model_commands(add)
    _add_simulate(add)
    _add_broker_commands(add)
    _add_kafka_commands(add)
    _add_folder_commands(add)
    return parser


def with_web_address(arguments: Sequence[str]) -> list[str]:
    """Gives a bare `--web` its default, since argparse would take the path after it for the address.

    >>> with_web_address(["--web", "talk.vtt"]), with_web_address(["--web", "80"])
    (['--web=8765', 'talk.vtt'], ['--web', '80'])
    """
    pairs = zip(arguments, [*arguments[1:], ""], strict=False)
    return [
        f"--web={units.WEB_PORT}"
        if word == "--web" and not re.fullmatch(r"(\S*:)?\d+|[\d.]{7,15}", following)
        else word
        for word, following in pairs
    ]


def _add_file_commands(add: _Add) -> None:
    _add_chapters(add)
    run = add("run", "segment transcripts and motion recordings, from files, a pipe or a rig")
    _add_inputs_and_exports(run, _LIVE_PATHS)
    run.add_argument("--follow", action="store_true", help="keep reading a growing file until Ctrl-C")

    demo = add("demo", "segment a model-written meeting and a simulated glove", follow=False, skip_bad=False)
    demo.add_argument("part", nargs="?", choices=("meeting", "glove"), help="only this one")
    for command in (run, demo):
        _add_agenda(command)
        web = SERVICE["web"]
        command.add_argument("--web", type=web.read, metavar=web.metavar, help=web.help_text)
        _add_speed(command, "max")
    demo.set_defaults(speed=None)

    as_run = {"json": True, "follow": False, "speed": math.inf, "trace": None}
    report = add("report", "draw a recording or a model, as one page or a picture", False, **as_run)
    report.add_argument("path", metavar="FILE", help="a recording, - for standard input, or a model")
    report.add_argument(
        "--out",
        type=Path,
        action="append",
        required=True,
        metavar="FILE",
        help="NAME.html, .svg or .png; may be repeated",
    )
    report.add_argument(
        "--reference",
        type=Path,
        metavar="FILE",
        help="boundaries to score against (default: NAME.ref.json beside it)",
    )
    _add_agenda(report)

    evaluate = add("evaluate", "score against reference boundaries, beside two baselines")
    evaluate.add_argument(
        "folders", nargs="+", type=Path, metavar="FOLDER", help="recordings, each with its NAME.ref.json"
    )
    tune = add("tune", "fit the settings to a few labelled recordings, and write them to a file")
    tune.add_argument("folder", type=Path, metavar="FOLDER", help="recordings, each with its NAME.ref.json")
    tune.add_argument(
        "--out", type=Path, default=Path("tuned.toml"), metavar="FILE", help="(default: tuned.toml)"
    )
    for command in (report, evaluate, tune):
        command.add_argument(
            "--level", metavar="KEY", help="use the boundaries under this key of a reference"
        )
    for command in (run, report, evaluate, tune):
        add_hints(command, one_by_one=command in (run, report), can_be_stored=command is run)
        command.add_argument(
            "--model",
            type=units.model_path,
            default=argparse.SUPPRESS,
            metavar="FILE",
            help="start each recording from this model, whose settings become the defaults; or none",
        )
    add_options(run, _LLM_GROUP, LLM)
    learned = run.add_argument_group("what it has learned")
    learned.add_argument("--save-model", type=Path, metavar="FILE", help="write a model when the stream ends")
    _add_trace(learned)
    _add_trace(demo)
    for command in (run, demo, report, evaluate, tune):
        add_settings(command, first=True)


def _add_chapters(add: _Add) -> None:
    not_live = {"follow": False, "speed": math.inf} | dict.fromkeys(("trace", "web", "model", "save_model"))
    chapters = add("chapters", "find the chapters of finished recordings, in hindsight", **not_live)
    chapters.add_argument(
        "--count", type=int, metavar="N", help="exactly so many (default: the recording decides)"
    )
    chapters.add_argument("--min-length", metavar="L", help="none shorter than this, such as 2m, 45s or 300w")
    chapters.add_argument("--max-length", metavar="L", help="none longer than this")
    _add_inputs_and_exports(chapters)
    _add_agenda(chapters)
    add_hints(chapters, can_be_stored=True)
    add_options(chapters, _LLM_GROUP, LLM)
    add_settings(chapters, only=_OF_CHAPTERS, first=True)


def _add_inputs_and_exports(command: argparse.ArgumentParser, paths: str = _PATHS) -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help=paths)
    command.add_argument(
        "--export",
        type=units.exports,
        action="extend",
        default=[],
        metavar="FORMATS",
        help=f"write the segments as any of {', '.join(units.EXPORTS)}; to standard output, or to --out",
    )
    command.add_argument(
        "--out",
        action=_Once,
        metavar="PATH",
        help="a file for one export, such as chapters.vtt; or a folder for one each and a combined CSV",
    )


def _add_model_commands(add: _Add) -> None:
    fit = add("fit", "learn a model from whole recordings, and segment them in hindsight")
    fit.add_argument("paths", nargs="+", metavar="PATH", help=_PATHS)
    fit.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="MODEL",
        help="where the model goes; after an interruption, the same command goes on from MODEL.paused",
    )
    add_hints(fit)
    _add_trace(fit)
    teaching = fit.add_argument_group("teaching movements")
    teaching.add_argument(
        "--labelled",
        "--labeled",
        action="store_true",
        help="learn names from NAME.ref.json, NAME.eaf (ELAN) or NAME.labels.txt (Audacity) beside each take",
    )
    teaching.add_argument(
        "--labels", type=Path, metavar="FOLDER", help="the same, from the files in this folder"
    )
    teaching.add_argument(
        "--tier", metavar="NAME", help="the ELAN tier, or the key of a .ref.json, that has them"
    )
    choice = fit.add_mutually_exclusive_group()
    choice.add_argument(
        "--threshold", type=float, metavar="P", help="keep the boundaries that are this likely"
    )
    choice.add_argument("--segments", type=int, metavar="N", help="cut each recording into this many")
    sampling = fit.add_argument_group("sampling")
    sampling.add_argument(
        "--method",
        type=str.lower,
        choices=METHODS,
        help="full: all the evidence (default); paper: switching topics as published; "
        "mallows: topics in a usual order, which mallows-constrained fixes and mallows-uniform ignores; "
        "the rest are baselines",
    )
    sampling.add_argument("--iterations", type=int, metavar="N", help="of each chain (default: by method)")
    sampling.add_argument("--chains", type=int, default=2, metavar="N", help="run in parallel (default: 2)")
    add_settings(fit, has_levels=False)

    topics = add(
        "topics", "show a model's most indicative words, or its controllers of movement", writes=False
    )
    topics.add_argument("model", type=Path, metavar="MODEL", help="from fit or run --save-model")
    topics.add_argument("--words", type=int, default=10, metavar="N", help="for each topic (default: 10)")
    topics.add_argument("--json", action="store_true", help="write one JSON object")


def _add_simulate(add: _Add) -> None:
    simulate = add("simulate", "draw a stream from the switching-topic model", writes=False)
    simulate.add_argument("what", choices=("bars", "glove"), help="the paper's bars, or a driven glove")
    simulate.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="NAME.jsonl, with its true boundaries in NAME.ref.json (default: standard output)",
    )
    simulate.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    simulate.add_argument(
        "--words", type=int, metavar="N", help="of bars, from 200 to 10,000,000 (default: 10,000)"
    )
    simulate.add_argument(
        "--seconds", type=float, metavar="N", help="of a glove, from 20 to 36,000 (default: 600)"
    )


def _add_broker_commands(add: _Add) -> None:
    serve = add("serve", "segment every stream that is published to an MQTT broker")
    _add_routes(serve)
    add_options(serve, "the service", SERVICE)
    add_options(serve, _LLM_GROUP, LLM)

    replay = add("replay", "publish recordings to a broker, at their own pace or faster", writes=False)
    replay.add_argument("paths", nargs="+", metavar="PATH", help=_LIVE_PATHS)
    replay.add_argument("--stream", metavar="NAME", help="publish under this name, in place of the file's")
    add_hints(replay)
    _add_speed(replay, "1")
    _add_agenda(replay)

    watch = add("watch", "print the events that a service publishes")
    watch.add_argument("streams", nargs="*", metavar="STREAM", help="only these")
    for command in (serve, replay, watch):
        add_options(command, "the broker", BROKER)
    for command in (serve, replay):
        add_settings(command)


def _add_kafka_commands(add: _Add) -> None:
    worker = add("worker", "segment a share of the streams on a Kafka topic")
    _add_routes(worker)
    add_options(worker, "Kafka", KAFKA | chosen("prefix"))
    help_texts = {
        "state": "keep this worker's copy of the changelog here, in place of in memory",
        "max_streams": "refuse further live streams in a partition",
    }
    add_options(worker, "the worker", chosen("model", "idle", "max_message", "metrics", **help_texts))
    add_settings(worker)

    bridge = add("bridge", "carry messages from an MQTT broker to Kafka's workers, and events back")
    _add_routes(bridge)
    add_options(bridge, "Kafka", chosen("kafka", "kafka_config", "partitions"))
    name = "its name at the MQTT broker and at Kafka (default: PREFIX-bridge)"
    add_options(bridge, "the bridge", chosen("max_message", "metrics", client_id=name))
    add_options(bridge, "the MQTT broker", BROKER)


def _add_routes(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--config", type=Path, metavar="FILE", help="a TOML file with any of these, and routes"
    )
    command.add_argument(
        "--subscribe",
        nargs="+",
        action="append",
        metavar=("PATTERN", "KEY=VALUE"),
        help="take these MQTT topics too, with their own settings: 'lab/{stream}/raw' segment_length=5s",
    )


def _add_folder_commands(add: _Add) -> None:
    streams = add("streams", "list the streams that a service has recorded")
    export = add("export", "write a recorded stream's records as JSON Lines", writes=False)
    forget = add("forget", "erase all that a service holds of a stream", writes=False)
    for command in (export, forget):
        command.add_argument("stream", metavar="STREAM", help="its name, as `streamseg streams` lists it")
    for command in (streams, export, forget):
        command.add_argument("--state", type=Path, required=True, metavar="DIR", help="the service's folder")
    add_options(forget, "the broker, to clear the retained state while no service runs", BROKER)


class _ShortUsage(argparse.HelpFormatter):
    """The line of usage names only what is required."""

    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: Any = None) -> None:
        required = [each for each in actions if each.required or not each.option_strings]
        super().add_usage(usage, [argparse.Action(["options"], "", nargs=0), *required], [], prefix)


class _Once(argparse.Action):
    def __call__(self, parser: Any, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(options, self.dest):
            parser.error(f"give {flag} once; for several exports, name a folder and list them in --export")
        setattr(options, self.dest, value)


def _add_trace(command: argparse._ActionsContainer) -> None:
    help_text = "write each unit's boundary probability and topics as CSV"
    command.add_argument("--trace", type=Path, metavar="FILE", help=help_text)


def _add_agenda(command: argparse.ArgumentParser) -> None:
    help_text = "say which item of this list the talk is on; plain lines, Markdown, CSV or JSON"
    command.add_argument("--agenda", type=Path, metavar="FILE", help=help_text)


def _add_speed(command: argparse.ArgumentParser, default: str) -> None:
    help_text = f"so many times the recording's own pace, or max (default: {default})"
    command.add_argument("--speed", type=units.speed, default=default, metavar="N", help=help_text)
