"""A speech recogniser's or a device's messages to records, for `Segmenter.update_many`."""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from reprlib import repr as short_repr
from typing import Any

from streamseg import RecordError
from streamseg.records import MAX_VALUES, as_utterance
from streamseg_connectors.intake.controls import has_control
from streamseg_connectors.intake.detection.messages import is_speech_message, kind_of
from streamseg_connectors.intake.devices import DeviceFrames, Layout
from streamseg_connectors.intake.envelopes import unwrapped
from streamseg_connectors.intake.feeds import Feeds
from streamseg_connectors.intake.payloads import Item, items_in

__all__ = ["Feed"]

_log = logging.getLogger(__name__)


class Feed:
    """One stream from any recogniser or device in docs/formats.md.

    Guesses and repeats give no record. `notify` is told the errors that a recogniser reports, which by
    default are logged as warnings.

    >>> Feed().decode('{"RecognitionStatus": "Success", "DisplayText": "Hello.", "Offset": 15000000}')
    [Utterance(text='Hello.', speaker=None, start=1.5, end=None, ref=None)]
    """

    def __init__(self, notify: Callable[[str], None] = _log.warning) -> None:
        self._feeds = Feeds(notify, only_speech=True)
        self._devices = _new_devices()
        self._is_speech = False

    def decode(self, message: Mapping[str, Any] | str | bytes) -> list[Any]:
        """The `Utterance`s or `Frame`s that a message completes. A finished transcript gives all of its own.

        A plain record, with a "text", is one itself. A very long first one, and a device's first frames,
        wait for what follows or for `flush`. A malformed message raises `RecordError` and changes nothing.
        """
        if not self._is_speech and (items := _frames_in(message)):
            if any(map(self._devices.is_next_episode, items)):
                raise RecordError(
                    "this begins another episode; call `flush` and `finish`, and decode it again"
                )
            return [frame for item in items for frame in self._devices.decode(item, None)]
        fields = _as_object(message)
        if has_control(fields):
            raise RecordError(
                "this is a control, not speech; the segmenter has `agenda`, `settings`, `finish`, "
                "`split`, `merge` and `rename`"
            )
        utterances = self._feeds.decode(fields)
        utterances = [as_utterance(fields)] if utterances is None else utterances
        if is_speech_message(fields):
            # Any frames that are held were a recogniser's status messages.
            self._is_speech = True
        return utterances

    def flush(self) -> list[Any]:
        """What still waits for the end of its utterance or of the stream. Call it before `finish`."""
        devices, self._devices = self._devices, _new_devices()
        self._devices.headers = devices.headers
        return self._feeds.flush() if self._is_speech else devices.flush()


def _new_devices() -> DeviceFrames:
    return DeviceFrames(Layout(), _log.info, MAX_VALUES)


def _frames_in(message: object) -> list[Item]:
    """The items of a device's message, or none."""
    items: list[Item] = []
    with suppress(RecordError, UnicodeError):
        if isinstance(message, Mapping):
            items += unwrapped(dict(message))
        elif isinstance(message, str | bytes):
            items += items_in(message.encode() if isinstance(message, str) else message)
    return items if items and (isinstance(items[0], str) or kind_of(items[0]) == "motion") else []


def _as_object(message: object) -> Mapping[str, Any]:
    if isinstance(message, str | bytes | bytearray):
        try:
            message = json.loads(message)
        except (ValueError, RecursionError) as error:
            raise RecordError(f"the message is not valid JSON ({error})") from None
    if not isinstance(message, Mapping):
        raise RecordError(f"expected one message, as a dict or a JSON object, not {short_repr(message)}")
    return message
