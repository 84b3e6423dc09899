"""`streamseg fit`: recordings in; a model and each recording's segments out."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from tqdm import tqdm

from streamseg import End, Settings, SettingsError, StateError, StreamsegError
from streamseg.interface import language_for
from streamseg.interface.offline import SAMPLED, Convergence, Fit, Fitting, Plan, Progress, check_choice
from streamseg_connectors.cli.collecting import Collecting
from streamseg_connectors.cli.options import hints_from
from streamseg_connectors.cli.process_pool import process_pool
from streamseg_connectors.cli.teaching import Teaching, taught_lines
from streamseg_connectors.cli.topics import order_lines
from streamseg_connectors.cli.warm_up import notice_of_compiling
from streamseg_connectors.readers.label_files.takes import TakeLabels
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.writers.events import EventWriter, discard_output
from streamseg_connectors.writers.model_file import check_target, write_model
from streamseg_connectors.writers.outputs import Outputs
from streamseg_connectors.writers.replacing import replacing
from streamseg_connectors.writers.terminal import tell
from streamseg_connectors.writers.trace import TraceWriter, open_trace

# Beyond these, more iterations or chains would change the result.
MAX_DRIFT, MIN_AGREEMENT = 1.3, 0.7


def fit(options: argparse.Namespace, settings: Settings, as_json: bool) -> bool:
    """Whether all input was good. Bad input stops the fit before it can cost time, or an earlier model."""
    language_for(settings.language)
    plan = Plan.of(settings, options.method, options.iterations, options.chains)
    check_choice(options.threshold, options.segments)
    if str(options.out) == "-" or (options.trace and options.trace.resolve() == options.out.resolve()):
        raise SettingsError("--out needs a file of its own")
    teaching = _teaching(options, settings)
    check_target(options.out, outputs := Outputs())
    paused = options.out.with_name(f"{options.out.name}.paused")
    with (
        notice_of_compiling(),
        open_trace(options.trace, 0, outputs) if options.trace else nullcontext() as trace,
    ):
        collecting = Collecting(
            settings,
            Stop(),
            options.skip_bad,
            hints=hints_from(options),
            trace=trace,
            teaching=teaching,
            inputs=outputs.inputs,
        )
        is_good = collecting.read_all(options.paths) and (not teaching or teaching.is_good)
        if not (is_good or options.skip_bad):
            raise StreamsegError(
                "fitted nothing; mend or move what is named above, or use --skip-bad to do without it"
            )
        if labels := teaching.taught() if teaching else None:
            # A model that other labels taught cannot be made again, and so must be kept.
            outputs.inputs.begin()
            outputs.inputs.add({name: [*map(tuple, spans)] for name, spans in labels.items()})
        result = _finish(Fitting(collecting.archive, plan, labels), plan, paused)
        write_model(options.out, result.model, outputs)
        names = result.model.movements
        movements = (
            taught_lines(names, labels, teaching.labels.steps) if teaching and labels else _found(names)
        )
        _summarise(result, plan, options.out, is_good, movements)
        choice = {"threshold": options.threshold, "segments": options.segments}
        if trace:
            _write_trace(result, choice, trace)
        try:
            _write_segments(result, choice, as_json)
        except BrokenPipeError:
            discard_output()  # The reader has had enough, and the fit is done all the same.
    paused.unlink(missing_ok=True)
    return is_good


def _teaching(options: argparse.Namespace, settings: Settings) -> Teaching | None:
    if options.labels and not options.labels.is_dir():
        raise SettingsError(f"--labels takes a folder of label files, and {options.labels} is none")
    if options.labelled or options.labels:
        return Teaching(
            settings, TakeLabels(tell, options.tier, options.labels, hints_from(options).encoding)
        )
    if options.tier:
        raise SettingsError("--tier is for --labelled")
    return None


def _finish(fitting: Fitting, plan: Plan, paused: Path) -> Fit:
    if paused.exists():
        try:
            fitting.resume(paused.read_bytes())
        except (StateError, OSError) as error:
            raise StateError(f"{paused}: {error}; delete it to start anew, or give another --out") from None
        tell(f"going on from iteration {fitting.done:,} of {plan.iterations:,}")

    def keep(progress: Progress) -> None:
        with replacing(paused) as file:
            file.write(progress.to_bytes())
        bar.update(progress.done - bar.n)

    try:
        with (
            tqdm(
                desc="fitting", total=plan.iterations, initial=fitting.done, disable=None, leave=False
            ) as bar,
            process_pool(plan.chains) as executor,
        ):
            return fitting.finish(executor, keep)
    except KeyboardInterrupt:
        if paused.exists():
            tell(f"paused in {paused}; run the same command to go on")
        raise


def _found(movements: Sequence[str]) -> Iterator[str]:
    if count := len(movements):
        yield f"found {count:,} movement{'s' * (count > 1)}, numbered from 1; --labelled teaches their names"


def _summarise(result: Fit, plan: Plan, out: Path, is_good: bool, movements: Iterable[str]) -> None:
    count, part = len(result.recordings), "" if is_good else ", without the bad input named above"
    tell(f"wrote a model of {result.model.kind} to {out}, from {count:,} recording{'s' * (count > 1)}{part}")
    for line in movements:
        tell(line)
    if result.model.order:
        for line in order_lines(result.model.order, result.model.titles):
            tell(line)
    figures = ", ".join(
        f"{name.replace('r_hat', 'R-hat')} {value:.2f}"
        for name, value in vars(result.convergence).items()
        if value is not None
    )
    if plan.method in SAMPLED:
        tell(_verdict(result.convergence) + (f" ({figures})" if figures else ""))


def _verdict(convergence: Convergence) -> str:
    if convergence.drift is None:
        return "there were too few iterations to tell whether the chains settled"
    if convergence.drift > MAX_DRIFT:
        return "the topics were still changing; more --iterations may better them"
    if convergence.agreement is not None and convergence.agreement < MIN_AGREEMENT:
        return "the chains disagree on boundaries; more --iterations or --chains would steady them"
    is_varied = (convergence.r_hat or 1) > MAX_DRIFT
    return "each chain has settled" + ", on topics of its own" * is_varied


def _write_trace(result: Fit, choice: dict[str, Any], trace: TraceWriter) -> None:
    for name, recording in result.recordings.items():
        for point in recording.trace(**choice):
            trace.write(name, point)


def _write_segments(result: Fit, choice: dict[str, Any], as_json: bool) -> None:
    for name, recording in result.recordings.items():
        segments = recording.cut(**choice)
        if len(segments) < (choice["segments"] or 0):
            tell(f"{name} has room for only {len(segments):,} of the {choice['segments']:,} segments")
        end = End(stream=name, seq=len(segments), seen=segments[-1].end, reason="eof")
        EventWriter(as_json).write([*segments, end])
