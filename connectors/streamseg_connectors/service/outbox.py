"""The outbox. A message is stored before it is sent, and deleted once the broker has had time to save it."""

from collections.abc import Mapping

from streamseg_connectors.service.database import Database
from streamseg_connectors.session.deliveries import IN_FLIGHT, Deliveries, Refusal
from streamseg_connectors.session.messages import Channel, OutboundMessage
from streamseg_connectors.session.summary import Summary


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.deliveries = Deliveries()
        self._last = self._last_stored()
        self._read: int = (database.value("SELECT min(id) FROM outbox") or self._last + 1) - 1

    @property
    def unsent(self) -> int:
        """The number of messages still to publish, without those that the broker refuses."""
        return self._last - self._read + self.deliveries.unsent

    def add(self, stream: str, channel: Channel, payload: str) -> None:
        self._last += 1
        self._database.write("INSERT INTO outbox VALUES (?, ?, ?, ?)", self._last, stream, channel, payload)

    def add_states(self) -> None:
        """Queue the `state` of every stream that has one."""
        for name, saved in self._database.read("SELECT name, summary FROM streams"):
            if (summary := Summary.from_json(saved)).live or summary.next_seq:
                self.add(name, "state", summary.state_payload(name))

    def next_batch(self) -> list[OutboundMessage]:
        """The messages that can be published now. Call it after a commit."""
        batch = self.deliveries.next_batch()
        while not batch and self._read < self._last and self.deliveries.wants_more:
            query = "SELECT * FROM outbox WHERE id > ? ORDER BY id LIMIT ?"
            stored = [OutboundMessage(*row) for row in self._database.read(query, self._read, IN_FLIGHT)]
            if not stored:
                self._read = self._last_stored()
                break
            self._read = stored[-1].id
            self.deliveries.add(stored)
            batch = self.deliveries.next_batch()
        return batch

    def mark_sent(self, through: int, refused: Mapping[int, Refusal] | None = None) -> None:
        self.deliveries.mark_sent(through, refused or {})

    def trim(self) -> None:
        for each in self.deliveries.pop_settled():
            self._database.write("DELETE FROM outbox WHERE id = ?", each)

    def erase(self, stream: str) -> None:
        self.deliveries.erase(stream)
        self._database.write("DELETE FROM outbox WHERE stream = ?", stream)

    def _last_stored(self) -> int:
        return int(self._database.value("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'") or 0)
