"""Deepgram's live API, whose finals are fragments until speech stops, and the whole turns of its Flux."""

from streamseg import RecordError
from streamseg_connectors.intake.feeds.fields import Fields, Message, has_any, has_only, tag
from streamseg_connectors.intake.feeds.steps import Final, Pause, Piece, Step, Trouble
from streamseg_connectors.intake.feeds.words import by_speaker, end_of

NAME = "Deepgram"

# Other senders have a "type" too, so each comes with the fields that show it to be Deepgram's.
_TYPES = {
    "Results": ("channel", "is_final"),
    "UtteranceEnd": ("last_word_end", "channel"),
    "SpeechStarted": ("timestamp", "channel"),
    "Metadata": ("request_id", "transaction_key"),
    "TurnInfo": ("turn_index",),
    "Connected": ("request_id",),
    "Error": ("description", "variant"),
    "Warning": ("description",),
}
_BARE_TYPES = (
    "KeepAlive",
    "Finalize",
    "CloseStream",
    "Open",
    "Close",
    "UtteranceEnd",
    "SpeechStarted",
    "Metadata",
)


def sent(message: Message) -> bool:
    if not (kind := tag(message, "type")):
        is_error = "err_msg" in message and has_only(message, "err_msg", "err_code", "request_id")
        return is_error or has_any(message.get("channel"), "alternatives")
    return has_any(message, *_TYPES.get(kind, ())) or (kind in _BARE_TYPES and has_only(message, "type"))


def steps(message: Fields) -> list[Step]:
    match message.text("type") or ("Error" if "err_msg" in message else "Results"):
        case "Results":
            message.require("is_final")
            return [_fragment(message)] if message.flag("is_final") else []
        case "TurnInfo" if message.text("event") == "EndOfTurn":
            return [_turn(message)]
        case "UtteranceEnd":
            channel = _channel(message, "channel")[0] if "channel" in message else None
            time = message.number("last_word_end")
            return [Pause(("UtteranceEnd", channel, time), channel, time)]
        case "Metadata":
            return [Pause(("Metadata", message.label("request_id"), message.number("duration")))]
        case "Error" | "Warning":
            return [
                Trouble(message.text("description") or message.text("err_msg") or message.text("message"))
            ]
    return []


def _fragment(result: Fields) -> Final:
    result.require("channel")
    result.child("channel").require("alternatives")
    best = result.child("channel").best("alternatives")
    channel, is_one_of_many = _channel(result, "channel_index")
    start = result.number("start")
    end = end_of(start, result.number("duration"))
    whole = Piece(best.text("transcript"), f"channel {channel}" if is_one_of_many else None, start, end)
    return Final(
        by_speaker(whole, [word_of(each) for each in best.children("words")]),
        None if start is None else (start, end),
        result.child("metadata").label("request_id"),
        channel,
        closes=result.flag("speech_final") or result.flag("from_finalize"),
    )


def _turn(turn: Fields) -> Final:
    turn.require("transcript")
    start, end = turn.number("audio_window_start"), turn.number("audio_window_end")
    words = [word_of(each) for each in turn.children("words")]
    pieces = by_speaker(Piece(turn.text("transcript"), None, start, end), words)
    return Final(pieces, turn.label("turn_index"), turn.label("request_id"))


def word_of(word: Fields) -> Piece:
    text = word.text("punctuated_word") or word.text("word")
    return Piece(text, word.label("speaker"), word.number("start"), word.number("end"))


def _channel(message: Fields, key: str) -> tuple[str, bool]:
    """The channel's number, and whether there are others."""
    match message.get(key):
        case None | []:
            return "0", False
        case [int() | float() as index, *rest] if 0 <= index < 1e6:
            return str(int(index)), rest not in ([], [1])
    raise RecordError(f'"{key}" must be the number of a channel and their count, such as [0, 1]')
