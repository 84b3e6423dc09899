import json
import time
from collections import defaultdict

import pytest

from streamseg import Settings
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.service import Service
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.session.messages import Arrival
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.web.dashboard import Dashboard

PROFILE = Profile(settings=Settings(segment_length="200w"), idle=60)


class Bench:
    """A service on a real folder, with the test for its transport."""

    def __init__(self, path, web=False, **limits):
        self.path, self.web, self.limits = path, web, Limits(**limits)
        self.published = defaultdict(list)
        self._open()

    def _open(self):
        self.folder = Folder(self.path)
        self.folder.observer = self.dashboard = Dashboard() if self.web else None
        self.service = Service(self.folder, self.limits)

    def close(self):
        """Nothing more is committed, as in a crash."""
        self.service._checkpointer._writer.shutdown()
        self.folder.__exit__()

    def crash(self):
        self.close()
        self._open()

    def send(self, stream, *messages, profile=PROFILE, age=0, **fields):
        payloads = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in messages]
        self.service.admit(Arrival(stream, profile, each, time.time() - age, **fields) for each in payloads)

    def work(self):
        while self.service.scheduler.has_work:
            self.service.work(1)
        self.publish()

    def publish(self):
        while published := self.folder.outbox.next_batch():
            for _, stream, channel, payload in published:
                self.published[stream, channel].append(json.loads(payload) if payload else None)
            self.folder.outbox.mark_sent(published[-1].id)
        self.folder.outbox.trim()
        self.folder.commit()

    def wait(self, seconds):
        """Let so many connected seconds pass, and run whatever they trigger."""
        self.work()
        self.service.maintain(seconds)
        self.work()
        self.service.save_all()
        for _ in range(3):
            self.service.maintain(5)
            self.work()

    def bytes_on_disk(self):
        return b"".join(path.read_bytes() for path in self.path.rglob("*") if path.is_file())

    def count(self, table):
        return self.folder.database.value(f"SELECT count(*) FROM {table}")


@pytest.fixture
def bench(tmp_path):
    """Makes benches, in a new folder or a given one."""
    made = []

    def make(path=None, **limits):
        made.append(Bench(path or tmp_path / f"state{len(made)}", **limits))
        return made[-1]

    yield make
    for each in made:
        each.close()
