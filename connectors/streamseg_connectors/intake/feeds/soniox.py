"""Soniox: tokens are parts of words, and each is final once. A finished transcript has the same tokens."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any
from streamseg_connectors.intake.feeds.steps import Final, Piece, Step, Trouble

NAME = "Soniox"

_ENDS = ("<end>", "<fin>")
_MILLISECONDS = 1_000


def sent(message: Message) -> bool:
    return (
        has_any(first_of(message.get("tokens")), "is_final", "start_ms", "isFinal", "startMs")
        or has_any(message, "final_audio_proc_ms", "total_audio_proc_ms")
        or (message.get("tokens") == [] and not message.get("text"))
    )


def steps(message: Fields) -> list[Step]:
    is_finished = "text" in message
    tokens: list[Piece] = []
    results: list[Step] = []
    for token in message.children("tokens"):
        is_final = token.flag("is_final") or (is_finished and "is_final" not in token)
        if not is_final or token.text("translation_status") == "translation":
            continue
        if (text := token.text("text")) in _ENDS:
            if tokens:
                tokens[-1] = tokens[-1]._replace(closes=True)
            else:
                results = [Final([], message.number("total_audio_proc_ms"), unit="token")]
        elif text:
            start, end = token.number("start_ms", _MILLISECONDS), token.number("end_ms", _MILLISECONDS)
            tokens.append(Piece(text, token.label("speaker"), start, end))
    if (closes := is_finished or message.flag("finished")) or tokens:
        results.append(Final(tokens, closes=closes, unit="token"))
    if "error_message" in message or "error_code" in message:
        results.append(Trouble(message.text("error_message") or f"error {message.label('error_code')}"))
    return results
