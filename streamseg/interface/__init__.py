"""What the connectors may use of the engine beyond its public names. Other programs cannot rely on it.

They may also import `column_roles`, `errors`, `events`, `records`, `rows`, `settings` and `units`, which need
no numba, and `packing` and `evaluation`. CI checks that they import nothing else.
"""

from streamseg.agenda.item import MAX_TEXT
from streamseg.agenda.parsing.fields import content_of
from streamseg.agenda.parsing.lines import LineError
from streamseg.agenda.reading import Reading, read
from streamseg.arrays import Floats, Ints
from streamseg.interface.line_clock import LineClock
from streamseg.motion.blocks import LONGEST_STEP
from streamseg.motion.body import Body
from streamseg.motion.channels import Channels
from streamseg.motion.clock import ASSUMED_RATE, Clock
from streamseg.motion.marker_names import coordinate, names_position, places_body
from streamseg.motion.repertoire import Repertoire
from streamseg.state.schema import CLOCK as TEXT_CLOCK_SCHEMA
from streamseg.state.schema import FORMAT as STATE_FORMAT
from streamseg.tables.batches import read_batch
from streamseg.tables.table import Table
from streamseg.text.detection import other_language
from streamseg.text.language import language_for
from streamseg.times.converter import Times
from streamseg.tuning import DEFAULT_TUNING

__all__ = [
    "ASSUMED_RATE",
    "DEFAULT_TUNING",
    "LONGEST_STEP",
    "MAX_TEXT",
    "STATE_FORMAT",
    "TEXT_CLOCK_SCHEMA",
    "Body",
    "Channels",
    "Clock",
    "Floats",
    "Ints",
    "LineClock",
    "LineError",
    "Reading",
    "Repertoire",
    "Table",
    "Times",
    "content_of",
    "coordinate",
    "language_for",
    "names_position",
    "other_language",
    "places_body",
    "read",
    "read_batch",
]
