"""What each earlier format of saved state lacks, or holds otherwise, beside the next."""

from collections.abc import Callable

import numpy as np

from streamseg.motion.blocks import TICKS
from streamseg.motion.history import SAMPLE
from streamseg.motion.measures import HISTORY
from streamseg.packing import Fields
from streamseg.settings import Settings
from streamseg.text.turns import TURN
from streamseg.text.words import WORD, ending_of


def _before_motion(fields: Fields) -> Fields:
    """Format 1 is always text, and has no memory of finished segments and no trace."""
    return {
        "channels": None,
        "earlier.signatures": np.zeros((0, 2, 64)),
        "earlier.signatures.first": 0,
        "earlier.starts": [],
        "trace.first": 0,
        "trace.probabilities": np.zeros(0),
        "trace.starts": [0, fields["start_unit"]],
    }


def _before_agendas(fields: Fields) -> Fields:
    return {"agenda": None, "follower.current": None, "ledger.stretches": []}


def _before_calibration(fields: Fields) -> Fields:
    """A stream of format 5 begins to measure itself when it is opened, from what format 6 starts with."""
    return {
        "stream.cohesion.fits": np.zeros(13),
        "stream.cohesion.excess": 12.0,
        "steering.now": fields["alerts.last_review"],
        "steering.elapsed": 0.0,
        "steering.alerts": 0.0,
    }


def _before_late_channels(fields: Fields) -> Fields:
    """In format 6 the first frame has named every channel, and a recording under way counts in seconds."""
    return {
        "first_channels": 0,
        "features": None,
        "times.unit": "s" if fields["seen"] else None,
        "times.origin": 0.0,
        "times.held": [],
        "times.untimed": 0,
        "times.has_refused": False,
    }


def _before_detection(fields: Fields) -> Fields:
    """Format 7 always names its language, has seen no loop, and may lack the recent times."""
    return {
        "times.recent": fields.get("times.recent"),
        "stream.detector.credits": {},
        "stream.detector.sample": [],
        "stream.loops.recent": [],
        "stream.loops.new_lines": 0,
        "stream.loops.repeated_lines": 0,
        "stream.loops.repeated_words": 0,
        "stream.opening.is_over": False,
        "stream.opening.first_loop": [],
        "stream.opening.keeps_loops": False,
        "stream.opening.held": [],
    }


def _before_uses(fields: Fields) -> Fields:
    """Format 8 saves motion's buffers whole. For text it has all words, where later ones have keywords."""
    if fields["channels"]:
        ticks, end = fields["stream.blocks.state"]["ticks"].item(), fields["stream.measures.end"]
        return {
            "stream.blocks.waiting": fields["stream.blocks.waiting"][:ticks],
            "stream.measures.ticks": fields["stream.measures.ticks"][:, max(end - HISTORY * TICKS, 0) : end],
        }
    old, first_word = fields["stream.turns.rows"], fields["stream.turns.words.first"]
    waiting = np.array([tuple(row) for row in fields["stream.turns.waiting_rows"]], old.dtype)
    waiting_words = fields["stream.turns.waiting_words"].view(WORD)
    words = np.concatenate([fields["stream.turns.words"], waiting_words])
    texts = [utterance["text"] for utterance in fields["stream.turns.utterances"]]
    folded = fields["stream.summary.words"]

    rows = np.zeros(len(texts), TURN)
    rows[list(old.dtype.names)] = np.concatenate([old, waiting])
    edges = np.append(rows["first_word"] - first_word, len(words))
    rows["first_keyword"] = len(folded) + np.append(0, words["can_be_keyword"].cumsum())[edges[:-1]]
    rows["tokens"] = np.diff(np.append(0, (words["stem"] != 0).cumsum())[edges])
    rows["ending"] = [ending_of(text.split()[-1]) for text in texts]
    counts = [fields[f"stream.loops.{name}"] for name in ("new_lines", "repeated_lines", "repeated_words")]
    return {
        "stream.loops": np.array([-1, -1, -1, -1, *fields["stream.loops.recent"], *counts][-7:]),
        "stream.turns.rows": rows,
        "stream.turns.observed": fields["stream.turns.rows.first"] + len(old),
        "stream.turns.spellings": words["spelling"],
        "stream.turns.spellings.first": first_word,
        "stream.turns.keywords": np.concatenate([folded, words[words["can_be_keyword"]]]),
        "stream.turns.keywords.first": 0,
        "stream.turns.content": waiting_words[waiting_words["stem"] != 0],
        "stream.turns.content.first": 0,
    }


def _before_scale(fields: Fields) -> Fields:
    """Text's grid of kappa followed L, so it is measured anew."""
    words = Settings(**fields["settings"]).length.words
    return {
        "stream.words_in_length": words,
        "stream.cohesion.fits": np.zeros(13),
        "stream.scale.estimate": words,
        "stream.scale.voices": np.zeros(61),
        "stream.scale.sums": np.zeros(5),
    }


def _before_levels(fields: Fields) -> Fields:
    """Format 9 has one level, whose length was always given, and keeps no frames."""
    added: Fields = {"level.held": [], "level.places": {}, "level.open_from": 0, "trace.traced": 0}
    if fields["channels"]:
        width = fields["stream.blocks.line"].shape[1]
        added |= {
            "stream.clock.length": Settings(**fields["settings"]).motion_seconds,
            "stream.history.samples": np.zeros(0, SAMPLE),
            "stream.history.samples.first": 0,
            "stream.history.values": np.zeros((0, width), np.float32),
            "stream.history.values.first": 0,
            "stream.history.zeros": np.full(width, np.nan),
            "stream.history.refs": [],
            # A measure of jitter came before each block's tempo.
            "stream.tempo.values": fields["stream.tempo.values"][:, 1],
            "stream.recurrence.variogram": np.zeros(192),
        }
    return added if fields["channels"] else added | _before_scale(fields)


def _before_corrections(fields: Fields) -> Fields:
    """Of its confirmed boundaries, format 10 knows only the last.

    Nor has it the text of folded turns, so the open segment's text and title come from its later part.
    """
    added: Fields = {}
    for level in (name.removesuffix("start_index") for name in fields if name.endswith("start_index")):
        start = fields[f"{level}start_index"], fields[f"{level}start_time"]
        added |= {
            f"{level}confirmed": [(0, None), start] if start[0] else [start],
            f"{level}corrections.titles": {},
            f"{level}corrections.splits": [],
            f"{level}corrections.merges": [],
            f"{level}titles.shown": {},
            f"{level}titles.finished": [],
        }
        if not fields["channels"]:
            added[f"{level}stream.summary.utterances"] = []
            keywords = fields[f"{level}stream.turns.keywords"]
            added[f"{level}stream.turns.keywords"] = keywords[list(WORD.names or ())].astype(WORD)
    return added


# Format 2 differs from the next only in having a file per array.
MIGRATIONS: tuple[Callable[[Fields], Fields], ...] = (
    _before_motion,
    lambda _: {},
    lambda _: {"model": None},
    _before_agendas,
    _before_calibration,
    _before_late_channels,
    _before_detection,
    _before_uses,
    _before_levels,
    _before_corrections,
)
