"""What was learned from a corpus or a stream, for other streams to start from."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, Literal, Self

import numpy as np

from streamseg import packing
from streamseg.arrays import Floats, Ints, Rows
from streamseg.errors import SettingsError
from streamseg.motion.controllers import Controllers, analyse
from streamseg.motion.movements import Movements
from streamseg.motion.repertoire import Repertoire
from streamseg.order import Order
from streamseg.settings import AUTO, Settings
from streamseg.text.language import language_for
from streamseg.text.words import WORD, form_of

FORMAT = 4
_MIGRATIONS = lambda _: {"order": None}, lambda _: {"features": None}, lambda _: {"movements.names": None}
_FORM = packing.Form("model", FORMAT, _MIGRATIONS, max_bytes=64 << 20)
_DEFAULTS = Settings()
_TITLE_WORDS = 3
MOST_LAYOUTS, LAYOUT_COLUMNS = 60, 100


class Model:
    """Topics, the words or codes that they are made of, and the settings that they were learned with.

    `streamseg.fit`, `Segmenter.to_model` and `Model.from_bytes` make one. It never changes. `order` is the
    topics' usual order, which only the `mallows` methods learn. A fit's `layouts` have a row for each of
    some of its recordings: the topic that leads in each hundredth of it.
    """

    def __init__(
        self,
        settings: Settings,
        counts: Floats,
        symbols: Rows | Repertoire,
        order: Order | None = None,
        layouts: Ints | None = None,
    ) -> None:
        # What was learned holds at one length, and how many levels a stream has is no part of it.
        length = str(settings.length) if settings.segment_length == AUTO else settings.segment_length
        self.settings = settings.changed({"segment_length": length, "levels": 1})
        self.symbols, self.order, self.layouts = symbols, order, layouts
        # As coarse as in the file, so that saving a model changes no event.
        self.counts: Floats = np.maximum(counts, 0).astype(np.float32).astype(np.float64)

    @property
    def kind(self) -> Literal["text", "motion"]:
        return "motion" if isinstance(self.symbols, Repertoire) else "text"

    @property
    def shares(self) -> tuple[float, ...]:
        """Each topic's share of all that was learned."""
        return tuple((self.counts.sum(axis=0) / (self.counts.sum() or 1.0)).tolist())

    @property
    def movements(self) -> tuple[str, ...]:
        """The names of the movements that a fit was taught or found."""
        known = self.symbols.movements if isinstance(self.symbols, Repertoire) else None
        return known.names if known else ()

    @cached_property
    def titles(self) -> tuple[str, ...]:
        """A name for each topic, made of its most indicative words, or of the channels that it moves most."""
        if self.kind == "motion":
            return tuple(", ".join([*each.leads][:_TITLE_WORDS]) for each in self.controllers().controllers)
        return tuple(", ".join(words) for words in self.topics(_TITLE_WORDS))

    def topics(self, words: int = 10) -> list[dict[str, float]]:
        """Each topic's most indicative words, frequent there and less so elsewhere, and their shares."""
        shares = self.counts / np.maximum(self.counts.sum(axis=0), 1e-9)
        overall = self.counts.sum(axis=1, keepdims=True) / (self.counts.sum() or 1.0)
        merits = shares * np.log1p(shares / np.maximum(overall, 1e-30)) ** 2
        if not isinstance(self.symbols, Repertoire):
            merits[~self.symbols["can_be_keyword"]] = 0.0
        return [
            {
                self._name(symbol): float(share[symbol])
                for symbol in np.argsort(-merit, kind="stable")[: max(words, 0)].tolist()
                if merit[symbol] > 0
            }
            for share, merit in zip(shares.T, merits.T, strict=True)
        ]

    def controllers(self) -> Controllers:
        """Motion's topics, as what they make the hand do."""
        if not isinstance(self.symbols, Repertoire):
            raise SettingsError("a model of text has no controllers")
        return analyse(self.symbols, self.counts, self.settings.absolute)

    def suit(self, settings: Settings) -> Settings:
        """`settings`, with the model's sizes, length and language for defaults. A conflict is an error."""
        own, is_text = self.settings, self.kind == "text"
        if settings.kind not in ("auto", self.kind):
            raise SettingsError(f"the model is of {self.kind}, and the kind is set to {settings.kind}")
        if settings.segment_length == AUTO:
            settings = settings.changed({"segment_length": own.segment_length})
        if is_text and language_for(settings.language).code == AUTO:
            settings = settings.changed({"language": own.language})
        if is_text and set(language_for(settings.language).codes) != set(language_for(own.language).codes):
            raise SettingsError(
                f'the model is of language "{own.language}", and the language is set to "{settings.language}"'
            )
        if not is_text and settings.absolute != own.absolute:
            raise SettingsError(f"the model was made {'with' if own.absolute else 'without'} --absolute")
        sizes = {"topics": self.counts.shape[1]} if settings.uses("topics") else {}
        sizes |= {} if is_text else {"codes": own.codes}
        for name, size in sizes.items():
            if (wanted := getattr(settings, name)) not in (size, getattr(_DEFAULTS, name)):
                raise SettingsError(f"the model has {size} {name}, and the settings ask for {wanted}")
        return settings.changed(sizes)

    def to_bytes(self) -> bytes:
        """The contents of a versioned file. It holds words or statistics, but no sentence or frame."""
        return self._packed

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        if not isinstance(data, bytes):
            raise TypeError(f"expected bytes, not {type(data).__name__}")
        return _read(data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._packed == other._packed

    def __hash__(self) -> int:
        return hash(self._packed)

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        return self.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        symbols, topics = self.counts.shape
        return f"<Model of {self.kind}: {topics} topics over {symbols:,} symbols>"

    @cached_property
    def _packed(self) -> bytes:
        symbols = self.symbols._asdict() if isinstance(self.symbols, Repertoire) else {"words": self.symbols}
        known = symbols.pop("movements", None)
        parts = known._asdict() if isinstance(known, Movements) else {"names": None}
        symbols |= {f"movements.{name}": value for name, value in parts.items()}
        settings = {name: value for name, value in vars(self.settings).items() if name != "levels"}
        fields = {"settings": settings, "counts": self.counts.astype(np.float32)}
        order = None if self.order is None else np.array(self.order, np.float64)
        layouts = {} if self.layouts is None else {"layouts": self.layouts}
        return packing.pack(fields | symbols | {"order": order} | layouts, _FORM)

    def _name(self, symbol: int) -> str:
        if isinstance(self.symbols, Repertoire):
            return "{}>{}".format(*self.symbols.bigrams[symbol])
        return form_of(self.symbols[symbol])

    def _checked(self) -> Self:
        """Models pass from hand to hand, and kernels check no bounds."""
        symbols, count = self.symbols, len(self.counts)
        _require(self.counts, np.float64, (count, self.settings.learned_topics))
        if self.order is not None:
            self.order.check(self.settings.learned_topics)
        if self.layouts is not None:
            _require(self.layouts, np.int64, (min(len(self.layouts), MOST_LAYOUTS), LAYOUT_COLUMNS))
            if not 0 <= self.layouts.min() <= self.layouts.max() < self.settings.learned_topics:
                raise ValueError("its layouts do not match its topics")
        if isinstance(symbols, Repertoire):
            body = symbols.body(self.settings.absolute)
            width, codes = body.width, symbols.centres.shape[-1]
            _require(symbols.centres, np.float32, (2, width, min(codes, self.settings.codes)))
            _require(np.nan_to_num(symbols.zeros, posinf=np.inf), np.float64, (width,))
            _require(symbols.scales, np.float64, (3, width, 3))
            _require(symbols.energies, np.float64, (3, width, 3))
            _require(symbols.bigrams, np.int64, (count, 2))
            is_sound = ((symbols.bigrams >= 0) & (symbols.bigrams < codes)).all()
            is_sound &= len(np.unique(symbols.bigrams, axis=0)) == count
            is_sound &= not body.chosen.are_provisional
            shares = symbols.explained_variance, symbols.changes_within_segments
            is_sound &= all(share is None or 0 <= share <= 1 for share in shares)
            is_sound &= all(isinstance(name, str) for name in symbols.channels)
            is_sound &= symbols.movements is None or symbols.movements.is_sound(width)
        else:
            _require(symbols["frequency"], np.float32, (count,))
            is_sound = (symbols["frequency"] > 0).all() & (symbols.dtype == WORD)
            is_sound &= len(np.unique(symbols["stem"])) == count
        if not (is_sound and self.counts.any()):
            raise ValueError("its symbols do not match its counts")
        return self


# The streams of a service each save their model, and share it again once they are restored.
@lru_cache(maxsize=16)
def _read(data: bytes) -> Model:
    with packing.unpacked(data, _FORM) as fields:
        if (names := fields["movements.names"]) is not None:
            others = (fields[f"movements.{name}"] for name in Movements._fields[1:])
            fields["movements"] = Movements(tuple(names), *others)
        symbols = fields["words"] if "words" in fields else Repertoire(*map(fields.get, Repertoire._fields))  # type: ignore[arg-type]
        order = None if fields["order"] is None else _order_in(fields["order"])
        settings = Settings(**fields["settings"])
        model = Model(settings, fields["counts"], symbols, order, fields.get("layouts"))._checked()
    model.__dict__["_packed"] = data
    return model


def _order_in(table: Any) -> Order:
    _require(table, np.float64, (len(Order._fields), table.shape[-1]))
    return Order(*map(tuple, table.tolist()))


def _require(array: Any, dtype: type, shape: tuple[int, ...]) -> None:
    if array.dtype != dtype or array.shape != shape or not np.isfinite(array).all():
        raise ValueError("an array has the wrong shape or holds no numbers")
