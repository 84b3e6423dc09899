"""The weights and thresholds behind the defaults for motion. Lengths and ages are in L."""

import math
from dataclasses import dataclass, replace

from streamseg.inference.alerts import AlertRule, OfflineRule
from streamseg.inference.labelled import OrderTuning
from streamseg.motion.contrast import Contrast
from streamseg.motion.measures import Floors
from streamseg.motion.moments import Expectation, Pattern
from streamseg.motion.recurrence import Persistence, Similarity
from streamseg.motion.scale import ScaleRule


@dataclass(frozen=True)
class MotionTuning:
    """The named tuples explain their fields. Those that text has too mean the same.

    A source's `weight` is multiplied by the tempo to its `tempo_power`, and by the number of features to its
    `width_power`.
    """

    level: Expectation = Expectation(
        weight=1.39,
        tempo_power=0.787,
        width_power=0.325,
        mean_count=0.567,
        variance_count=0.263,
        variance=0.882,
        least_variance=0.0137,
        trend=0.299,
        spread=0.38,
    )
    speed: Expectation = Expectation(
        weight=0.642,
        tempo_power=0.147,
        width_power=-0.0968,
        mean_count=1.32,
        variance_count=2.09,
        variance=0.471,
        least_variance=0.00399,
        trend=0.0,
        spread=0.0,
    )
    pattern: Pattern = Pattern(weight=1.34, tempo_power=0.455, width_power=0.0, variance=0.193, freedom=3.94)
    level_contrast: Contrast = Contrast(
        weight=7.39,
        tempo_power=0.383,
        width_power=0.476,
        least=2.86,
        ratio=17.3,
        negligible=0.1,
        spread=0.25,
        noise=0.0,
    )
    speed_contrast: Contrast = Contrast(
        weight=5.67,
        tempo_power=0.775,
        width_power=0.392,
        least=0.423,
        ratio=7.26,
        negligible=0.1,
        spread=0.0,
        noise=0.03,
    )
    slope_contrast: Contrast = Contrast(
        weight=6.87,
        tempo_power=0.0,
        width_power=0.0,
        least=3.31,
        ratio=0.0,
        negligible=3e-5,
        spread=0.03,
        noise=0.0,
    )
    short_stretch: Similarity = Similarity(
        weight=1.28,
        tempo_power=0.49,
        width_power=-0.373,
        power=7.74,
        least_distance=0.169,
        concentration=9.14,
        novelty=0.321,
        memory=42.1,
    )
    long_stretch: Similarity = Similarity(
        weight=0.065,
        tempo_power=0.987,
        width_power=-0.234,
        power=10.0,
        least_distance=0.208,
        concentration=1.8,
        novelty=0.92,
        memory=90.6,
    )
    # How deep a dip of the variogram makes rhythm count by half in a quick stream.
    least_periodicity: float = 0.44
    persistence: Persistence = Persistence(
        weight=0.0366, tempo_power=1.54, width_power=0.503, opening_cost=6.25, opening=9.43
    )
    floors: Floors = Floors(stillness=0.00182, rounding=0.131, smoothness=0.0559, steadiness=0.29)
    code_weight: float = 0.02
    # These count codes, of which there are 50 to an L.
    concentration: float = 40.0
    code_memory: float = 200.0
    alpha: float = 0.1
    bigram_prior: float = 0.02
    prior_mass: float = 5.0
    leave_out_radius: float = 1.0
    # Far below 1, since evidence in motion is strong and a steady movement must stay whole.
    switches_per_length: float = 0.0365
    hazard_ramp: float = 3.41
    ramp_power: int = 11
    rule: AlertRule = AlertRule(
        radius=0.17,
        threshold=0.45,
        youngest=0.05,
        oldest=0.3,
        late_threshold=0.45,
        gap=0.22,
        last_gap=0.15,
        target_rate=0.0,  # Hazard control would cut up a long, steady movement.
        reach=0.19,
        long_step=0.15,
        watch_from=0.1,
        last_move_ratio=1.0,
        # Hindsight explains away short gestures sooner than false alerts.
        retract_below=1e-6,
        confirm_from=0.005,
    )
    scale: ScaleRule = ScaleRule()
    # How alike two segments must be for one to repeat the other.
    alike: float = 0.9
    offline_rule: OfflineRule = OfflineRule(
        leave_out_radius=3.0, own_weight=0.25, radius=0.13, gap=0.23, threshold=0.6
    )
    # For the chapters of one recording. Hindsight explains short gestures away, so its hazard is higher.
    chapter_rule: OfflineRule = offline_rule._replace(radius=0.17, gap=0.22, threshold=0.4)
    chapter_switches: float = 0.4
    order: OrderTuning = OrderTuning(
        weight=0.3, hazard_multiplier=1.0, restart_odds=0.1, return_odds=0.1, restart_exponent=1.0
    )
    # For a model's movements. `return_odds` is the chance of a new one. Restarts are as likely as without
    # labels, since two unknown movements may both be most like one known.
    movements: OrderTuning = OrderTuning(
        weight=1.5, hazard_multiplier=0.5, restart_odds=1.0, return_odds=0.2, restart_exponent=1.0
    )

    @property
    def ramp(self) -> tuple[float, int]:
        return self.hazard_ramp, self.ramp_power

    @property
    def contrasts(self) -> tuple[Contrast, ...]:
        """In the order of `contrast.KINDS`."""
        return self.level_contrast, self.speed_contrast, self.slope_contrast

    def for_chapters(self) -> "MotionTuning":
        return replace(self, offline_rule=self.chapter_rule, switches_per_length=self.chapter_switches)

    def plain(self) -> "MotionTuning":
        """The paper's model: codes alone, under a constant hazard, whose posterior needs a stricter rule."""
        rule = self.rule._replace(radius=0.13, threshold=0.607, late_threshold=0.682, gap=0.23, reach=0.12)
        return replace(self, code_weight=1.0, switches_per_length=1.0, hazard_ramp=math.inf, rule=rule)
