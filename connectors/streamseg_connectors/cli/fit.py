"""`streamseg fit`: recordings in; a model and each recording's segments out."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from tqdm import tqdm

from streamseg import End, Settings, StateError
from streamseg.batch.fitting import Fitting, Plan, Progress
from streamseg.batch.outcome import Convergence, Fit
from streamseg.batch.segmentation import check_choice
from streamseg.features.language import language_for
from streamseg_connectors.cli.collecting import Collecting
from streamseg_connectors.cli.warm_up import notice_of_compiling
from streamseg_connectors.cli.workers import workers
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.writers.events import write_events
from streamseg_connectors.writers.model_file import check_target, write_model
from streamseg_connectors.writers.replacing import replacing
from streamseg_connectors.writers.terminal import tell
from streamseg_connectors.writers.trace import TraceWriter, open_trace

# Beyond these, more iterations or chains would change the result.
MOST_DRIFT, LEAST_AGREEMENT = 1.3, 0.7


def fit(options: argparse.Namespace, settings: Settings, as_json: bool) -> bool:
    """Whether all input was good. One bad file does not stop the others."""
    language_for(settings.language)
    plan = Plan.of(settings, options.method, options.iterations, options.chains)
    check_choice(options.threshold, options.segments)
    check_target(options.out)
    paused = options.out.with_name(f"{options.out.name}.paused")
    with notice_of_compiling(), open_trace(options.trace, 0) if options.trace else nullcontext() as trace:
        collecting = Collecting(settings, Stop(), options.skip_bad, trace=trace)
        is_good = collecting.read_all(options.paths)
        result = _finish(Fitting(collecting.archive, plan), plan, paused)
        write_model(options.out, result.model)
        _summarise(result, options.out, is_good)
        _write_segments(result, options, trace, as_json)
    paused.unlink(missing_ok=True)
    return is_good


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
            workers(plan.chains) as executor,
        ):
            return fitting.finish(executor, keep)
    except KeyboardInterrupt:
        if paused.exists():
            tell(f"paused in {paused}; run the same command to go on")
        raise


def _summarise(result: Fit, out: Path, is_good: bool) -> None:
    count, topics = len(result.recordings), len(result.model.shares)
    part = "" if is_good else ", without the bad input named above"
    tell(f"wrote {out}: {topics} topic{'s' * (topics > 1)} from {count:,} recording{'s' * (count > 1)}{part}")
    if figures := ", ".join(
        f"{name.replace('r_hat', 'R-hat')} {value:.2f}"
        for name, value in vars(result.convergence).items()
        if value is not None
    ):
        tell(f"{_verdict(result.convergence)} ({figures})")


def _verdict(convergence: Convergence) -> str:
    if convergence.drift is None:
        return "there were too few iterations to tell whether the chains settled"
    if convergence.drift > MOST_DRIFT:
        return "the topics were still changing; more --iterations may better them"
    if convergence.agreement is not None and convergence.agreement < LEAST_AGREEMENT:
        return "the chains disagree on boundaries; more --iterations or --chains would steady them"
    return "the chains have settled"


def _write_segments(
    result: Fit, options: argparse.Namespace, trace: TraceWriter | None, as_json: bool
) -> None:
    choice = {"threshold": options.threshold, "segments": options.segments}
    for name, recording in result.recordings.items():
        segments = recording.cut(**choice)
        if options.segments and len(segments) < options.segments:
            tell(f"{name} has room for only {len(segments):,} of the {options.segments:,} segments")
        if trace:
            for point in recording.trace(**choice):
                trace.write(name, point)
        end = End(stream=name, seq=len(segments), seen=segments[-1].end, reason="eof")
        write_events([*segments, end], as_json)
