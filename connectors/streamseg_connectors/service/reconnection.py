"""What a service makes good when its broker is back."""

from collections.abc import Sequence

from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.receipts import Receipts
from streamseg_connectors.session.lost_session import report_lost_session
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.summary import Summary


def reconnect(
    folder: Folder, reports: Reports, receipts: Receipts, live: Sequence[str], is_new_session: bool
) -> None:
    folder.outbox.deliveries.rewind()
    if is_new_session:
        receipts.clear()
        if live or folder.database.note("has_had_session"):
            report_lost_session(reports, live)
        folder.database.set_note("has_had_session", "1")
        # A broker that has lost the session has lost the retained states too.
        publish_states(folder)


def publish_states(folder: Folder) -> None:
    for name, saved in folder.database.read("SELECT name, summary FROM streams"):
        if (summary := Summary.from_json(saved)).live or summary.next_seq:
            folder.outbox.add(name, "state", summary.published(name))
