"""How a stream is read and segmented, as far as the operator has a say."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from streamseg import Settings
from streamseg.features.language import language_for
from streamseg_connectors.intake.devices import Layout
from streamseg_connectors.service.limits import IDLE

_HINTS = {each.name for each in fields(Layout)}


@dataclass(frozen=True, kw_only=True, eq=False)
class Profile:
    """`idle` is the silence, in seconds, that ends a stream."""

    settings: Settings = field(default_factory=Settings)
    layout: Layout = field(default_factory=Layout)
    idle: float = IDLE

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with other settings, hints or `idle`, all by their plain names."""
        hints = {name: value for name, value in changes.items() if name in _HINTS}
        settings = self.settings.changed({name: changes[name] for name in changes.keys() - hints - {"idle"}})
        language_for(settings.language)
        return type(self)(
            settings=settings, layout=replace(self.layout, **hints), idle=changes.get("idle", self.idle)
        )

    def saved(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        return cls(
            settings=Settings(**saved["settings"]), layout=Layout(**saved["layout"]), idle=saved["idle"]
        )
