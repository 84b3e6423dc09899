"""One stream's state: applies the steps of each message."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from typing import Any

from streamseg import RecordError, Utterance
from streamseg.records import MAX_STAMP, as_utterance
from streamseg_connectors.intake.feeds import marked, nested, vosk
from streamseg_connectors.intake.feeds.drafts import Drafts
from streamseg_connectors.intake.feeds.fields import Fields, Message, tag
from streamseg_connectors.intake.feeds.fragments import Fragments
from streamseg_connectors.intake.feeds.guesses import Guesses
from streamseg_connectors.intake.feeds.lone_record import LoneRecord
from streamseg_connectors.intake.feeds.memory import REMEMBERED, Memory
from streamseg_connectors.intake.feeds.recognisers import (
    Recogniser,
    has_other_speech,
    is_utterance,
    recogniser_of,
)
from streamseg_connectors.intake.feeds.statuses import cause_in, could_hold_speech, error_in, holds_speech
from streamseg_connectors.intake.feeds.steps import Begin, Final, Guess, Pause, Piece, Span, Step, Trouble
from streamseg_connectors.intake.feeds.synonyms import with_own_keys
from streamseg_connectors.intake.feeds.tokens import Tokens
from streamseg_connectors.intake.times import Clock

# With more, a message could push its own first results out of the memory.
MAX_RESULTS = REMEMBERED // 2
MAX_TROUBLE_CHARACTERS = 300
MAX_SPANS = 32


class Feeds:
    """Decodes the messages of any recogniser. `notify` is called with the errors that one reports.

    `only_speech`: no frame can come, so a status message is known for one even before a recogniser shows.
    """

    def __init__(self, notify: Callable[[str], None], *, only_speech: bool = False) -> None:
        self._notify, self._only_speech = notify, only_speech
        self._memory = Memory()
        self._fragments, self._tokens, self._drafts = Fragments(), Tokens(), Drafts()
        self._lone, self._guesses, self._clock = LoneRecord(), Guesses(), Clock()
        self._spans: dict[object, Span] = {}
        self._recogniser: str | None = None
        self.statuses_in_a_row = 0

    @property
    def holds_fragments(self) -> bool:
        return bool(self._fragments or self._tokens or self._drafts or self._lone)

    def decode(self, message: Message) -> list[Utterance] | None:
        """The utterances that a message completes, or None if it is just a record of ours, good or bad.

        A malformed message raises `RecordError` and changes nothing.
        """
        if (recogniser := recogniser_of(message)) is None:
            return self._decode_other(message)
        steps = _checked_steps(recogniser, message)
        self.statuses_in_a_row = 0
        if recogniser not in (marked, nested) or self._recogniser is None:
            self._recogniser = recogniser.NAME
        return self._lone.before([each for step in steps for each in self._apply(step, recogniser.NAME)])

    def leaves_unchanged(self, message: Message) -> bool:
        """Whether this is an utterance of ours that need not go through `decode`."""
        is_involved = self._lone.is_waiting or self._guesses.waiting or self._recogniser == vosk.NAME
        return not is_involved and is_utterance(message)

    def is_status(self, message: Message) -> bool:
        """Whether a message of no known form is one of the recogniser's that holds no speech."""
        if self._recogniser is not None and not self._memory.has_ended:
            return not holds_speech(message)
        return self._only_speech and not (holds_speech(message) or could_hold_speech(message))

    def pass_over(self, message: Message) -> None:
        """Take a status message or a bare error."""
        self.statuses_in_a_row += 1
        if cause := cause_in(message):
            self._report(self._recogniser or "the sender", cause)

    def flush(self) -> list[Utterance]:
        """All that is held. What has been used is still remembered."""
        self.settle_guesses()
        self._clock = Clock()
        return self._lone.before(self._release()) + self._lone.end()

    def release(self) -> list[Utterance]:
        """The same while the recording goes on."""
        return self._lone.before(self._release()) + self._lone.release()

    def settle_guesses(self) -> None:
        """No final will come for those that wait."""
        self._guesses.end(self._notify)
        self._guesses = Guesses()

    def end_recording(self) -> None:
        self._memory.has_ended = True
        self._drafts.end_recording()

    def saved(self) -> dict[str, Any]:
        """A copy of the state, in plain JSON types."""
        return self._drafts.saved() | {
            "memory": self._memory.saved(),
            "fragments": self._fragments.saved(),
            "tokens": self._tokens.saved(),
            "lone": self._lone.saved(),
            "spans": [list(each) for each in self._spans.values()],
            "recogniser": self._recogniser,
            "statuses": self.statuses_in_a_row,
            "guesses": vars(self._guesses) | {"waiting": [*self._guesses.waiting]},
            "clock": asdict(self._clock) | {"left": self._clock.left and [*self._clock.left]},
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._memory.restore(saved["memory"])
        self._fragments.restore(saved["fragments"])
        self._drafts.restore(saved)
        if "is_vosk" in saved:  # The earlier form, which knew of no more.
            self._recogniser = vosk.NAME if saved["is_vosk"] else None
            self._lone = LoneRecord(is_first=self._memory.has_ended)
            return
        self._guesses, self._clock = Guesses(**saved.get("guesses", {})), Clock(**saved.get("clock", {}))
        self._tokens.restore(saved["tokens"])
        self._lone.restore(saved["lone"])
        self._spans = {each[0]: Span(*each) for each in saved["spans"]}
        self._recogniser, self.statuses_in_a_row = saved["recogniser"], saved.get("statuses", 0)

    def _decode_other(self, message: Message) -> list[Utterance] | None:
        if "values" in message and "text" not in message:
            return None
        if "text" in message or has_other_speech(message):
            return [] if self._recogniser == vosk.NAME and vosk.is_silence(message) else self._record(message)
        if not (error_in(message) or self.is_status(message)):
            return None
        self.pass_over(message)
        return []

    def _record(self, message: Message) -> list[Utterance] | None:
        decoded = self._lone.take(record := with_own_keys(message, self._clock))
        if decoded is None and record is not message:
            decoded = [as_utterance(record, MAX_STAMP)]
        if self._guesses.waiting:
            self._guesses.add_final(tag(record, "text"))
        return decoded

    def _apply(self, step: Step, name: str) -> list[Utterance]:
        match step:
            case Guess():
                self._guesses.add(step, self._notify)
            case Final():
                if self._guesses.waiting:
                    self._guesses.add_final("".join(piece.text for piece in step.pieces))
                is_new = not (identity := step.identity) or self._memory.admit(identity)
                finals = self._drafts.choose(step, is_new or self._fragments.lacks(step))
                return [utterance for final in finals for utterance in self._use(final)]
            case Pause():
                return self._fragments.pause(step, self._memory.admit(step.identity))
            case Begin() if step.session is None or self._memory.begin((step.session,)):
                self._drafts.begin(step)
                return self._release()
            case Span():
                start = self._spans.pop(step.id, step).start
                self._spans[step.id] = step._replace(start=start if step.start is None else step.start)
                if len(self._spans) > MAX_SPANS:
                    del self._spans[next(iter(self._spans))]
            case Trouble():
                self._report(name, step.text)
        return []

    def _use(self, final: Final) -> list[Utterance]:
        if final.unit == "token":
            return _utterances(self._tokens.add(final))
        if final.unit == "utterance":
            return self._release() + _utterances(final.pieces)
        if span := self._spans.pop(final.id, None):
            final = final._replace(
                pieces=[it._replace(start=span.start, end=span.end) for it in final.pieces]
            )
        return self._fragments.add(final)

    def _release(self) -> list[Utterance]:
        waiting = [piece for final in self._drafts.release() for piece in final.pieces]
        return self._fragments.release_all() + _utterances(waiting + self._tokens.release())

    def _report(self, name: str, cause: str) -> None:
        text = "".join(c if c.isprintable() else " " for c in cause[:MAX_TROUBLE_CHARACTERS])
        self._notify(f"{name} reports: {text.strip() or 'an error, with no cause'}")


def _utterances(pieces: Iterable[Piece]) -> list[Utterance]:
    return [Utterance(piece.text, piece.speaker, piece.start, piece.end) for piece in pieces]


def _checked_steps(recogniser: Recogniser, message: Message) -> list[Step]:
    try:
        steps = recogniser.steps(Fields(message))
        if len(steps) > MAX_RESULTS and not isinstance(steps[0], Guess):
            raise RecordError(f"it has {len(steps):,} results and the limit is {MAX_RESULTS:,}")
        for step in steps:
            if isinstance(step, Span):
                as_utterance(Utterance("", None, step.start, step.end))
            for utterance in _utterances(step.pieces if isinstance(step, Final) else ()):
                as_utterance(utterance)
    except RecordError as error:
        raise RecordError(f"cannot use this message of {recogniser.NAME}: {error}") from None
    return steps
