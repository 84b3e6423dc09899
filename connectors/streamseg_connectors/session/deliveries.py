"""Tracks outgoing messages from their first publication until their store may delete them.

A broker that crashes loses what it acknowledged since its last save, so recent events and states are
published again after a reconnection. One that it refuses is kept, and tried again.
"""

import logging
from collections import deque
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from streamseg_connectors.session.messages import Letter
from streamseg_connectors.session.metrics import Metrics

IN_FLIGHT = 500
# Seconds of connection. With the default keep-alive, a broker's death can go unnoticed for a minute.
RESEND_WINDOW = 70.0
# Seconds between attempts, which double, since a broker may close the connection as it refuses.
RETRY_PERIOD, LONGEST_RETRY_PERIOD = 2.0, 16.0
MAX_RECENT, MAX_REFUSED, MAX_REFUSED_ERRORS, RETRIED_AT_ONCE = 10_000, 200_000, 1_000, 100

log = logging.getLogger(__name__)


class Refusal(NamedTuple):
    cause: str
    is_for_size: bool = False


class Deliveries:
    """`window` is the seconds for which an acknowledged message is kept."""

    def __init__(self, window: float = 0.0) -> None:
        self.window = window
        self._clock, self._retry_period, self._retry_at = 0.0, RETRY_PERIOD, RETRY_PERIOD
        self._ready: deque[Letter] = deque()
        self._retries: list[Letter] = []
        # In the order of publication. None stands for one that has since been erased.
        self._in_flight: dict[int, Letter | None] = {}
        self._recent: dict[int, tuple[float, Letter]] = {}
        # By stream: a refused event and those after it, which must not overtake it.
        self._blocked: dict[str, dict[int, Letter]] = {}
        # Refused messages that hold up no others: states, errors and oversized events.
        self._set_aside: dict[int, Letter] = {}
        self._refused_errors: deque[int] = deque()
        # Of every message that was refused or blocked, and is not yet acknowledged.
        self._causes: dict[int, str] = {}
        self._latest_state: dict[str, int] = {}
        self._settled: list[int] = []
        self._logged: set[str] = set()

    @property
    def unsent(self) -> int:
        """Those that wait only for the connection."""
        return len(self._ready) + len(self._in_flight)

    @property
    def wants_more(self) -> bool:
        return not self._ready and len(self._in_flight) < IN_FLIGHT and len(self._causes) < MAX_REFUSED

    def add(self, letters: Iterable[Letter]) -> None:
        for letter in letters:
            self._ready.append(letter)
            if letter.channel == "state":
                older = self._latest_state.get(letter.stream, 0)
                self._latest_state[letter.stream] = letter.id
                if self._recent.pop(older, None) or self._set_aside.pop(older, None):
                    self._settle(older)

    def next_letters(self) -> list[Letter]:
        letters, self._retries = self._retries, []
        while self._ready and len(self._in_flight) + len(letters) < IN_FLIGHT:
            letter = self._ready.popleft()
            if letter.channel == "events" and (blocked := self._blocked.get(letter.stream)):
                self._causes[letter.id] = self._causes[next(iter(blocked))]
                blocked[letter.id] = letter
            else:
                letters.append(letter)
        self._in_flight.update((letter.id, letter) for letter in letters)
        return letters

    def mark_sent(self, through: int, refused: Mapping[int, Refusal]) -> None:
        """The broker has answered for the message with the id `through`, and all published before it."""
        while through in self._in_flight:
            if not (letter := self._in_flight.pop(next(iter(self._in_flight)))):
                continue
            refusal = refused.get(letter.id)
            if not refusal or refusal.is_for_size:
                self._unblock(letter)
            if letter.channel == "state" and self._latest_state.get(letter.stream) != letter.id:
                self._settle(letter.id)
            elif refusal:
                self._keep_refused(letter, refusal)
            elif letter.channel == "errors":
                # They have no `seq` by which a subscriber could drop a copy.
                self._settle(letter.id)
            else:
                self._causes.pop(letter.id, None)
                self._recent[letter.id] = self._clock, letter

    def advance(self, seconds: float) -> None:
        """Call this with the time that the connection has lasted since the last call."""
        self._clock += seconds
        if not self._causes:
            self._retry_period, self._retry_at = RETRY_PERIOD, self._clock + RETRY_PERIOD
        elif self._clock >= self._retry_at and not self._retries:
            self._retry_period = min(2 * self._retry_period, LONGEST_RETRY_PERIOD)
            self._retry_at = self._clock + self._retry_period
            firsts = (blocked[min(blocked)] for blocked in self._blocked.values())
            self._retries = [letter for letter in firsts if letter.id not in self._in_flight]
            for each in list(islice(self._set_aside, RETRIED_AT_ONCE)):
                self._retries.append(self._set_aside.pop(each))

    def rewind(self) -> None:
        """There is a new connection. What was refused still waits for its next attempt."""
        unanswered = [*self._ready, *self._retries, *filter(None, self._in_flight.values())]
        self._ready = deque(sorted([*unanswered, *(letter for _, letter in self._recent.values())]))
        self._retries, self._in_flight, self._recent = [], {}, {}

    def pop_settled(self) -> list[int]:
        """The ids of those that the store may now delete."""
        while self._recent:
            taken, letter = next(iter(self._recent.values()))
            if self._clock - taken < self.window and len(self._recent) <= MAX_RECENT:
                break
            del self._recent[letter.id]
            self._settle(letter.id)
            if self._latest_state.get(letter.stream) == letter.id:
                del self._latest_state[letter.stream]
        settled, self._settled = self._settled, []
        return settled

    def erase(self, stream: str) -> None:
        def is_erased(letter: Letter | None) -> bool:
            if letter and letter.stream == stream:
                self._causes.pop(letter.id, None)
                return True
            return False

        self._ready = deque(each for each in self._ready if not is_erased(each))
        self._retries = [each for each in self._retries if not is_erased(each)]
        self._in_flight = {key: None if is_erased(each) else each for key, each in self._in_flight.items()}
        self._recent = {key: each for key, each in self._recent.items() if not is_erased(each[1])}
        self._set_aside = {key: each for key, each in self._set_aside.items() if not is_erased(each)}
        for each in self._blocked.pop(stream, ()):
            self._causes.pop(each, None)
        self._latest_state.pop(stream, None)

    def measure(self, metrics: Metrics) -> None:
        metrics.refused_messages = len(self._causes)
        metrics.broker_refusal = next(iter(self._causes.values()), None)
        if not self._causes and self._logged and not self.unsent:
            self._logged.clear()
            log.info("no refused message is left")

    def _keep_refused(self, letter: Letter, refusal: Refusal) -> None:
        if refusal.cause not in self._logged:
            self._logged.add(refusal.cause)
            fields = {"stream": letter.stream, "channel": letter.channel, "cause": refusal.cause}
            log.error("the broker refuses a message; keeping it and trying again", extra=fields)
        if letter.channel == "errors" and letter.id not in self._causes:
            self._refused_errors.append(letter.id)
        self._causes[letter.id] = refusal.cause
        if letter.channel == "events" and not refusal.is_for_size:
            # To the end, so that the others get their attempt first.
            self._blocked[letter.stream] = blocked = self._blocked.pop(letter.stream, {})
            blocked[letter.id] = letter
        else:
            self._set_aside[letter.id] = letter
        # Any sender can cause errors without end, and the log and the metrics have them too.
        if len(self._refused_errors) > MAX_REFUSED_ERRORS:
            oldest = self._refused_errors.popleft()
            if self._set_aside.pop(oldest, None):
                self._settle(oldest)

    def _unblock(self, letter: Letter) -> None:
        if self._blocked.get(letter.stream, {}).pop(letter.id, None):
            self._ready.extendleft(sorted(self._blocked.pop(letter.stream).values(), reverse=True))

    def _settle(self, letter_id: int) -> None:
        self._causes.pop(letter_id, None)
        self._settled.append(letter_id)
