"""Interprets motion's topics as controllers (the paper's section 3.3): Markov chains over posture codes."""

from dataclasses import dataclass

import numpy as np

from streamseg.arrays import Floats
from streamseg.motion.measures import LEVEL, VARIANCE
from streamseg.motion.repertoire import Repertoire

# How many steps a controller's chain is run for: half an L, which by default is the paper's five seconds.
STEPS = 25
# The controller that changes code least is "stillness" if it does so at most this share of the overall rate.
STILL_BELOW = 1 / 3
LEADING = 4
_PATHS = 12


@dataclass(frozen=True, kw_only=True)
class Controller:
    """`share` is its share of all steps, and `stays` the share of its steps that keep their code.

    `posture` is the mean posture after `STEPS` steps, in the channels' own units.
    `leads` has the channels that end furthest from their mean, and by how many standard deviations.
    `focus` is 1 if it ends in one posture, and 0 if its ends vary as much as all postures do.
    """

    share: float
    stays: float
    is_stillness: bool
    posture: dict[str, float]
    leads: dict[str, float]
    focus: float

    def goal(self) -> str:
        """`leads`, in words."""
        leads = ", ".join(f"{name} {lead:+.1f}" for name, lead in self.leads.items())
        return f"stillness; {leads}".rstrip("; ") if self.is_stillness else leads


@dataclass(frozen=True, kw_only=True)
class Controllers:
    """One for each topic. The two shares are None in a model of a live stream, which does not keep them."""

    codes: int
    explained_variance: float | None
    changes_within_segments: float | None
    controllers: tuple[Controller, ...]


def analyse(repertoire: Repertoire, counts: Floats, absolute: bool) -> Controllers:
    present = repertoire.scales[LEVEL, :, VARIANCE] > 0
    names = np.array(repertoire.body(absolute).features, object)[present].tolist()
    postures = (repertoire.centres[LEVEL].T + repertoire.zeros)[:, present]
    spreads = np.sqrt(repertoire.scales[LEVEL, present, VARIANCE])
    (origins, ends), totals = repertoire.bigrams.T, counts.sum(axis=0)
    stays = counts[origins == ends].sum(axis=0) / totals.clip(1e-9)
    usual_moves = counts[origins != ends].sum() / totals.sum()
    visits = np.bincount(ends, counts.sum(axis=1), len(postures)).astype(np.float64)
    mean, variance = _moments(postures / spreads, visits)

    def controller(topic: int) -> Controller:
        steps = _step_counts(repertoire, counts[:, topic])
        goal, scatter = (
            _moments(postures / spreads, _end_weights(steps)) if totals[topic] else (mean, variance)
        )
        leading = np.argsort(-abs(goal - mean), kind="stable")[: LEADING if totals[topic] else 0].tolist()
        return Controller(
            share=float(totals[topic] / totals.sum()),
            stays=float(stays[topic]),
            is_stillness=bool(topic == stays.argmax() and 1 - stays[topic] <= STILL_BELOW * usual_moves),
            posture=dict(zip(names, (goal * spreads).tolist(), strict=True)),
            leads={names[feature]: float(goal[feature] - mean[feature]) for feature in leading},
            focus=max(1 - scatter / variance, 0.0) if variance else 1.0,
        )

    return Controllers(
        codes=len(postures),
        explained_variance=repertoire.explained_variance,
        changes_within_segments=repertoire.changes_within_segments,
        controllers=tuple(map(controller, range(len(totals)))),
    )


def trajectories(repertoire: Repertoire, counts: Floats) -> tuple[Floats, list[Floats]]:
    """In the postures' first two principal components: the codes, and each controller's paths.

    Paths are start x step x 2: the expected posture, from the codes that the controller leaves most often.
    """
    variances = repertoire.scales[LEVEL, :, VARIANCE]
    postures = repertoire.centres[LEVEL].T / np.sqrt(np.where(variances > 0, variances, np.inf))
    postures -= postures.mean(axis=0)
    plane = np.pad(postures @ np.linalg.svd(postures, full_matrices=False)[2][:2].T, [(0, 0), (0, 1)])[:, :2]

    def paths(steps: Floats) -> Floats:
        transitions, expected = _transition_matrix(steps), [plane]
        for _ in range(STEPS):
            expected.append(transitions @ expected[-1])
        starts = np.argsort(-steps.sum(axis=1), kind="stable")[: min(_PATHS, steps.any(axis=1).sum())]
        return np.stack(expected, axis=1)[starts]

    return plane, [paths(_step_counts(repertoire, each)) for each in counts.T]


def _step_counts(repertoire: Repertoire, counts: Floats) -> Floats:
    steps = np.zeros((repertoire.centres.shape[-1],) * 2)
    steps[*repertoire.bigrams.T] = counts
    return steps


def _transition_matrix(steps: Floats) -> Floats:
    """Transition probabilities. A code with no counted step is absorbing."""
    weights = steps.sum(axis=1)
    return np.asarray((steps + np.diag(weights == 0)) / np.where(weights, weights, 1)[:, None])


def _end_weights(steps: Floats) -> Floats:
    """The weight on each code after `STEPS` steps, starting from the codes' own frequencies."""
    weights, transitions = steps.sum(axis=1), _transition_matrix(steps)
    for _ in range(STEPS):
        weights = weights @ transitions
    return np.asarray(weights)


def _moments(postures: Floats, weights: Floats) -> tuple[Floats, float]:
    mean = np.average(postures, axis=0, weights=weights)
    return mean, float(np.average(((postures - mean) ** 2).sum(axis=1), weights=weights))
