import json
from collections import defaultdict
from itertools import count

import pytest

from streamseg import Settings
from streamseg_connectors.session.archive import Lot
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.metrics import Metrics
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.session import Session


class Outcome:
    """What a session makes of these messages and timers, restored from a checkpoint every so many."""

    def __init__(self, messages, every):
        self.heard, self.lot, ids = defaultdict(list), Lot(), count()
        self._reports = Reports(self, Metrics())
        session = self._new()
        session.step(
            Entry(
                next(ids), Kind.PROFILE, 0, Profile(settings=Settings(segment_length="200w", rate=50)).spelled
            )
        )
        for number, message in enumerate(messages):
            kind, payload = (message, b"") if isinstance(message, Kind) else (Kind.MESSAGE, message)
            entry = Entry(
                next(ids), kind, 0, payload if isinstance(payload, bytes) else json.dumps(payload).encode()
            )
            while not session.step(entry):
                pass
            self._reports.end_round()
            if every and number % every == 0:
                document, segmenter, _ = session.stream.checkpoint()
                session = self._new(session.summary)
                session.stream.restore(json.loads(document), segmenter)
        self.stream, self.events = session.stream, self.heard["events"]

    def _new(self, summary=None):
        session = Session("club", self._reports, None, (0, 0), summary)
        session.stream.lot = self.lot
        return session

    def add(self, stream, channel, payload):
        self.heard[channel].append(json.loads(payload))

    @property
    def lengths(self):
        return [event["seen"] for event in self.events if event["type"] == "end"]

    @property
    def archived(self):
        return [line for line in self.lot.lines.splitlines() if b'"settings"' not in line]

    def count(self, kind):
        return sum(each["count"] for each in self.heard["errors"] if each["type"] == kind)


@pytest.fixture(params=[0, 23], ids=["unbroken", "restored"])
def outcome(request):
    return lambda *messages: Outcome(messages, request.param)
