"""What a message can mean, in terms that all recognisers share. A status means no step."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

# Strings, numbers and tuples of them, which together tell one thing from all others.
Identity: TypeAlias = tuple[object, ...]


class Piece(NamedTuple):
    """One speaker's word or words. Times are seconds."""

    text: str
    speaker: str | None = None
    start: float | None = None
    end: float | None = None
    attached: bool = False  # no space comes before it, as with a comma
    closes: bool = False  # the last of its utterance


class Final(NamedTuple):
    """A result that will not change."""

    pieces: Sequence[Piece]
    id: object = None  # the vendor's, which need not be unique across sessions
    session: str | None = None
    channel: str | None = None
    closes: bool = True  # if not, it is a fragment, and waits for the rest
    # A result that `revises` the `draft` just before it says the same speech again.
    draft: Identity | None = None
    revises: Sequence[Identity] = ()
    waits: bool = False  # for its revision, if this stream has them, since only that has times
    # Of a recogniser that can send all speech in two forms, only the form that comes first is used.
    form: str | None = None
    unit: Literal["fragment", "token", "utterance"] = "fragment"  # what each piece is

    @property
    def identity(self) -> Identity | None:
        """None where a repeat would look just like the same words said again."""
        if self.id is None and all(piece.start is None and piece.end is None for piece in self.pieces):
            return None
        said = [(piece.text, piece.start, piece.end) for piece in self.pieces]
        return self.id, self.session, self.channel, said


class Pause(NamedTuple):
    """Speech has stopped, on one channel or on all: no more will be added to the fragments."""

    identity: Identity
    channel: str | None = None
    time: float | None = None


class Begin(NamedTuple):
    """A session opens whose results will not name it."""

    session: str | None
    has_revisions: bool = False


class Span(NamedTuple):
    """The start or the end of the result with this id, which will come without them."""

    id: str | None
    start: float | None
    end: float | None


class Guess(NamedTuple):
    """Speech that is passed over on the word of the key `mark`, in the hope of a final result."""

    text: str
    mark: str


class Trouble(NamedTuple):
    """The recogniser's own error or warning."""

    text: str


Step: TypeAlias = Final | Pause | Begin | Span | Guess | Trouble
