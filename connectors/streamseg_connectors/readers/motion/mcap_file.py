"""MCAP with ROS or JSON messages. It is read from end to end, so it needs no index."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import lz4.frame
import zstandard
from mcap.exceptions import EndOfFile
from mcap.records import Channel, Chunk, DataEnd, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk

from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.motion.decoded import MAX_BYTES, check_size, opened
from streamseg_connectors.readers.motion.ros import MAX_MESSAGE_BYTES, Topic, read_topics

FORMAT = "an MCAP file"


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    with opened(stream, FORMAT) as file:
        schemas: dict[int, Schema] = {}
        topics: dict[tuple[str, int], Topic] = {}
        by_channel: dict[int, Topic] = {}
        is_whole = False
        for record in _records(file):
            if isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel):
                topic = _topic(record, schemas.get(record.schema_id))
                by_channel[record.id] = topics.setdefault((record.topic, record.schema_id), topic)
            elif isinstance(record, Message):
                topic = by_channel[record.channel_id]
                topic.first, topic.count = (
                    topic.first or record.data[: MAX_MESSAGE_BYTES + 1],
                    topic.count + 1,
                )
            is_whole |= isinstance(record, DataEnd)

        def messages(topic: Topic) -> Iterator[tuple[int, bytes]]:
            for record in _records(file):
                if isinstance(record, Message) and by_channel[record.channel_id] is topic:
                    yield record.log_time, record.data

        if is_whole or topics:
            yield from read_topics(FORMAT, list(topics.values()), messages, select)
        if not is_whole:
            raise UnreadableError("the file is cut short; copy it again, or mend it with `mcap recover`")


def _topic(channel: Channel, schema: Schema | None) -> Topic:
    if not schema:
        return Topic(channel.topic, "", channel.message_encoding)
    definition = schema.data.decode(errors="replace")
    return Topic(channel.topic, schema.name, channel.message_encoding, schema.encoding, definition)


def _records(file: BinaryIO) -> Iterator[McapRecord]:
    """Up to the last that is whole, which the next shows by having begun."""
    file.seek(0)
    held = None
    with suppress(EndOfFile, struct.error):
        for record in StreamReader(file, emit_chunks=True, record_size_limit=MAX_BYTES).records:
            yield from _opened(held)
            held = record
    with suppress(Exception):
        yield from _opened(held) if isinstance(held, Chunk) else ()


def _opened(record: McapRecord | None) -> list[McapRecord]:
    if not isinstance(record, Chunk):
        return [record] if record else []
    # The library trusts the compressed data for its size.
    check_size("a chunk", size := record.uncompressed_size)
    if record.compression == "zstd":
        record.data = zstandard.ZstdDecompressor().stream_reader(record.data).read(size)
    elif record.compression == "lz4":
        record.data = lz4.frame.LZ4FrameDecompressor().decompress(record.data, size)
    record.compression = ""
    return breakup_chunk(record, validate_crc=True)
