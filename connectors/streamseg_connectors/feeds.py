"""A speech recogniser's messages to utterances, for `Segmenter.update_many`."""

import json
import logging
from collections.abc import Callable, Mapping
from reprlib import repr as short_repr
from typing import Any

from streamseg import RecordError, Utterance
from streamseg.records import as_utterance
from streamseg_connectors.intake.controls import has_control
from streamseg_connectors.intake.feeds import Feeds

__all__ = ["Feed"]

_log = logging.getLogger(__name__)


class Feed:
    """One stream from any of the recognisers in docs/feeds.md. Guesses and repeats give no utterance.

    `notify` hears of the errors that the recogniser reports. By default they are logged as warnings.

    >>> Feed().decode('{"RecognitionStatus": "Success", "DisplayText": "Hello.", "Offset": 15000000}')
    [Utterance(text='Hello.', speaker=None, start=1.5, end=None, ref=None)]
    """

    def __init__(self, notify: Callable[[str], None] = _log.warning) -> None:
        self._feeds = Feeds(notify, only_speech=True)

    def decode(self, message: Mapping[str, Any] | str | bytes) -> list[Utterance]:
        """The utterances that a message completes. A finished transcript gives all of its own.

        A plain record, with a "text", is one itself. A very long first one waits for the next or for `flush`.
        A malformed message raises `RecordError` and changes nothing.
        """
        fields = _as_object(message)
        if has_control(fields):
            raise RecordError(
                "this is a control, not speech; the segmenter has `agenda`, `settings` and `finish`"
            )
        utterances = self._feeds.decode(fields)
        return [as_utterance(fields)] if utterances is None else utterances

    def flush(self) -> list[Utterance]:
        """What still waits for the end of its utterance or of the stream. Call it before `finish`."""
        return self._feeds.flush()


def _as_object(message: object) -> Mapping[str, Any]:
    if isinstance(message, str | bytes | bytearray):
        try:
            message = json.loads(message)
        except (ValueError, RecursionError) as error:
            raise RecordError(f"the message is not valid JSON ({error})") from None
    if not isinstance(message, Mapping):
        raise RecordError(f"expected one message, as a dict or a JSON object, not {short_repr(message)}")
    return message
