"""Of the results that say the same speech in different ways, lets one through."""

from collections.abc import Mapping
from typing import Any

from streamseg_connectors.intake.feeds.memory import digest_of
from streamseg_connectors.intake.feeds.steps import Begin, Final, Piece


class Drafts:
    def __init__(self) -> None:
        self._draft: int | None = None
        self._waiting: list[Piece] = []
        self._has_revisions = False
        self._form: str | None = None

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def begin(self, session: Begin) -> None:
        self._draft, self._form, self._has_revisions = None, None, session.has_revisions

    def end_recording(self) -> None:
        self._form = None

    def choose(self, final: Final, is_new: bool) -> list[Final]:
        """What to use now: this result, a draft that waited for its revision in vain, both or neither."""
        if final.form and final.pieces and is_new:
            self._form = self._form or final.form
        if final.form and final.form != self._form:
            return []
        is_revision = any(digest_of(each) == self._draft for each in final.revises)
        replaces = is_revision and bool(self._waiting)
        if replaces:
            self._waiting = []
        if not is_new:
            return []
        # An empty draft has said nothing, so its revision is still to be used.
        self._draft = digest_of(final.draft) if final.draft and final.pieces else None
        self._has_revisions |= is_revision and not final.waits
        if is_revision and not replaces:
            return []
        earlier = self.release()
        if final.waits and self._has_revisions:
            self._waiting = list(final.pieces)
            return earlier
        return [*earlier, final]

    def release(self) -> list[Final]:
        waiting, self._waiting = self._waiting, []
        return [Final(waiting)] if waiting else []

    def saved(self) -> dict[str, Any]:
        waiting = [list(each) for each in self._waiting]
        return {"draft": self._draft, "waiting": waiting, "revised": self._has_revisions, "form": self._form}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._draft, self._form = saved["draft"], saved.get("form")
        self._waiting = [Piece(*each) for each in saved.get("waiting", ())]
        self._has_revisions = saved.get("revised", False)
