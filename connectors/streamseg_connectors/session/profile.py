"""The operator's settings for reading and segmenting a stream."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Self

from streamseg import Model, Settings
from streamseg.interface import language_for
from streamseg_connectors.intake.devices import Layout
from streamseg_connectors.session.encoding import compact
from streamseg_connectors.session.limits import IDLE

_HINTS = {each.name for each in fields(Layout)}


@lru_cache(maxsize=32)
def digest_of(model: Model) -> str:
    return hashlib.sha256(model.to_bytes()).hexdigest()


@dataclass(frozen=True, kw_only=True, eq=False)
class Profile:
    """`idle` is the silence, in seconds, that ends a stream."""

    settings: Settings = field(default_factory=Settings)
    layout: Layout = field(default_factory=Layout)
    idle: float = IDLE
    model: Model | None = None

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with other settings, hints or `idle`, all by their plain names."""
        hints = {name: value for name, value in changes.items() if name in _HINTS}
        settings = self.settings.changed({name: changes[name] for name in changes.keys() - hints - {"idle"}})
        language_for(settings.language)
        return replace(
            self, settings=settings, layout=replace(self.layout, **hints), idle=changes.get("idle", self.idle)
        )

    def saved(self) -> dict[str, Any]:
        parts = {"settings": vars(self.settings), "layout": asdict(self.layout), "idle": self.idle}
        return parts | {"model": digest_of(self.model) if self.model else None}

    @cached_property
    def encoded(self) -> bytes:
        """The JSON that a journal or a changelog stores."""
        return compact(self.saved()).encode()

    @classmethod
    def restored(cls, saved: dict[str, Any], model_of: Callable[[str], Model]) -> Self:
        return cls(
            settings=Settings(**saved["settings"]),
            layout=Layout(**saved["layout"]),
            idle=saved["idle"],
            model=model_of(saved["model"]) if saved.get("model") else None,
        )
