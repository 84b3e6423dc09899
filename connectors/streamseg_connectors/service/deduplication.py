"""Detects the redelivery of a journalled message whose PUBACK was lost, or forgotten in a broker's crash.

It comes again with the same packet identifier and the DUP flag, so this needs no `seq` from the sender. The
identifier alone is not enough: a broker that starts from an older save reuses identifiers.
"""

import struct
from collections import OrderedDict
from contextlib import closing
from zlib import crc32

from streamseg_connectors.service.database import Database
from streamseg_connectors.session.messages import Arrival

# More than can be unacknowledged or arrive between two broker saves; fewer than there are identifiers.
CAPACITY = 32_768
# A broker's usual in-flight window. After a whole window of duplicates, more may follow without DUP.
WINDOW = 20
# A packet number, and a checksum of the stream's name and the payload.
_FINGERPRINT = struct.Struct("<HI")


class Deduplicator:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: OrderedDict[bytes, None] = OrderedDict()
        self._unsaved = bytearray()
        self._previous, self._repeats_in_a_row = (0, 0), 0
        rows, size = [], 0
        with closing(database.read("SELECT marks FROM receipts ORDER BY id DESC")) as stored:
            while size < CAPACITY * _FINGERPRINT.size and (row := stored.fetchone()):
                rows.append(row["marks"])
                size += len(rows[-1])
        fingerprints = b"".join(reversed(rows))
        for at in range(0, size, _FINGERPRINT.size):
            self._remember(fingerprints[at : at + _FINGERPRINT.size])

    def is_duplicate(self, arrival: Arrival) -> bool:
        """A message that is no duplicate is remembered."""
        if arrival.packet is None:
            return False
        number, stream = arrival.packet.number, crc32(arrival.stream.encode())
        fingerprints = [_FINGERPRINT.pack(number, crc32(arrival.payload, stream))]
        is_seen = fingerprints[0] in self._recent
        if is_seen or (number, stream) == self._previous:
            # No packet has the number 0, so that fingerprint flags a stream whose numbers are reused so soon
            # that a new message with the same payload could pass for a duplicate.
            reuse_flag = _FINGERPRINT.pack(0, stream)
            may_repeat = arrival.packet.is_resent or self._repeats_in_a_row >= WINDOW
            if is_seen and may_repeat and reuse_flag not in self._recent:
                self._repeats_in_a_row += 1
                return True
            fingerprints.append(reuse_flag)
        self._previous, self._repeats_in_a_row = (number, stream), 0
        for fingerprint in fingerprints:
            self._remember(fingerprint)
            self._unsaved += fingerprint
        return False

    def save(self) -> None:
        if self._unsaved:
            self._database.write("INSERT INTO receipts (marks) VALUES (?)", bytes(self._unsaved))
            self._unsaved.clear()

    def trim(self) -> None:
        self._database.write("DELETE FROM receipts WHERE id <= (SELECT max(id) FROM receipts) - ?", CAPACITY)

    def clear(self) -> None:
        """A new session numbers its packets anew."""
        self._recent.clear()
        self._previous = 0, 0
        self._database.write("DELETE FROM receipts")

    def _remember(self, fingerprint: bytes) -> None:
        self._recent[fingerprint] = None
        self._recent.move_to_end(fingerprint)
        if len(self._recent) > CAPACITY:
            self._recent.popitem(last=False)
