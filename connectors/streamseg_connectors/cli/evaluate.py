"""`streamseg evaluate`: scores a folder of labelled recordings."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from streamseg import Segmenter, StreamsegError
from streamseg.evaluation.report import report, segment
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled
from streamseg_connectors.writers.scores import score_table
from streamseg_connectors.writers.terminal import printable, tell


def evaluate(folder: Path, options: argparse.Namespace) -> bool:
    """Whether every recording in the folder could be scored."""
    try:
        settings = settings_from(folder_options(folder), options)
    except StreamsegError as error:
        tell(str(error))
        return False
    recordings, errors = read_labelled(folder, settings.kind, options.level)
    for message in errors:
        tell(message)
    unbroken = sum(not recording.boundaries for recording in recordings)
    if unbroken == len(recordings):
        tell(f"{folder}: nothing to score; it takes a recording with boundaries in its NAME.ref.json")
        return False
    try:
        scores = report(recordings, (segment(Segmenter(settings), each) for each in recordings), settings)
    except StreamsegError as error:
        tell(f"{folder}: {error}")
        return False

    if options.json:
        counts = {"recordings": len(recordings), "without_boundaries": unbroken}
        print(json.dumps({"folder": str(folder), **counts, **asdict(scores)}), flush=True)
        return not errors
    length = f"{settings.motion_seconds:g}s" if scores.unit == "seconds" else settings.segment_length
    print(printable(f"{folder}: {len(recordings) - unbroken} scored, segment length {length}"))
    print(score_table(scores))
    if unbroken:
        print(f"Left out: {unbroken} with no true boundary; alerts there: {scores.alerts.false_alerts}.")
    print(flush=True)
    return not errors
