"""The weights and thresholds behind the defaults for text. Lengths and ages are in units of L.

`scripts/tune_text.py` searches them on the AMI, ICSI and committee meetings credited in `docs/results.md`.
"""

from dataclasses import dataclass, field, replace

from streamseg.evidence.cues import CueTable, shipped_table
from streamseg.inference.alerts import AlertRule

# The values hold at this L.
REFERENCE_WORDS = 1500


@dataclass(frozen=True)
class Tuning:
    # Words come in bursts and speakers in runs, so their log-likelihoods would be overconfident at 1.
    word_weight: float = 0.1
    speaker_weight: float = 0.06
    cue_weight: float = 1.4
    # How many words a segment must hold before it trusts its own counts as much as the topics (kappa).
    concentration: float = 300.0
    # Over how many content words a word's pull towards being repeated shrinks by a factor of e.
    # Talk drifts at its own pace, so this alone does not follow L.
    memory: float = 600.0
    # How many words' worth of the language's frequencies all topics together start from.
    language_weight: float = 2000.0
    alpha: float = 0.1
    # How many words the topics must have learned from before they get half the say.
    doubt: float = 15_000.0
    switches_per_length: float = 1.4
    # A segment of age x ends with its odds multiplied by 1 - exp(-maturing * x).
    maturing: float = 5.0
    rule: AlertRule = field(default_factory=AlertRule)
    cues: CueTable = field(default_factory=shipped_table)

    def at_length(self, words: float) -> "Tuning":
        """Counts follow L. A word weighs more in a shorter segment, though not in full: chance grows too."""
        scale = words / REFERENCE_WORDS
        return replace(
            self,
            word_weight=min(self.word_weight / scale**0.75, 1.0),
            concentration=self.concentration * scale,
            doubt=self.doubt * scale,
            language_weight=self.language_weight * scale,
        )


DEFAULT_TUNING = Tuning()
