"""The paper's section 3.2, for `paper.py`: fitted on all ICSI meetings without labels, scored on 25."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from coherence import coherence
from roc import chance_by_offset, roc
from streamseg import Settings
from streamseg.arrays import Floats
from streamseg.evaluation.report import Labelled
from streamseg.evaluation.scores import MATCH_WITHIN, Reference, Scores, evenly_spaced, score
from streamseg.offline.archive import Archive
from streamseg.offline.outcome import Fit
from streamseg.offline.text import TextCorpus
from streamseg.text.words import form_of
from streamseg_connectors.readers.labelled import read_labelled
from tables import print_table

Fitter: TypeAlias = Callable[..., tuple[Fit, float]]

MODELS = {
    "Paper, 2 topics": ("paper", 2),
    "Paper, 5 topics": ("paper", 5),
    "Paper, 10 topics": ("paper", 10),
    "Paper, 20 topics": ("paper", 20),
    "HMM, 10 states": ("hmm", 10),
    "BayesSeg": ("bayesseg", 10),
    "Default": ("full", 10),
}
DRAWN = ("Default", "Paper, 10 topics", "HMM, 10 states", "BayesSeg")
THRESHOLDS = (np.arange(1, 201) / 20).tolist()
OFFSETS = 30
# For the published models, two of whose chains agree too little.
CHAINS = 4


def meetings(data: Path, timed_fit: Fitter, figure: Path | None) -> None:
    scored, others = (read_labelled(data / name)[0] for name in ("icsi-galley", "icsi"))
    corpus = {meeting.name: meeting.utterances for meeting in [*others, *scored]}
    references = [meeting.reference(Settings()) for meeting in scored]
    fits: dict[str, Fit] = {}

    def row(name: str) -> list[str]:
        method, topics = MODELS[name]
        fits[name], seconds = timed_fit(corpus, method, 2 if method == "full" else CHAINS, topics=topics)
        found, convergence = (
            [fits[name].recordings[meeting.name] for meeting in scored],
            fits[name].convergence,
        )
        counted = [
            each.boundaries(segments=len(truth.boundaries) + 1)
            for each, truth in zip(found, references, strict=True)
        ]
        at = [score(references, [each.boundaries(threshold=least) for each in found]) for least in THRESHOLDS]
        area = roc(references, [each.probabilities for each in found], MATCH_WITHIN["words"]).area
        return [
            name,
            cell(score(references, counted)),
            cell(min(at, key=lambda scores: scores.pk), with_count=True),
            cell(score(references, [each.boundaries() for each in found]), with_count=True),
            f"{area:.2f}",
            ", ".join(f"{value:.2f}" for value in vars(convergence).values() if value is not None),
            f"{seconds:.0f}",
        ]

    heads = [
        "Count given",
        "Best threshold",
        "Default threshold",
        "ROC area",
        "R-hat, drift, agreement",
        "Seconds",
    ]
    print_table(["Model", *heads], map(row, MODELS))
    print(f"\nNo boundaries: {cell(score(references, [[] for _ in references]))}.")
    print(f"Even spacing: {cell(score(references, list(map(evenly_spaced, references))))}.")
    if figure:
        curves = {name: [fits[name].recordings[each.name].probabilities for each in scored] for name in DRAWN}
        draw(figure, references, curves)
    topics([*others, *scored], {name: fits[name] for name in DRAWN[:-1]}, timed_fit)


def cell(scores: Scores, with_count: bool = False) -> str:
    count = f", {scores.count_ratio:.2f}×" if with_count else ""
    return f"{scores.pk:.1f} / {scores.window_diff:.1f}, {scores.f1:.2f}{count}"


def topics(everyone: Sequence[Labelled], fits: dict[str, Fit], timed_fit: Fitter) -> None:
    """Fixed boundaries get as many segments as the paper's model has, by a segment length to match."""
    corpus = {meeting.name: meeting.utterances for meeting in everyone}
    segments = sum(each.probabilities.sum() + 1 for each in fits["Paper, 10 topics"].recordings.values())
    words = sum(meeting.reference(Settings()).offsets[-1] for meeting in everyone)
    for method in ("even", "random"):
        fits[f"{method.capitalize()} boundaries"], _ = timed_fit(
            corpus, method, segment_length=f"{words / segments:.0f}w"
        )

    archive = Archive(Settings())
    for name, utterances in corpus.items():
        archive.add(name, utterances)
    text = archive.close(by_posture=False)
    assert isinstance(text, TextCorpus)
    numbers = {form_of(word): symbol for symbol, word in enumerate(text.words)}
    lists = {
        name: [[numbers[word] for word in topic] for topic in each.model.topics()]
        for name, each in fits.items()
    }
    pool, random = np.unique([each for model in lists.values() for each in model]), np.random.default_rng(0)
    lists["Random words of those lists"] = [
        random.choice(pool, 10, replace=False).tolist() for _ in range(10)
    ]

    def row(name: str) -> list[str]:
        scores = coherence(text.corpus, lists[name])
        return [name, f"{scores.mean():.2f} ± {scores.std(ddof=1) / np.sqrt(len(scores)):.2f}"]

    print(f"\n{len(text.corpus.symbols):,} tokens of {words:,.0f} words, in {segments:,.0f} segments.")
    print_table(["Ten words of each of ten topics", "Coherence"], map(row, lists))
    print("", *(", ".join(topic) for topic in fits["Paper, 10 topics"].model.topics(6)), sep="\n")


def draw(path: Path, references: Sequence[Reference], curves: Mapping[str, Sequence[Floats]]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((9, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    for (name, probabilities), style in zip(curves.items(), ("-", "--", "-.", ":"), strict=True):
        curve = roc(references, probabilities, MATCH_WITHIN["words"])
        left.plot(*curve, style, label=name)
        right.plot(range(-OFFSETS, OFFSETS + 1), chance_by_offset(references, probabilities, OFFSETS), style)
    left.plot([0, 1], [0, 1], color="0.8", linewidth=0.8, zorder=0)
    left.set(xlabel="False positives", ylabel="True positives", xlim=(0, 1), ylim=(0, 1))
    left.legend(loc="lower right", frameon=False)
    right.set(xlabel="Utterances after a true boundary", ylabel="Mean probability of a switch")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "roc"}):
        figure.savefig(path, metadata={"Date": None})
