"""What holds for every format: saved variants, live reading, bad bytes and limits."""

import gc
import io
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamseg_connectors.readers import Entry, Notice, Problem, UnreadableError, read_recording

# Each format's suffix, and the pieces that complete its first and its second utterance.
MEETINGS = {
    "jsonl": (".jsonl", '{"text": "Good morning."}\n', '{"text": "Off to Zürich."}\n'),
    "csv": (".csv", 'speaker,text\nChair,"Good\nmorning."\n', "Guest,Off to Zürich.\n"),
    "tsv": (".tsv", "start\tend\ttext\n0\t900\tGood morning.\n", "900\t2000\tOff to Zürich.\n"),
    "vtt": (
        ".vtt",
        "WEBVTT\n\n00:01.000 --> 00:02.000\nGood morning.\n\n",
        "00:03.000 --> 00:04.000\nOff to Zürich.\n\n",
    ),
    "srt": (
        ".srt",
        "1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n\n",
        "2\n00:00:03,000 --> 00:00:04,000\nOff to Zürich.\n\n",
    ),
    "bare": (".txt", "Good morning.\n", "Off to Zürich.\n"),
    "named": (".txt", "Chair: Good morning.\n", "Guest: Off to Zürich.\n"),
    "otter": (".txt", "Chair  0:01\nGood morning.\n", "\nGuest  0:03\nOff to Zürich.\n"),
}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "doubled line ends": lambda text: text.replace("\n", "\r\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "blank lines around": lambda text: f"\n \n{text}\n\n",
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "colours": lambda text: text.replace("Off", "\x1b[32mOff\x1b[0m"),
}

every_format = pytest.mark.parametrize(("suffix", "first", "second"), MEETINGS.values(), ids=MEETINGS)


class Pipe(io.RawIOBase):
    """Hands over one piece for each read, and counts the reads."""

    def __init__(self, pieces):
        self.pieces = iter(pieces)
        self.reads = 0

    def readable(self):
        return True

    def readinto(self, buffer):
        self.reads += 1
        piece = next(self.pieces, b"")
        buffer[: len(piece)] = piece
        return len(piece)


@every_format
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_saved_another_way_reads_the_same(said, suffix, first, second, save):
    clean = said(first + second, suffix)
    assert [text for *_, text in clean] == ["Good morning.", "Off to Zürich."]
    for named in (suffix, suffix.upper(), ".txt", ""):
        assert said(save(first + second), named) == clean


@every_format
@pytest.mark.parametrize("with_suffix", [True, False])
def test_utterance_comes_before_more_is_read(suffix, first, second, with_suffix):
    pipe = Pipe([first.encode(), second.encode()])
    items = read_recording(io.BufferedReader(pipe), suffix if with_suffix else "")
    assert (next(items).message["text"], pipe.reads) == ("Good morning.", 1)
    assert (next(items).message["text"], pipe.reads) == ("Off to Zürich.", 2)


@every_format
def test_bytes_may_arrive_one_by_one(read, suffix, first, second):
    data = (first + second).replace("\n", "\r\n").encode("utf-8-sig")
    stream = io.BufferedReader(Pipe(bytes([byte]) for byte in data))
    assert list(read_recording(stream, suffix)) == read(first + second, suffix)


@every_format
def test_another_encoding_is_named_with_its_line_after_the_good_records(suffix, first, second):
    items = read_recording(io.BytesIO((first + second).encode("cp1252")), suffix)
    assert next(items).message["text"] == "Good morning."
    with pytest.raises(UnreadableError, match="not UTF-8") as caught:
        next(items)
    assert caught.value.line == (first + second).partition("ü")[0].count("\n") + 1


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        ("Good morning.\n".encode("utf-16"), ".txt", "UTF-16"),
        ('{\n"segments": [\n"Zürich"]}'.encode("cp1252"), ".json", "not UTF-8"),
        (b"RIFF\x24\0\0\0WAVEfmt ", "", "audio"),
        (b"ID3", ".MP3", "needs a transcript"),
        (b"%PDF-1.7\n", "", "export the transcript"),
        (b"{\\rtf1\\ansi Good morning.}", ".txt", "export the transcript"),
        (b"0.0,2.5,Chair,Good morning.\n", "", "no column of text"),
        (b"start,end,remark\n0,2,Hello\n2,5,Hi\n", ".csv", 'name the column of speech "text"'),
        (b"Device: glove\n1,512,498\n", "", "looks like a table"),
        (b"Meeting: weekly\nspeaker,text\nChair,Hello.\n", "", "remove the lines above"),
    ],
)
def test_what_is_not_a_transcript_is_refused(read, content, suffix, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(content, suffix)


def test_endless_line_is_refused():
    with pytest.raises(UnreadableError, match="over the limit"):
        next(read_recording(io.BufferedReader(Pipe(iter(lambda: b"x" * 4096, None)))))


@pytest.mark.parametrize("suffix", ["", ".txt", ".json", ".jsonl", ".csv", ".vtt"])
def test_blank_file_has_no_records(read, suffix):
    assert read("", suffix) == read("\ufeff\n \n", suffix) == []


def test_stream_is_left_open():
    stream = io.BytesIO(b"Good morning.\n")
    assert len(list(read_recording(stream))) == 1
    gc.collect(0)
    assert not stream.closed


def test_import_leaves_the_numerical_libraries_alone():
    code = "import sys, streamseg_connectors.readers; print({'numba', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


FRAGMENTS = [
    *'\n\n\r\t ,;:"{}[]<>\\-.²٣',
    *["text", "start,end,text\n", '"segments"', "WEBVTT", "0:01", "00:00:01.000", " --> ", "Chair", "<v "],
    *["&#", "9" * 5000, "2026-13-01 10:00", "1e99", " PM"],
]


@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join), st.sampled_from(["", ".json", ".csv", ".vtt"]))
def test_any_text_gives_records_or_a_stated_error(read, text, suffix):
    try:
        items = read(text, suffix)
    except UnreadableError:
        items = []
    assert all(isinstance(item, Entry | Problem | Notice) and item.line >= 1 for item in items)
