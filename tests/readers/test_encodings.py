import io

import pytest

from streamseg import StreamsegError
from streamseg_connectors.readers import Hints, UnreadableError, read_recording
from streamseg_connectors.readers.agenda_file import read_agenda

CAPTIONS = "1\n00:00:01,000 --> 00:00:02,000\nHello.\n\n2\n00:00:03,000 --> 00:00:04,000\nOff to Zürich.\n"


def texts(data, encoding=None, suffix=""):
    return [item.message["text"] for item in read_recording(io.BytesIO(data), suffix, hints=Hints(encoding))]


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("suffix", ["", ".srt"])
def test_other_encoding_is_refused_until_it_is_named(encoding, suffix):
    data = CAPTIONS.encode(encoding)
    with pytest.raises(UnreadableError, match=r"--encoding (cp1252|utf-16)"):
        texts(data, suffix=suffix)
    assert texts(data, encoding, suffix) == ["Hello.", "Off to Zürich."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "gb18030"])
def test_byte_order_mark_is_never_speech(encoding):
    assert texts("\ufeffHello.\n\ufeffHi.\n".encode(encoding), encoding) == ["Hello.", "Hi."]


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (CAPTIONS.encode("utf-16")[:-1], "utf-16"),
        (CAPTIONS.encode("utf-16-le"), "utf-16"),
        (CAPTIONS.encode("utf-16"), "utf-16-be"),
        (CAPTIONS.encode("utf-16"), "cp1252"),
        (CAPTIONS.encode("utf-8-sig"), "cp1252"),
        (CAPTIONS.encode(), "utf-32"),
        (CAPTIONS.encode(), "ascii"),
        (CAPTIONS.encode(), "idna"),
        (CAPTIONS.encode(), "hex"),
        (CAPTIONS.encode(), "no such"),
        (b"\\ud800 Hello.", "unicode_escape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_encoding_or_cut_character_is_a_stated_error(data, encoding):
    with pytest.raises(UnreadableError, match="--encoding"):
        texts(data, encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_agenda(tmp_path, encoding):
    (path := tmp_path / "agenda.txt").write_text("- Café\n- Fees\n", encoding=encoding)
    with pytest.raises(StreamsegError, match=r"agenda\.txt:1: .*--encoding"):
        read_agenda(path)
    assert [item.title for item in read_agenda(path, encoding).agenda.items] == ["Café", "Fees"]
