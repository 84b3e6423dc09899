import io

import pytest

from streamseg_connectors.readers import Entry, read_recording


@pytest.fixture(scope="session")
def read():
    """Everything that the readers yield for a text or for bytes."""

    def read(content, suffix=""):
        data = content.encode() if isinstance(content, str) else content
        return list(read_recording(io.BytesIO(data), suffix))

    return read


@pytest.fixture(scope="session")
def said(read):
    """The (speaker, start, end, text) of each utterance, in a text that has no bad record."""

    def said(content, suffix=""):
        items = read(content, suffix)
        assert [item for item in items if not isinstance(item, Entry)] == []
        return [tuple(map(item.message.get, ("speaker", "start", "end", "text"))) for item in items]

    return said
