"""The weights and thresholds behind the defaults. Lengths and ages are in units of L.

`scripts/tune_text.py` searches those for live text, `tune_models.py` those for fits and for streams that
start from a model, `tune_agenda.py` those for agendas, and `tune_motion.py` those for motion.
`docs/results.md` says how they were settled, and on what data.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from streamseg.inference.alerts import AlertRule
from streamseg.inference.credence import Credence
from streamseg.labels.seeds import Seeding
from streamseg.motion.measures import Floors
from streamseg.motion.moments import Breadth, Expectation
from streamseg.motion.recurrence import Likeness
from streamseg.motion.reversals import Corner
from streamseg.text.cohesion import Calibration
from streamseg.text.cues import CueTable, shipped_table

# Text's values hold at this L.
REFERENCE_WORDS = 1500


class Hindsight(NamedTuple):
    """What an offline fit adds.

    Topics score a unit without the counts that lie within `blind` of it, and lean towards its recording's own
    frequencies by `own_weight`. A boundary's probability is summed over `radius`, and boundaries are at
    least `gap` apart.
    """

    blind: float
    own_weight: float
    radius: float
    gap: float
    threshold: float


class Offline(NamedTuple):
    """What a fit of text weighs otherwise. With a corpus known, every change of subject stands out more."""

    word_weight: float = 0.095
    speaker_weight: float = 0.03
    alpha: float = 0.3
    switches_per_length: float = 0.1
    maturing: float = 5.0
    memory: float = 600.0


class Primed(NamedTuple):
    """The same for a stream of text that starts from a model.

    A word that the model lacks is taken to have `newcomer_share` of the talk. Beside a model's counts the
    stream's own would not tell, and the repeats of new jargon would glue its segments together.
    """

    alpha: float = 0.3
    switches_per_length: float = 0.5
    newcomer_share: float = 5e-4


class OrderTuning(NamedTuple):
    """For following a model's order. `inference.labelled.Ordering` explains the odds."""

    weight: float
    pace: float
    restart: float
    returning: float
    reticence: float


@dataclass(frozen=True)
class AgendaTuning:
    """The same for an agenda. Meetings may begin with a short opening, and may digress at any time."""

    seeding: Seeding = Seeding(
        share=0.01,
        weight=0.2,
        herald_share=0.08,
        herald_weight=0.8,
        ahead=25.0,
        behind=8.0,
        freshness=80.0,
        language_weight=3000.0,
        habit_floor=0.02,
        habit_span=100.0,
    )
    presence: float = 0.95
    dispersion: float = 2.7
    pace: float = 0.9
    restart: float = 0.6
    reticence: float = 2.0
    returning: float = 0.02
    digression: float = 0.05
    off_restart: float = 0.5
    opening_chance: float = 0.4
    opening_pace: float = 8.0
    rule: AlertRule = AlertRule(
        radius=0.085, threshold=0.45, late_threshold=0.55, retract_below=0.05, aim=None
    )


@dataclass(frozen=True)
class MotionTuning:
    """The named tuples explain their fields. Those that text has too mean the same."""

    level: Expectation = Expectation(
        weight=0.179,
        mean_count=0.0995,
        variance_count=1.75,
        variance=0.379,
        least_variance=0.0259,
        freedom=6.49,
        jitter_power=0.105,
        tempo_power=0.495,
    )
    speed: Expectation = Expectation(
        weight=0.781,
        mean_count=0.338,
        variance_count=5.16,
        variance=0.554,
        least_variance=0.0273,
        freedom=8.26,
        jitter_power=0.0343,
        tempo_power=0.34,
    )
    shake: Expectation = Expectation(
        weight=0.444,
        mean_count=0.531,
        variance_count=19.0,
        variance=0.934,
        least_variance=0.0403,
        freedom=4.43,
        jitter_power=0.064,
        tempo_power=0.402,
    )
    floors: Floors = Floors(stillness=0.00182, rounding=0.131, smoothness=0.0559, steadiness=0.29)
    breadth: Breadth = Breadth(power=0.426, most=32.8, newcomer_cost=0.5)
    # In blocks: how long a segment remembers its own posture and energy.
    memory: float = 300.0
    likeness: Likeness = Likeness(
        short_weight=0.423,
        long_weight=0.287,
        short_power=4.5,
        long_power=8.83,
        concentration=0.762,
        least_distance=0.00999,
        misalignment=0.151,
        novelty=0.267,
        memory=21.6,
        tempo_power=0.447,
        jitter_power=0.0382,
    )
    corner: Corner = Corner(weight=4.0, clarity=30.0, straightness=0.01)
    code_weight: float = 0.0439
    # These count codes, of which there are 50 to an L.
    concentration: float = 40.0
    code_memory: float = 200.0
    doubt: float = 500.0
    alpha: float = 0.1
    bigram_prior: float = 0.02
    prior_mass: float = 5.0
    switches_per_length: float = 0.05
    maturing: float = 5.01
    # `maturing` is multiplied by the tempo to this power.
    maturing_power: float = 0.12
    patience: int = 6
    rule: AlertRule = AlertRule(
        radius=0.13,
        threshold=0.607,
        youngest=0.05,
        oldest=0.3,
        late_threshold=0.682,
        gap=0.23,
        last_gap=0.15,
        aim=None,
        reach=0.12,
        long_step=0.15,
        watch_from=0.1,
        retract_below=1e-6,
    )
    # How alike two segments must be for one to repeat the other.
    alike: float = 0.9
    hindsight: Hindsight = Hindsight(blind=3.0, own_weight=0.25, radius=0.13, gap=0.23, threshold=0.6)
    order: OrderTuning = OrderTuning(weight=0.3, pace=1.0, restart=0.1, returning=0.1, reticence=1.0)

    def maturing_at(self, tempo: float) -> float:
        """Slow movement takes longer to show what it is, so its segments do not end as young."""
        return float(self.maturing * tempo**self.maturing_power)


@dataclass(frozen=True)
class Tuning:
    # Words come in bursts and speakers in runs, so their log-likelihoods would be overconfident at 1.
    word_weight: float = 0.12
    speaker_weight: float = 0.04
    cue_weight: float = 1.25
    # How many words a segment must hold before it trusts its own counts as much as the topics (kappa).
    # A stream starts from this, and then finds its own.
    concentration: float = 300.0
    calibration: Calibration = Calibration()
    # Over how many content words a word's pull towards being repeated shrinks by a factor of e.
    # Talk drifts at its own pace, so this alone does not follow L.
    memory: float = 900.0
    # How many words' worth of the language's frequencies all topics together start from.
    language_weight: float = 2000.0
    # What a word that the model lacks adds to those, in all topics together.
    newcomer_count: float = 0.0
    alpha: float = 0.1
    # How many words the topics must have learned from before they get half the say.
    doubt: float = 15_000.0
    # Rejuvenation scores a turn without the counts that lie so near it, which would explain its repeats away.
    blind: float = 0.3
    switches_per_length: float = 1.1
    # A segment of age x ends with its odds multiplied by 1 - exp(-maturing * x).
    maturing: float = 12.0
    # The same while an agenda or an order is followed, whose labels would otherwise flicker.
    maturing_on_course: float = 5.0
    rule: AlertRule = field(default_factory=AlertRule)
    credence: Credence = Credence(marked=0.45)
    alike: float = 0.4
    hindsight: Hindsight = Hindsight(blind=3.0, own_weight=0.25, radius=0.075, gap=0.15, threshold=0.5)
    offline: Offline = Offline()
    primed: Primed = Primed()
    order: OrderTuning = OrderTuning(weight=0.1, pace=2.0, restart=0.6, returning=0.05, reticence=2.0)
    agenda: AgendaTuning = AgendaTuning()
    motion: MotionTuning = MotionTuning()
    cues: CueTable = field(default_factory=shipped_table)

    def word_weight_at(self, concentration: float) -> float:
        """Words that come less in bursts say more each."""
        return float(min(self.word_weight * (concentration / self.concentration) ** 0.35, 1.0))

    def in_hindsight(self) -> "Tuning":
        return replace(self, **self.offline._asdict())

    def primed_by(self, words: float) -> "Tuning":
        """For a stream that starts from a model of so many words: as far towards `primed` as it has a say."""
        say, primed = words / (words + self.language_weight), self.primed

        def between(cold: float, warm: float) -> float:
            return float(cold ** (1 - say) * warm**say)

        return replace(
            self,
            alpha=between(self.alpha, primed.alpha),
            switches_per_length=between(self.switches_per_length, primed.switches_per_length),
            newcomer_count=primed.newcomer_share * words,
        )

    def at_length(self, words: float) -> "Tuning":
        """Counts follow L. A word weighs more in a shorter segment, though not in full: chance grows too."""
        scale, seeding = words / REFERENCE_WORDS, self.agenda.seeding

        def scaled(weight: float, power: float = 0.75) -> float:
            return float(min(weight / scale**power, 1.0))

        return replace(
            self,
            word_weight=scaled(self.word_weight, 0.45),
            order=self.order._replace(weight=scaled(self.order.weight)),
            agenda=replace(self.agenda, seeding=seeding._replace(weight=scaled(seeding.weight))),
            credence=self.credence.at_length(words),
            concentration=self.concentration * scale,
            doubt=self.doubt * scale,
            language_weight=self.language_weight * scale,
        )


DEFAULT_TUNING = Tuning()
