"""A ROS 2 bag's .db3, which is an SQLite database."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.motion.decoded import opened
from streamseg_connectors.readers.motion.ros import Topic, read_topics

FORMAT = "a ROS 2 bag"

_TOPICS = """SELECT topics.id, name, type, serialization_format, count, first FROM topics
    JOIN (SELECT topic_id, count(*) AS count, min(id) AS first FROM messages GROUP BY topic_id)
    ON topic_id = topics.id"""
_DEFINITIONS = "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
_MESSAGES = "SELECT timestamp, data FROM messages WHERE topic_id = ? ORDER BY timestamp"


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    with opened(stream, FORMAT) as file, ExitStack() as stack:
        path = _on_disk(file, stack)
        # A recorder that was killed leaves its last messages in a log beside the bag.
        mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
        database = stack.enter_context(closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)))
        # Not views, which may run for ever.
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if not {"topics", "messages"} <= tables:
            raise UnreadableError("this SQLite database is no ROS 2 bag; export its table of motion as CSV")
        defined = database.execute(_DEFINITIONS) if "message_definitions" in tables else ()
        definitions = {type: (language, definition) for type, language, definition in defined}
        topics, ids = [], {}
        for number, name, type, encoding, count, first in database.execute(_TOPICS).fetchall():
            [data] = database.execute("SELECT data FROM messages WHERE id = ?", [first]).fetchone()
            topics.append(Topic(name, type, encoding, *definitions.get(type, ("", "")), count, data))
            ids[name, type] = number
        yield from read_topics(
            FORMAT, topics, lambda topic: database.execute(_MESSAGES, [ids[topic.name, topic.type]]), select
        )


def _on_disk(file: BinaryIO, stack: ExitStack) -> Path:
    if isinstance(name := getattr(file, "name", None), str | Path) and Path(name).is_file():
        return Path(name).resolve()
    path = Path(stack.enter_context(TemporaryDirectory()), "bag.db3")
    with path.open("wb") as copy:
        shutil.copyfileobj(file, copy)
    return path
