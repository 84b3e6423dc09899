"""All weights and thresholds behind the defaults. Each subject keeps its own, and this joins them.

`scripts/tune_text.py` searches those for live text, `tune_models.py` those for fits and for streams that
start from a model, `tune_agenda.py` those for agendas, and `tune_motion.py` those for motion.
`docs/results.md` says how they were settled, and on what data.
"""

from dataclasses import dataclass, replace
from typing import Self

from streamseg.labels.models import AgendaTuning
from streamseg.motion.parameters import MotionTuning
from streamseg.text.parameters import TextTuning


@dataclass(frozen=True)
class Tuning(TextTuning):
    agenda: AgendaTuning = AgendaTuning()
    motion: MotionTuning = MotionTuning()

    def for_chapters(self) -> Self:
        return replace(super().for_chapters(), motion=self.motion.for_chapters())


DEFAULT_TUNING = Tuning()
