"""The service's log on standard error: a JSON object a line, or readable lines on a terminal."""

import json
import logging
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from streamseg import StreamsegError
from streamseg_connectors.writers.terminal import printable

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}

log = logging.getLogger(__name__)


def start_logging(as_json: bool) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Json() if as_json else _Readable())
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("streamseg_connectors").setLevel(logging.INFO)
    logging.captureWarnings(True)


def log_outcome(run: Callable[[], None]) -> bool:
    """Runs a service to its end, and returns whether it stopped cleanly."""
    try:
        run()
    except StreamsegError as error:
        log.error("cannot go on", extra={"cause": str(error)})
        return False
    log.info("stopped")
    return True


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if name not in _STANDARD}


class _Json(logging.Formatter):
    """Leaves out the field `private`, which may quote a transcript."""

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        line |= _fields(record)
        line.pop("private", None)
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, separators=(",", ":"), default=str)


class _Readable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        stream, cause = fields.pop("stream", None), fields.pop("cause", None) or fields.pop("private", None)
        text = ": ".join(filter(None, [stream, record.getMessage(), cause]))
        pairs = (f"{name}={value}" for name, value in fields.items())
        line = printable("  ".join([self.formatTime(record, "%H:%M:%S"), text, *pairs]))
        return f"{line}\n{self.formatException(record.exc_info)}" if record.exc_info else line
