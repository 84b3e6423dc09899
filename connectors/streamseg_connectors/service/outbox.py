"""What is to be published. It is stored first, and deleted once the broker has it."""

from streamseg_connectors.service.database import Database
from streamseg_connectors.session.messages import Channel, Letter

IN_FLIGHT = 500


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._last: int = database.value("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'") or 0
        first = database.value("SELECT min(id) FROM outbox") or self._last + 1
        self._handed = self._sent = self._deleted = first - 1

    @property
    def unsent(self) -> int:
        return int(self._last - self._sent)

    def add(self, stream: str, channel: Channel, payload: str) -> None:
        self._last += 1
        self._database.write("INSERT INTO outbox VALUES (?, ?, ?, ?)", self._last, stream, channel, payload)

    def next_letters(self) -> list[Letter]:
        """Those that can go out now. Call it after a commit."""
        if self._handed == self._last or self._handed - self._sent >= IN_FLIGHT:
            return []
        rows = self._database.read(
            "SELECT * FROM outbox WHERE id > ? ORDER BY id LIMIT ?", self._handed, IN_FLIGHT
        )
        letters = [Letter(*row) for row in rows]
        self._handed = letters[-1].id
        return letters

    def mark_sent(self, through: int) -> None:
        self._sent = max(self._sent, through)

    def rewind(self) -> None:
        """The connection is lost, and with it what was on its way."""
        self._handed = self._sent

    def trim(self) -> None:
        if self._sent > self._deleted:
            self._database.write("DELETE FROM outbox WHERE id <= ?", self._sent)
            self._deleted = self._sent

    def erase(self, stream: str) -> None:
        """Letters that follow always include a newer one, so `next_letters` still finds a last."""
        self._database.write("DELETE FROM outbox WHERE stream = ?", stream)
