"""Knows a message that was journalled, but whose acknowledgement was lost, or forgotten in a broker's crash.

It comes again under the same packet number, marked as resent. That needs no `seq` from the sender. The number
alone says nothing: a broker that starts from an older save uses the numbers since then again.
"""

import struct
from collections import OrderedDict
from contextlib import closing
from zlib import crc32

from streamseg_connectors.service.database import Database
from streamseg_connectors.session.messages import Arrival

# More than are unacknowledged or taken between two of a broker's saves, and fewer than there are numbers.
REMEMBERED = 32_768
# A broker's usual window. Behind a whole window of repeats, it may have queued more that it does not mark.
WINDOW = 20
# A packet number, and a checksum of the stream's name and the payload.
_MARK = struct.Struct("<HI")


class Receipts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: OrderedDict[bytes, None] = OrderedDict()
        self._unsaved = bytearray()
        self._previous, self._repeats_in_a_row = (0, 0), 0
        rows, size = [], 0
        with closing(database.read("SELECT marks FROM receipts ORDER BY id DESC")) as stored:
            while size < REMEMBERED * _MARK.size and (row := stored.fetchone()):
                rows.append(row["marks"])
                size += len(rows[-1])
        marks = b"".join(reversed(rows))
        for at in range(0, size, _MARK.size):
            self._remember(marks[at : at + _MARK.size])

    def is_known(self, arrival: Arrival) -> bool:
        """If it is not, it is from now on."""
        if arrival.packet is None:
            return False
        number, stream = arrival.packet.number, crc32(arrival.stream.encode())
        marks = [_MARK.pack(number, crc32(arrival.payload, stream))]
        has_had = marks[0] in self._recent
        if has_had or (number, stream) == self._previous:
            # No packet has the number 0. Its mark says that this stream's numbers are reused so soon that a
            # new message could pass for an old one that says the same.
            doubt = _MARK.pack(0, stream)
            may_repeat = arrival.packet.is_resent or self._repeats_in_a_row >= WINDOW
            if has_had and may_repeat and doubt not in self._recent:
                self._repeats_in_a_row += 1
                return True
            marks.append(doubt)
        self._previous, self._repeats_in_a_row = (number, stream), 0
        for mark in marks:
            self._remember(mark)
            self._unsaved += mark
        return False

    def save(self) -> None:
        if self._unsaved:
            self._database.write("INSERT INTO receipts (marks) VALUES (?)", bytes(self._unsaved))
            self._unsaved.clear()

    def trim(self) -> None:
        self._database.write(
            "DELETE FROM receipts WHERE id <= (SELECT max(id) FROM receipts) - ?", REMEMBERED
        )

    def clear(self) -> None:
        """A new session numbers its packets anew."""
        self._recent.clear()
        self._previous = 0, 0
        self._database.write("DELETE FROM receipts")

    def _remember(self, mark: bytes) -> None:
        self._recent[mark] = None
        self._recent.move_to_end(mark)
        if len(self._recent) > REMEMBERED:
            self._recent.popitem(last=False)
