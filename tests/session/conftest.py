import json
from collections import defaultdict
from itertools import count

import pytest

from streamseg import Settings
from streamseg_connectors.session.archive import ArchiveChunk
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.metrics import Metrics
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reporter import ErrorReporter
from streamseg_connectors.session.session import StreamSession


class Outcome:
    """What a session makes of these messages and timers, restored from a checkpoint every so many."""

    def __init__(self, messages, every):
        self.received, self.chunk, ids = defaultdict(list), ArchiveChunk(), count()
        self._reporter = ErrorReporter(self, Metrics())
        session = self._new()
        session.step(
            Entry(
                next(ids), Kind.PROFILE, 0, Profile(settings=Settings(segment_length="200w", rate=50)).encoded
            )
        )
        for number, message in enumerate(messages):
            kind, payload = (message, b"") if isinstance(message, Kind) else (Kind.MESSAGE, message)
            payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
            session.consume(Entry(next(ids), kind, 0, payload))
            self._reporter.flush()
            if every and number % every == 0:
                document, segmenter, _ = session.stream.checkpoint()
                session = self._new(session.summary)
                session.stream.restore(json.loads(document), segmenter)
        self.stream, self.events = session.stream, self.received["events"]

    def _new(self, summary=None):
        session = StreamSession("club", self._reporter, None, (0, 0), summary)
        session.stream.chunk = self.chunk
        return session

    def add(self, stream, channel, payload):
        self.received[channel].append(json.loads(payload))

    @property
    def lengths(self):
        return [event["seen"] for event in self.events if event["type"] == "end"]

    @property
    def archived(self):
        return [line for line in self.chunk.lines.splitlines() if b'"settings"' not in line]

    def count(self, kind):
        return sum(each["count"] for each in self.received["errors"] if each["type"] == kind)


@pytest.fixture(params=[0, 23], ids=["unbroken", "restored"])
def outcome(request):
    return lambda *messages: Outcome(messages, request.param)
