"""The settings that a user's choices and a model come to."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from streamseg import Settings, SettingsError

if TYPE_CHECKING:
    from streamseg import Model


def settings_with(
    model: "Model | None", chosen: Mapping[str, Any], usual: Settings | None = None
) -> Settings:
    """What was chosen, on top of `usual` or else the model's settings; or an error if the model conflicts."""
    if model is None:
        return (usual or Settings()).changed(chosen)
    # With the model's kind set, a table of numbers could be read as speech in place of being refused.
    usual = usual or model.settings.changed({"kind": "auto"})
    sizes = {"topics": model.settings.topics, "codes": model.settings.codes}
    wanted = usual.changed(sizes | dict(chosen))
    suited = model.suit(wanted)
    # The engine cannot tell a size that was asked for from the default one.
    for name in sizes.keys() & chosen.keys():
        if (size := getattr(suited, name)) != chosen[name]:
            raise SettingsError(f"the model has {size} {name}, and the settings ask for {chosen[name]}")
    return suited
