"""The models that a state folder keeps, so that a replay does not depend on the operator's files.

A model's key is the SHA-256 of its file. It is stored with the first journal entry that names it, and the
database drops it with the last entry, checkpoint or archive chunk that does.
"""

import hashlib
from collections.abc import Iterable
from weakref import WeakValueDictionary

from streamseg import Model, StateError
from streamseg_connectors.service.database import Database
from streamseg_connectors.session.profile import digest_of


class Models:
    """Counts references. Each is written in the same commit as the entry, chunk or checkpoint."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: WeakValueDictionary[str, Model] = WeakValueDictionary()

    def get(self, digest: str) -> Model:
        if (model := self._loaded.get(digest)) is None:
            content = self._database.value("SELECT content FROM models WHERE digest = ?", digest)
            if content is None or hashlib.sha256(content).hexdigest() != digest:
                raise StateError(f"the state folder's copy of the model {digest:.12} is missing or damaged")
            model = self._loaded[digest] = Model.from_bytes(content)
        return model

    def add_entry_use(self, stream: int, entry: int, model: Model) -> None:
        self._loaded[digest := digest_of(model)] = model
        self._database.write("INSERT OR IGNORE INTO models VALUES (?, ?)", digest, model.to_bytes())
        self._database.write("INSERT INTO model_uses VALUES (?, ?, ?, NULL)", digest, stream, entry)

    def add_chunk_uses(self, stream: int, digests: Iterable[str]) -> None:
        """For the chunk that was archived last."""
        for digest in digests:
            statement = "INSERT INTO model_uses SELECT ?, ?, NULL, max(id) FROM archive"
            self._database.write(statement, digest, stream)

    def add_checkpoint_uses(self, stream: int, position: int, digests: Iterable[str]) -> None:
        """They replace the uses of the last checkpoint, and of the entries up to `position`."""
        # The new uses come first, or their models would be dropped in between.
        for digest in digests:
            self._database.write("INSERT INTO model_uses VALUES (?, ?, NULL, NULL)", digest, stream)
        self._database.write("DELETE FROM model_uses WHERE stream = ? AND entry <= ?", stream, position)
        statement = "UPDATE model_uses SET entry = ? WHERE stream = ? AND entry IS NULL AND lot IS NULL"
        self._database.write(statement, position, stream)
