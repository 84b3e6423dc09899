"""The weights and thresholds behind the defaults for text. Lengths and ages are in L."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from streamseg.inference.alerts import AlertRule, OfflineRule
from streamseg.inference.labelled import OrderTuning
from streamseg.inference.places import Logit
from streamseg.text.calibration import KappaFit
from streamseg.text.cues import CueTable, shipped_table
from streamseg.text.scale import LengthPrior

# The values hold at this L.
REFERENCE_WORDS = 1500
# A model of so many content words moves the values halfway to `Primed`.
_HALF_PRIMED = 2_000


class Offline(NamedTuple):
    """The values that differ in a fit. With a corpus known, every change of subject stands out more."""

    word_weight: float = 0.095
    speaker_weight: float = 0.03
    cue_weight: float = 1.3
    alpha: float = 0.3
    switches_per_length: float = 0.1
    hazard_ramp: float = 5.0
    memory: float = 600.0
    language_weight: float = 2000.0
    density_weight: float = 0.0
    kappa_ratio: float = 1.0
    memory_power: float = 0.0


class Primed(NamedTuple):
    """The values that differ in a stream that starts from a model.

    A word that the model lacks is taken to have `newcomer_share` of the talk. Beside a model's counts the
    stream's own would not tell, and the repeats of new jargon would join its segments into one.
    """

    alpha: float = 0.3
    switches_per_length: float = 1.3
    newcomer_share: float = 5e-4


@dataclass(frozen=True)
class TextTuning:
    # Words come in bursts and speakers in runs, so their log-likelihoods would be overconfident at 1.
    word_weight: float = 0.16
    speaker_weight: float = 0.02
    cue_weight: float = 1.0
    # On the density of keywords after a turn, which only hindsight can measure against the whole recording.
    density_weight: float = 0.0
    # How many words a segment must hold before it trusts its own counts as much as the topics (kappa).
    # A stream starts from this, and then finds its own.
    concentration: float = 300.0
    kappa_fit: KappaFit = KappaFit()
    # The filter's kappa over the fitted one. A larger kappa makes less of the few words of a young segment.
    kappa_ratio: float = 2.3
    # Beyond this the few repeats of terse talk or prose would count for nothing.
    most_kappa: float = 1_200.0
    length_prior: LengthPrior = LengthPrior()
    # Over how many content words a word's weight as a source of repeats decays by a factor of e.
    # Talk drifts at its own speed, so this alone does not follow L.
    memory: float = 450.0
    # In hindsight it grows as this power of kappa, or the repeats of talk with few would count for nothing.
    memory_power: float = 0.0
    # How many words' worth of the language's frequencies all topics together start from. The more, the
    # longer an old segment owes its lead to knowing the stream's jargon, and the fewer early switches.
    language_weight: float = 900.0
    # What a word that the model lacks adds to those, in all topics together.
    newcomer_count: float = 0.0
    alpha: float = 0.1
    # As in `TokenModel` and `Batching`.
    shrinkage: float = 15_000.0
    leave_out_radius: float = 0.15
    switches_per_length: float = 0.9
    # The rate of the `Ramp`; and that while there are labels, which would otherwise flicker.
    hazard_ramp: float = 15.0
    hazard_ramp_with_labels: float = 5.0
    rule: AlertRule = AlertRule(
        radius=0.08,
        threshold=0.3,
        youngest=0.05,
        late_threshold=0.34,
        gap=0.15,
        reach=0.2,
        last_move_ratio=1.0,
        retract_below=0.1,
        confirm_from=0.24,
        watch_from=0.265,
        target_rate=0.3,
        ease_power=0.35,
        logit=Logit(placement=0.3, slack=0.02, bias=-1.18, log_odds=0.14, nearby=1.98, later=-1.29),
    )
    # How similar two segments must be for one to repeat the other.
    alike: float = 0.4
    offline_rule: OfflineRule = OfflineRule(
        leave_out_radius=3.0, own_weight=0.25, radius=0.075, gap=0.15, threshold=0.5
    )
    offline: Offline = Offline()
    # For the chapters of one recording. The radius and the gap shrink as L grows from 500 to 1,250 words.
    chapter_rule: OfflineRule = OfflineRule(
        leave_out_radius=1.0, own_weight=0.25, radius=0.2, gap=0.24, threshold=0.3
    )
    chapters: Offline = Offline(
        word_weight=0.11,
        speaker_weight=0.02,
        cue_weight=1.0,
        alpha=0.1,
        switches_per_length=0.7,
        hazard_ramp=5.0,
        memory=300.0,
        language_weight=900.0,
        density_weight=0.2,
        kappa_ratio=1.5,
        memory_power=0.75,
    )
    primed: Primed = Primed()
    order: OrderTuning = OrderTuning(
        weight=0.1, hazard_multiplier=2.0, restart_odds=0.6, return_odds=0.05, restart_exponent=2.0
    )
    cues: CueTable = field(default_factory=shipped_table)

    def word_weight_at(self, concentration: float) -> float:
        """Words that come less in bursts say more each, but never more than at full weight."""
        return min(self.word_weight * math.pow(concentration / self.concentration, 0.3), 1.0)

    def plain(self) -> Self:
        """As the model was published: full weights, a constant hazard, and the posterior as it is."""
        return replace(
            self,
            word_weight=1.0,
            shrinkage=0.0,
            switches_per_length=1.0,
            hazard_ramp=math.inf,
            hazard_ramp_with_labels=math.inf,
            rule=AlertRule(),
        )

    def for_fit(self) -> Self:
        return replace(self, **self.offline._asdict())

    def for_chapters(self) -> Self:
        return replace(self, offline_rule=self.chapter_rule, **self.chapters._asdict())

    def primed_by(self, words: float) -> Self:
        """Interpolate towards `primed` in proportion to the model's word count."""
        share, primed = words / (words + _HALF_PRIMED), self.primed

        def between(cold: float, warm: float) -> float:
            return float(cold ** (1 - share) * warm**share)

        return replace(
            self,
            alpha=between(self.alpha, primed.alpha),
            switches_per_length=between(self.switches_per_length, primed.switches_per_length),
            newcomer_count=primed.newcomer_share * words,
        )

    def at_length(self, words: float) -> Self:
        """Kappa comes out much the same at any L, so it does not follow."""
        scale = words / REFERENCE_WORDS
        return replace(
            self,
            word_weight=self.word_weight / scale**0.8,
            shrinkage=self.shrinkage * scale,
            language_weight=self.language_weight * min(scale, 1.0),
        )


def weight_at(words: float, weight: float) -> float:
    """A word weighs more where L has fewer `words`, though not in proportion: chance grows too."""
    return float(min(weight / (words / REFERENCE_WORDS) ** 0.75, 1.0))
