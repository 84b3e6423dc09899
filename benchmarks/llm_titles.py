"""A language model's titles against the headings that people gave, beside the built-in ones.

uv run python benchmarks/llm_titles.py URL DATA/{ami,icsi,committee,tech_talks,devcalls,interviews}
"""

import argparse
import json
import random
import sys
from pathlib import Path
from statistics import fmean, stdev

from streamseg import Segment
from streamseg.evaluation.headings import shared_words
from streamseg_connectors.llm import Answer, AnswerError, ChatClient, client
from streamseg_connectors.llm.answers import checked
from streamseg_connectors.readers.labelled import read_labelled
from titles import reference_segments, settings_of, use_fit, with_headings


def drawn(folder: Path, count: int) -> list[tuple[Segment, str]]:
    """Reference segments at random, from as many recordings as may be, each with its heading."""
    draw, settings, recordings = random.Random(0), settings_of(folder), read_labelled(folder)[0]
    found: list[tuple[int, tuple[Segment, str]]] = []
    for recording in draw.sample(recordings, min(count, len(recordings))):
        pairs = list(with_headings(recording, reference_segments(recording, settings), settings))
        found += enumerate(draw.sample(pairs, len(pairs)))
    return [pair for _, pair in sorted(found, key=lambda each: each[0])[:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score a language model's titles against headings.")
    parser.add_argument("url", help="of an OpenAI-compatible server")
    parser.add_argument("folders", nargs="+", type=Path, help="labelled, with an options.txt")
    parser.add_argument("--model")
    parser.add_argument("--fits", type=Path, help="as for titles.py")
    parser.add_argument("--each", type=int, default=10, help="segments of each folder")
    parser.add_argument("--excerpt", type=int, default=client.EXCERPT, help="bytes of talk in a prompt")
    parser.add_argument("--titles-only", action="store_true", help="stop the summary, which comes second")
    options = parser.parse_args()
    if options.titles_only:
        client.SCHEMA["properties"]["summary"]["maxLength"] = 1
    model, scores = ChatClient(options.url, options.model, excerpt=options.excerpt, timeout=600), []
    print("| Set | Heading | Built in | Model | Summary |\n|---|---|---|---|---|")
    fits = json.loads(options.fits.read_text()) if options.fits else {}
    for folder in sorted(options.folders, key=lambda each: each.name in fits):
        if folder.name in fits:
            use_fit(fits[folder.name])
        for segment, heading in drawn(folder, options.each):
            try:
                title, summary = checked(*model(segment), segment.text)
            except AnswerError as error:
                title, summary = Answer("", f"({error})")
            print(f"| {folder.name} | {heading} | {segment.title} | {title} | {summary} |", flush=True)
            # As in the product, the built-in title stands where the model gives none.
            scores.append([shared_words(each, heading) for each in (segment.title, title or segment.title)])
    gains = [theirs - ours for ours, theirs in scores]
    print(
        "{} segments: F1 {:.3f} built in, {:.3f} by the model".format(
            len(scores), *map(fmean, zip(*scores, strict=True))
        ),
        f"(standard error of the difference {stdev(gains) / len(gains) ** 0.5:.3f})",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
