"""Speech recognisers' own messages, to utterances."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from streamseg import RecordError, Utterance
from streamseg.records import as_utterance


def is_feed_message(message: Mapping[str, Any]) -> bool:
    transcript = message.get("Transcript", message.get("transcript"))
    return isinstance(transcript, dict) and "Results" in transcript


class Feeds:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._used: deque[str] = deque(maxlen=2048)

    def decode(self, message: Mapping[str, Any]) -> list[Utterance] | None:
        if not is_feed_message(message):
            return None
        results = message.get("Transcript", message.get("transcript"))["Results"]
        try:
            finals = {each["ResultId"]: _utterance(each) for each in results if not each["IsPartial"]}
        except (AttributeError, LookupError, TypeError):
            raise RecordError(
                'an Amazon Transcribe result needs "ResultId", "IsPartial" and "Alternatives"'
            ) from None
        new = [result_id for result_id in finals if result_id not in self._used]
        self._used.extend(new)
        return [finals[result_id] for result_id in new]

    def flush(self) -> list[Utterance]:
        return []

    def saved(self) -> dict[str, Any]:
        return {"used": list(self._used)}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._used = deque(saved["used"], maxlen=2048)


def _utterance(result: Mapping[str, Any]) -> Utterance:
    best = result["Alternatives"][0]
    speaker = next((item["Speaker"] for item in best.get("Items", []) if "Speaker" in item), None)
    return as_utterance(
        Utterance(best["Transcript"], speaker, result.get("StartTime"), result.get("EndTime"))
    )
