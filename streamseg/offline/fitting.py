"""Fits a corpus: runs the chains round by round, and can stop and go on between rounds."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from copy import deepcopy
from dataclasses import dataclass, field
from reprlib import repr as short_repr

import numpy as np

from streamseg.errors import RecordError, SettingsError, StateError
from streamseg.offline import paused
from streamseg.offline.archive import Archive
from streamseg.offline.chain import Chain
from streamseg.offline.methods import SAMPLED
from streamseg.offline.outcome import Fit, exact_fit, sampled_fit
from streamseg.offline.teaching import Labels, found_in, taught_by, with_movements
from streamseg.packing import pack, unpacked
from streamseg.records import Record
from streamseg.settings import METHODS, Settings, check_range

_ROUNDS = 30


@dataclass(frozen=True)
class Progress:
    """How many of each chain's iterations are done. `to_bytes()` gives what `fit` can `resume` from."""

    done: int
    total: int
    to_bytes: Callable[[], bytes] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Plan:
    method: str
    iterations: int
    chains: int

    @classmethod
    def of(cls, settings: Settings, method: str | None, iterations: int | None, chains: int) -> "Plan":
        if method is None:
            method = "paper" if settings.plain else "full"
        if method not in METHODS:
            raise SettingsError(f"no method is called {short_repr(method)}; use {', '.join(METHODS)}")
        if settings.levels > 1:
            raise SettingsError(
                "a fit has one level; give --levels to `run`, with the model that the fit makes"
            )
        if settings.plain and method == "full":
            raise SettingsError("the plain model is fitted by the method paper, not full")
        if iterations is None:
            iterations = SAMPLED[method].iterations if method in SAMPLED else 1
        check_range("iterations", iterations, 1, 10_000_000)
        check_range("chains", chains, 1, 64)
        return cls(method=method, iterations=iterations, chains=chains)


def fit(
    recordings: Mapping[str, Iterable[Record]],
    settings: Settings | None = None,
    *,
    labels: Labels | None = None,
    method: str | None = None,
    iterations: int | None = None,
    chains: int = 2,
    executor: Executor | None = None,
    progress: Callable[[Progress], object] | None = None,
    resume: bytes | None = None,
) -> Fit:
    """Learn the topics of whole recordings, and segment each in hindsight.

    Parameters
    ----------
    recordings
        Each name's records, as `Segmenter.update_many` takes them: all text, or all of one rig.
    labels
        Teaches movements: for a recording's name, a list such as `[(0, 120, "squat")]`, of half-open spans of
        frames. Without them, the method "full" finds the movements by itself.
    method
        "full", the live model with all its evidence; "paper", the switching-topic model as published, and
        the default with `plain`; "mallows", topics in a usual order, which "mallows-constrained" fixes and
        "mallows-uniform" ignores; or the comparisons "hmm", "even", "random" and "bayesseg".
    iterations, chains
        How long each chain runs, half of it as burn-in, and how many there are.
    executor
        A `ProcessPoolExecutor` runs the chains in parallel. The result is the same.
    progress, resume
        `progress` is called after each round. A fit of the same recordings goes on from any round's bytes.
    """
    if not isinstance(recordings, Mapping):
        raise TypeError(
            f"expected a dict from each recording's name to its records, not {type(recordings).__name__}"
        )
    if not isinstance(settings, Settings | None):
        raise TypeError(f"expected Settings, not {type(settings).__name__}")
    archive = Archive(Settings() if settings is None else settings)
    plan = Plan.of(archive.settings, method, iterations, chains)
    for name, records in recordings.items():
        try:
            archive.add(name, records)
        except (RecordError, SettingsError) as error:
            raise type(error)(f"recording {short_repr(name)}: {error}") from None
    fitting = Fitting(archive, plan, labels)
    if resume is not None:
        fitting.resume(resume)
    return fitting.finish(executor, progress)


class Fitting:
    def __init__(self, archive: Archive, plan: Plan, labels: Labels | None = None) -> None:
        self._archive, self._plan, settings = archive, plan, archive.settings
        self._material = archive.close(by_posture=plan.method != "full")
        self._taught = None if labels is None else taught_by(labels, archive)
        self._chains = [
            Chain(
                SAMPLED[plan.method].start(self._material, settings.learned_topics, random), plan.iterations
            )
            for random in np.random.default_rng(settings.seed).spawn(plan.chains)
            if plan.method in SAMPLED
        ]

    @property
    def done(self) -> int:
        return self._chains[0].done if self._chains else self._plan.iterations

    def finish(self, executor: Executor | None, progress: Callable[[Progress], object] | None) -> Fit:
        total, spread = self._plan.iterations, executor.map if executor else map
        while self.done < total:
            rounds = [math.ceil(total / _ROUNDS)] * len(self._chains)
            self._chains = list(spread(Chain.advanced, self._chains, rounds))
            if progress:
                progress(Progress(self.done, total, self._snapshot()))
        archive, material = self._archive, self._material
        result = (
            sampled_fit(archive, material, self._chains) if self._chains else exact_fit(archive, material)
        )
        known = self._taught or (found_in(result, archive) if self._plan.method == "full" else None)
        return with_movements(result, archive, known)

    def resume(self, data: bytes) -> None:
        with unpacked(data, paused.FORM) as fields:
            if fields["digest"] != self._digest():
                raise StateError("this fit was paused with other recordings, settings or method")
            paused.restore(self._chains, fields, self._material.corpus, self._archive.settings.learned_topics)

    def _snapshot(self) -> Callable[[], bytes]:
        fields = deepcopy(paused.saved_fields(self._chains))
        return lambda: pack(fields | {"digest": self._digest()}, paused.FORM)

    def _digest(self) -> str:
        """Settings count where they differ from the defaults, so that a new setting leaves it alone."""
        usual, corpus = vars(Settings()), self._material.corpus
        chosen = {name: value for name, value in vars(self._archive.settings).items() if value != usual[name]}
        # These were the defaults of fits that were paused by an earlier release.
        for name, value in (("language", "en"), ("segment_length", "1500w")):
            if chosen.get(name) == value:
                del chosen[name]
        digest = hashlib.sha256(json.dumps(chosen | vars(self._plan), sort_keys=True).encode())
        for array in (corpus.symbols, corpus.offsets, corpus.firsts):
            digest.update(array.tobytes())
        return digest.hexdigest()
