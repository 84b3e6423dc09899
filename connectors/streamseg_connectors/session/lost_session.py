"""Tells operators and subscribers that the broker has lost the session."""

import logging
from collections.abc import Iterable

from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.stream import Report

_CAUSE = "the broker has lost the service's session, and any messages sent since it was last connected"

log = logging.getLogger(__name__)


def report_lost_session(reports: Reports, live: Iterable[str]) -> None:
    log.error(
        "the broker has lost the session", extra={"cause": "messages may be missing; check its persistence"}
    )
    reports.metrics.lost_sessions += 1
    for name in live:
        reports.add(name, Report("lost", _CAUSE, {}))
