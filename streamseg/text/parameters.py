"""The weights and thresholds behind the defaults for text. Lengths and ages are in L."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from streamseg.inference.alerts import AlertRule, OfflineRule
from streamseg.inference.labelled import OrderTuning
from streamseg.text.calibration import KappaFit, ProbabilityCalibration
from streamseg.text.cues import CueTable, shipped_table

# The values hold at this L.
REFERENCE_WORDS = 1500


class Offline(NamedTuple):
    """The values that differ in a fit. With a corpus known, every change of subject stands out more."""

    word_weight: float = 0.095
    speaker_weight: float = 0.03
    alpha: float = 0.3
    switches_per_length: float = 0.1
    hazard_ramp: float = 5.0
    memory: float = 600.0


class Primed(NamedTuple):
    """The values that differ in a stream that starts from a model.

    A word that the model lacks is taken to have `newcomer_share` of the talk. Beside a model's counts the
    stream's own would not tell, and the repeats of new jargon would join its segments into one.
    """

    alpha: float = 0.3
    switches_per_length: float = 0.5
    newcomer_share: float = 5e-4


@dataclass(frozen=True)
class TextTuning:
    # Words come in bursts and speakers in runs, so their log-likelihoods would be overconfident at 1.
    word_weight: float = 0.12
    speaker_weight: float = 0.04
    cue_weight: float = 1.25
    # How many words a segment must hold before it trusts its own counts as much as the topics (kappa).
    # A stream starts from this, and then finds its own.
    concentration: float = 300.0
    kappa_fit: KappaFit = KappaFit()
    # Over how many content words a word's weight as a source of repeats decays by a factor of e.
    # Talk drifts at its own speed, so this alone does not follow L.
    memory: float = 900.0
    # How many words' worth of the language's frequencies all topics together start from.
    language_weight: float = 2000.0
    # What a word that the model lacks adds to those, in all topics together.
    newcomer_count: float = 0.0
    alpha: float = 0.1
    # As in `TokenModel` and `Batching`.
    shrinkage: float = 15_000.0
    leave_out_radius: float = 0.3
    switches_per_length: float = 1.1
    # The rate of the `Ramp`; and that while there are labels, which would otherwise flicker.
    hazard_ramp: float = 12.0
    hazard_ramp_with_labels: float = 5.0
    rule: AlertRule = AlertRule()
    probability: ProbabilityCalibration = ProbabilityCalibration(marked=0.45)
    # How similar two segments must be for one to repeat the other.
    alike: float = 0.4
    offline_rule: OfflineRule = OfflineRule(
        leave_out_radius=3.0, own_weight=0.25, radius=0.075, gap=0.15, threshold=0.5
    )
    offline: Offline = Offline()
    primed: Primed = Primed()
    order: OrderTuning = OrderTuning(
        weight=0.1, hazard_multiplier=2.0, restart_odds=0.6, return_odds=0.05, restart_exponent=2.0
    )
    cues: CueTable = field(default_factory=shipped_table)

    def word_weight_at(self, concentration: float) -> float:
        """Words that come less in bursts say more each."""
        return min(self.word_weight * math.pow(concentration / self.concentration, 0.35), 1.0)

    def for_fit(self) -> Self:
        return replace(self, **self.offline._asdict())

    def primed_by(self, words: float) -> Self:
        """Interpolate towards `primed` in proportion to the model's word count."""
        share, primed = words / (words + self.language_weight), self.primed

        def between(cold: float, warm: float) -> float:
            return float(cold ** (1 - share) * warm**share)

        return replace(
            self,
            alpha=between(self.alpha, primed.alpha),
            switches_per_length=between(self.switches_per_length, primed.switches_per_length),
            newcomer_count=primed.newcomer_share * words,
        )

    def at_length(self, words: float) -> Self:
        """Counts follow L."""
        scale = words / REFERENCE_WORDS
        return replace(
            self,
            word_weight=weight_at(words, self.word_weight, 0.45),
            probability=self.probability.at_length(words),
            concentration=self.concentration * scale,
            shrinkage=self.shrinkage * scale,
            language_weight=self.language_weight * scale,
        )


def weight_at(words: float, weight: float, power: float = 0.75) -> float:
    """A word weighs more where L has fewer `words`, though not in proportion: chance grows too."""
    return float(min(weight / (words / REFERENCE_WORDS) ** power, 1.0))
