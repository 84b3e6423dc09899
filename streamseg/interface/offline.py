"""What the connectors may use of fits and of their models. A live stream loads none of it."""

from streamseg.motion.controllers import Controller, trajectories
from streamseg.offline.archive import Archive
from streamseg.offline.cutting import Layout
from streamseg.offline.fitting import Fitting, Plan, Progress
from streamseg.offline.hindsight import Hindsight
from streamseg.offline.methods import SAMPLED
from streamseg.offline.outcome import Convergence, Fit
from streamseg.offline.segmentation import check_choice
from streamseg.order import Order

__all__ = [
    "SAMPLED",
    "Archive",
    "Controller",
    "Convergence",
    "Fit",
    "Fitting",
    "Hindsight",
    "Layout",
    "Order",
    "Plan",
    "Progress",
    "check_choice",
    "trajectories",
]
