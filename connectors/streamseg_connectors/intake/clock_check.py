"""Notices times that cannot be seconds, which would make a length in time meaningless."""

from collections.abc import Callable

from streamseg import Utterance

UTTERANCES = 20
SLOWEST_SECONDS_PER_CHARACTER = 10
FASTEST_SECONDS_PER_CHARACTER = 1e-5


class ClockCheck:
    """Judges the opening of a stream, once."""

    SAVED = ("_starts", "_characters")

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._starts: list[float] = []
        self._characters = 0

    def hear(self, utterance: Utterance) -> None:
        if len(self._starts) == UTTERANCES or utterance.start is None or not utterance.text:
            return
        self._starts.append(utterance.start)
        self._characters += len(utterance.text)
        if len(self._starts) < UTTERANCES:
            return
        span = utterance.start - self._starts[0]
        if 0 < span < FASTEST_SECONDS_PER_CHARACTER * self._characters:
            self._notify(
                f"{UTTERANCES} utterances took {span:.2g} s; times must be seconds, not a spreadsheet's days"
            )
        elif span > SLOWEST_SECONDS_PER_CHARACTER * self._characters:
            self._notify(
                f"{UTTERANCES} utterances took {span:,.0f} s; times must be seconds, not milliseconds"
            )
