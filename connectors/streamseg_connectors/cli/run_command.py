"""Sets up `run` and `demo` from their flags: the settings, the model, the trace and where to save."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from streamseg.features.language import language_for
from streamseg_connectors.cli.options import settings_from
from streamseg_connectors.cli.run import Run
from streamseg_connectors.cli.warm_up import notice_of_compiling
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.writers.trace import open_trace


def run_command(options: argparse.Namespace, stop: Stop) -> bool:
    with running(options, stop) as run:
        if not options.state:
            return run.read_all(options.paths)
        from streamseg_connectors.cli.recordings import run_again

        outcomes = [run_again(run, options.state, name, options) for name in options.paths]
        return all(outcomes)


@contextmanager
def running(options: argparse.Namespace, stop: Stop) -> Iterator[Run]:
    settings = settings_from(options)
    language_for(settings.language)  # A bad flag is bad usage, whatever the paths hold.
    topics = settings.topics if settings.uses("topics") else 0
    as_json = options.json or not sys.stdout.isatty()
    with (
        notice_of_compiling(),
        open_trace(options.trace, topics) if options.trace else nullcontext() as trace,
    ):
        yield Run(settings, stop, options.skip_bad, options.follow, options.speed, as_json, trace)
