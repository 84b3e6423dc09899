import io
import zipfile

import docx
import pytest

from readers.test_streams import Pipe
from streamseg_connectors.readers import Entry, UnreadableError, read_recording, word
from streamseg_connectors.readers.agenda_file import read_agenda

NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def document(*blocks):
    """Each block is a paragraph's text, its (text, style), or a table's rows."""
    made, saved = docx.Document(), io.BytesIO()
    made.sections[0].footer.add_paragraph("Keep this page.")
    for block in blocks:
        if isinstance(block, list):
            table = made.add_table(0, len(block[0]))
            for row in block:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
        else:
            made.add_paragraph(*[block] if isinstance(block, str) else block)
    made.save(saved)
    return saved.getvalue()


def zipped(content, name="word/document.xml", compression=zipfile.ZIP_DEFLATED):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", compression) as archive:
        archive.writestr(name, content)
    return saved.getvalue()


def body(xml):
    return f'<w:document xmlns:w="{NAMESPACE}"><w:body>{xml}</w:body></w:document>'


NOTICE = "This editable transcript was computer generated and might contain errors."
LAYOUTS = {
    "Teams": [
        "Club night-20260302_190000-Meeting Recording",
        "March 2, 2026, 7:00PM",
        "5m 3s",
        "\nChair started transcription",
        "\nChair   0:00\nThe mast is bent.",
        "\nManager, Site   5:00\nIt is.",
        "\nChair stopped transcription",
    ],
    "older Teams": [
        "0:0:0.0 --> 0:0:1.250\nChair\nThe mast is bent.",
        "0:5:0.0 --> 0:5:1.0\nManager, Site\nIt is.",
        [["saved by", "Chair"]],
    ],
    "Meet": [
        "Mar 2, 2026",
        ("Club night - Transcript", "Heading 2"),
        ("00:00:00", "Heading 3"),
        "Chair: The mast is bent.",
        ("00:05:00", "Heading 3"),
        "Manager, Site: It is.",
        ("Transcription ended after 00:05:03", "Heading 3"),
        NOTICE,
    ],
    "older Meet": [
        ("Club night (2026-03-02 19:00 GMT) - Transcript", "Title"),
        ("Attendees", "Heading 1"),
        "Chair, Bosun, " * 10,
        ("Transcript", "Heading 1"),
        NOTICE,
        "Chair: The mast is bent.",
        "00:05:00",
        "Manager, Site: It is.",
        "Meeting ended after 00:05:03 👋",
    ],
    "Meet with notes": [
        ("Summary", "Heading 3"),
        "They spoke of the mast.",
        ("Repairs: The mast is to be mended (00:00:00).", "List Bullet"),
        ("Costs: These are not known.", "List Bullet"),
        "📖 Transcript",
        "00:00:00",
        "Chair: The mast is bent.",
        "00:05:00",
        "Manager, Site: It is.",
    ],
    "table": [
        "Club night",
        [
            ["Time", "Speaker", "Text"],
            ["0:00", "Chair", "The mast\nis bent."],
            ["5:00", "Manager, Site", "It is."],
        ],
    ],
    "bare table": [[["0:00", "Chair", "The mast is bent."], ["Manager, Site:", "5:00", "It is."]]],
    "attendees": [
        [["Present", "Chair, Bosun"]],
        "[0:00] Chair: The mast is bent.",
        ("Costs", "Heading 1"),
        "[5:00] Manager, Site: It is.",
    ],
}


@pytest.mark.parametrize("blocks", LAYOUTS.values(), ids=LAYOUTS)
def test_layout_gives_only_its_turns_from_a_file_or_a_pipe(read, blocks):
    data = document(*blocks)
    items = read(data, ".docx")
    entries = [item.message for item in items if isinstance(item, Entry)]
    assert [tuple(map(each.get, ("speaker", "start", "text"))) for each in entries] == [
        ("Chair", 0, "The mast is bent."),
        ("Manager, Site", 300, "It is."),
    ]
    pipe = Pipe(data[start : start + 512] for start in range(0, len(data), 512))
    assert list(read_recording(io.BufferedReader(pipe))) == items


def test_tracked_changes_count_as_accepted(said):
    xml = (
        "<w:sdt><w:sdtContent><w:p><w:r><w:t>The </w:t></w:r>"
        "<w:del><w:r><w:delText>sail</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>mast</w:t></w:r></w:ins><w:hyperlink><w:r><w:t> is bent.</w:t></w:r></w:hyperlink>"
        "</w:p></w:sdtContent></w:sdt>"
    )
    assert said(zipped(body(xml), "word/document2.xml")) == [(None, None, None, "The mast is bent.")]


REFUSED = {
    "workbook": (zipped("<a/>", "xl/workbook.xml"), "export the sheet"),
    "other zip": (zipped("Hello.", "meeting.txt"), "unpack it"),
    "other packing": (zipped(body(""), compression=zipfile.ZIP_BZIP2), "not a Word document"),
    "cut short": (zipped(body(""))[:-30], "not a whole Word document"),
    "bad XML": (zipped(body("<w:p>")), "not a whole Word document"),
    "no body": (zipped("<a/>"), "not a whole Word document"),
    "nested": (zipped(body("<w:sdt>" * 5000 + "</w:sdt>" * 5000)), "not a whole Word document"),
    "numbers": (zipped(body("<w:p><w:r><w:t>1.5 2.5 3.5</w:t></w:r></w:p>" * 9)), "holds no speech"),
}


@pytest.mark.parametrize(("data", "advice"), REFUSED.values(), ids=REFUSED)
@pytest.mark.parametrize("suffix", ["", ".docx"])
def test_what_is_no_transcript_is_refused(read, data, advice, suffix):
    with pytest.raises(UnreadableError, match=advice):
        read(data, suffix)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_TAGS", "MAX_BLOCKS"])
def test_document_that_unpacks_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(word, limit, 1000)
    with pytest.raises(UnreadableError, match="may unpack to"):
        read(zipped(body("<w:p/>" * 1001)))


@pytest.mark.parametrize(
    "blocks",
    [
        [
            ("Agenda", "Title"),
            ("Roof (10 min)", "List Number"),
            ("tiles", "List Bullet 2"),
            ("Fees", "List Number"),
        ],
        [[["Topic", "Minutes", "Notes"], ["Roof", "10", "tiles"], ["Fees", "", ""]]],
    ],
)
def test_agenda(tmp_path, blocks):
    (path := tmp_path / "agenda.docx").write_bytes(document(*blocks))
    items = read_agenda(path).agenda.items
    assert [(item.title, item.notes, item.minutes) for item in items] == [
        ("Roof", "tiles", 10),
        ("Fees", "", None),
    ]
