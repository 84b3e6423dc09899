"""Knows a message that was journalled, but whose acknowledgement never reached the broker.

The broker sends it again under the same packet number, marked as resent. That needs no `seq` from the sender.
"""

import struct
from collections import OrderedDict
from zlib import crc32

from streamseg_connectors.service.database import Database
from streamseg_connectors.session.messages import Arrival

# Far more than are ever unacknowledged, and far fewer than the 65,535 after which numbers come round.
REMEMBERED = 16_384
_MARK = struct.Struct("<HI")


class Receipts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: OrderedDict[int, int] = OrderedDict()
        self._unsaved = bytearray()
        self._doubt = 0
        for (marks,) in database.read("SELECT marks FROM receipts ORDER BY id"):
            for number, checksum in _MARK.iter_unpack(marks):
                self._remember(number, checksum)

    def is_known(self, arrival: Arrival) -> bool:
        """If it is not, it is from now on."""
        if arrival.packet is None:
            return False
        number, checksum = arrival.packet.number, crc32(arrival.payload, crc32(arrival.stream.encode()))
        if arrival.packet.is_resent and not self._doubt and self._recent.get(number) == checksum:
            return True
        self._remember(number, checksum)
        self._unsaved += _MARK.pack(number, checksum)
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
        self._doubt = 0
        self._database.write("DELETE FROM receipts")

    def _remember(self, number: int, checksum: int) -> None:
        # Where a broker reuses numbers this soon, a new message could pass for an old one that says the same.
        self._doubt = REMEMBERED if number in self._recent else max(self._doubt - 1, 0)
        self._recent[number] = checksum
        if len(self._recent) > REMEMBERED:
            self._recent.popitem(last=False)
