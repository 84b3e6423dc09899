"""One stream's state: applies the steps of each message."""

from collections.abc import Callable, Mapping
from typing import Any

from streamseg import RecordError, Utterance
from streamseg.records import as_utterance
from streamseg_connectors.intake.feeds import vosk
from streamseg_connectors.intake.feeds.fields import Fields, Message
from streamseg_connectors.intake.feeds.fragments import Fragments
from streamseg_connectors.intake.feeds.memory import REMEMBERED, Memory, digest_of
from streamseg_connectors.intake.feeds.recognisers import Recogniser, recogniser_of
from streamseg_connectors.intake.feeds.steps import Begin, Final, Pause, Step, Trouble

# With more, a message could push its own first results out of the memory.
MAX_RESULTS = REMEMBERED // 2
MAX_TROUBLE_CHARACTERS = 300


class Feeds:
    """Decodes the messages of any recogniser. `notify` hears of the errors that one reports."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._memory = Memory()
        self._fragments = Fragments()
        self._draft: int | None = None
        self._is_vosk = False

    @property
    def holds_fragments(self) -> bool:
        return bool(self._fragments)

    def decode(self, message: Message) -> list[Utterance] | None:
        """The utterances that a message completes, or None if it is no recogniser's.

        A malformed message raises `RecordError` and changes nothing.
        """
        recogniser = recogniser_of(message)
        if recogniser is None:
            return [] if self._is_vosk and vosk.is_silence(message) else None
        steps = _checked_steps(recogniser, message)
        self._is_vosk = recogniser.NAME == vosk.NAME
        return [utterance for step in steps for utterance in self._apply(step, recogniser.NAME)]

    def flush(self) -> list[Utterance]:
        """The fragments that are held. What has been used is still remembered."""
        return self._fragments.release_all()

    def end_recording(self) -> None:
        self._memory.has_ended = True

    def saved(self) -> dict[str, Any]:
        """A copy of the state, in plain JSON types."""
        return {
            "memory": self._memory.saved(),
            "fragments": self._fragments.saved(),
            "draft": self._draft,
            "is_vosk": self._is_vosk,
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._memory.restore(saved["memory"])
        self._fragments.restore(saved["fragments"])
        self._draft, self._is_vosk = saved["draft"], saved["is_vosk"]

    def _apply(self, step: Step, name: str) -> list[Utterance]:
        match step:
            case Final() if self._is_new_speech(step) or self._fragments.lacks(step):
                return self._fragments.add(step)
            case Pause():
                return self._fragments.pause(step, self._memory.admit(step.identity))
            case Begin() if step.session is None or self._memory.begin((step.session,)):
                self._draft = None
                return self._fragments.release_all()
            case Trouble():
                text = "".join(c if c.isprintable() else " " for c in step.text[:MAX_TROUBLE_CHARACTERS])
                self._notify(f"{name} reports: {text.strip() or 'an error, with no cause'}")
        return []

    def _is_new_speech(self, final: Final) -> bool:
        if (identity := final.identity) and not self._memory.admit(identity):
            return False
        is_revision = final.revises is not None and digest_of(final.revises) == self._draft
        # An empty draft has said nothing, so its revision is still to be used.
        self._draft = digest_of(final.draft) if final.draft and final.pieces else None
        return not is_revision


def _checked_steps(recogniser: Recogniser, message: Message) -> list[Step]:
    try:
        steps = recogniser.steps(Fields(message))
        if len(steps) > MAX_RESULTS:
            raise RecordError(f"it has {len(steps):,} results and the limit is {MAX_RESULTS:,}")
        for step in steps:
            for piece in step.pieces if isinstance(step, Final) else ():
                as_utterance(Utterance(piece.text, piece.speaker, piece.start, piece.end))
    except RecordError as error:
        raise RecordError(f"cannot use this message of {recogniser.NAME}: {error}") from None
    return steps
