"""Amazon Transcribe's streaming results, which repeat a growing guess until it is final."""

from collections import deque
from collections.abc import Mapping
from typing import Any

from streamseg import RecordError, Utterance
from streamseg.records import as_utterance

REMEMBERED = 256


class AwsTranscribe:
    def __init__(self) -> None:
        self._used: deque[str] = deque(maxlen=REMEMBERED)

    def decode(self, message: Mapping[str, Any]) -> list[Utterance] | None:
        """The final results that are new, or None if the message is not of this feed."""
        transcript = message.get("transcript")
        if not (isinstance(transcript, dict) and "Results" in transcript):
            return None
        try:
            finals = {
                each["ResultId"]: _utterance(each) for each in transcript["Results"] if not each["IsPartial"]
            }
        except (AttributeError, LookupError, TypeError):
            raise RecordError(
                'an Amazon Transcribe result needs "ResultId", "IsPartial" and "Alternatives"'
            ) from None
        new = [result_id for result_id in finals if result_id not in self._used]
        self._used.extend(new)
        return [finals[result_id] for result_id in new]


def _utterance(result: Mapping[str, Any]) -> Utterance:
    best = result["Alternatives"][0]
    speakers = [item["Speaker"] for item in best.get("Items", []) if "Speaker" in item]
    speaker = speakers[0] if speakers else None
    return as_utterance(
        Utterance(best["Transcript"], speaker, result.get("StartTime"), result.get("EndTime"))
    )
