"""The demo meeting in every form of transcript but JSON, as it is and damaged."""

import csv
import io
import random
import re
from importlib.resources import files
from typing import NamedTuple

import pytest

from readers.test_captions import highlighted
from readers.test_word import body, zipped
from streamseg import Segmenter, Utterance
from streamseg.events import Boundary
from test_mutations import ROUNDS, as_bytes, mutated, records_of_file


class Turn(NamedTuple):
    speaker: str
    start: int
    end: int
    text: str


def meeting():
    lines = (files("streamseg_connectors") / "demo/meeting.txt").read_text().splitlines()
    parts = [re.fullmatch(r"\[(\d+):(\d+)\] (.+?): (.+)", line).groups() for line in lines]
    starts = [60 * int(minutes) + int(seconds) for minutes, seconds, *_ in parts]
    starts.append(starts[-1] + 2)
    return [Turn(name, *starts[at : at + 2], text) for at, (*_, name, text) in enumerate(parts)]


def clock(seconds):
    return f"{int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}"


def short(seconds):
    return f"{seconds // 60}:{seconds % 60:02}"


def spoken(seconds):
    return f"{seconds // 60} minutes {seconds % 60} seconds"


def lines(turn_as, top="", foot=""):
    return lambda turns: top + "".join(f"{turn_as(turn)}\n" for turn in turns) + foot


def cues(showings, top=""):
    """`showings` gives the texts of a turn's cues, which share its time."""

    def write(turns):
        timed = []
        for turn in turns:
            texts = showings(turn)
            step = (turn.end - turn.start) / len(texts)
            timed += [(turn.start + step * at, step, text) for at, text in enumerate(texts)]
        return top + "".join(
            f"{number}\n{clock(start)} --> {clock(start + step)}\n{text}\n\n"
            for number, (start, step, text) in enumerate(timed, 1)
        )

    return write


def table(separator):
    def write(turns):
        written = io.StringIO()
        csv.writer(written, delimiter=separator).writerows([Turn._fields, *turns])
        return written.getvalue()

    return write


def as_word(write):
    def paragraph(text):
        return f"<w:p><w:r><w:t>{text.replace('&', '&amp;')}</w:t></w:r></w:p>"

    return lambda turns: zipped(body("".join(map(paragraph, write(turns).splitlines()))))


def growing(turn):
    words = turn.text.split()
    return [f"<v {turn.speaker}>{' '.join(words[: count + 1])}" for count in range(len(words))]


TEAMS = lines(
    lambda turn: f"\n{turn.speaker}   {short(turn.start)}\n{turn.text}",
    "Club-20260302_190000-Meeting Recording\nMarch 2, 2026, 7:00PM\n45m 3s\n\nChair started transcription\n",
    "\nChair stopped transcription\n",
)
OLDER_TEAMS = lines(lambda turn: f"{clock(turn.start)} --> {clock(turn.end)}\n{turn.speaker}\n{turn.text}")
MEET = lines(
    lambda turn: f"{clock(turn.start)[:8]}\n{turn.speaker}: {turn.text}",
    "Club - Transcript\n",
    "Transcription ended after 00:45:03\n",
)


def filled(layout, top=""):
    def turn_as(turn):
        start, end = clock(turn.start), clock(turn.end)
        times = {"short": short(turn.start), "from": start[:8], "to": end[:8], "day": f"19{start[2:8]}"}
        return layout.format(**turn._asdict(), **times)

    return lines(turn_as, top)


ASS = "[Script Info]\n\n[Events]\nFormat: Layer, Start, End, Style, Name, Effect, Text\n"
# Each of these gives back every turn whole.
WHOLE = {
    "stamps": (".txt", lines(lambda turn: f"[{short(turn.start)}] {turn.speaker}: {turn.text}")),
    "Otter": (".txt", lines(lambda turn: f"{turn.speaker}  {short(turn.start)}\n{turn.text}\n")),
    "name above time": (".txt", lines(lambda turn: f"{turn.speaker}\n{short(turn.start)}\n{turn.text}")),
    "Teams copied": (
        ".txt",
        lines(
            lambda turn: (
                f"{turn.speaker[0]}\n\n{turn.speaker}\n{spoken(turn.start)}{short(turn.start)}\n"
                f"{turn.speaker} {spoken(turn.start)}\n{turn.text}"
            )
        ),
    ),
    "Teams spoken": (".txt", lines(lambda turn: f"{turn.speaker}\n{spoken(turn.start)}\n{turn.text}\n")),
    "Teams text": (".txt", TEAMS),
    "Teams Word": (".docx", as_word(TEAMS)),
    "older Teams text": (".txt", OLDER_TEAMS),
    "older Teams Word": (".docx", as_word(OLDER_TEAMS)),
    "Meet text": (".txt", MEET),
    "Meet Word": (".docx", as_word(MEET)),
    "Markdown": (
        ".md",
        lines(
            lambda turn: f"- **{turn.speaker}** [{short(turn.start)}](a.mp4#t={turn.start}): {turn.text}\n",
            "---\ntitle: Club\ndate: 2026-03-02\n---\n\n# Club\n\n## Transcript\n\n",
        ),
    ),
    "Fathom": (".txt", filled("{short} - {speaker}\n  {text}\n")),
    "Premiere": (".txt", filled("{from}:00 - {to}:00\n{speaker}\n{text}\n")),
    "Tencent": (".txt", filled("{speaker}({from}): {text}\n")),
    "IRC": (".txt", filled("[{from}] <{speaker}> {text}")),
    "STM": (".stm", filled("club 1 {speaker} {start}.00 {end}.00 <o,f0,male> {text}")),
    "Webex": (".vtt", filled('{start} "{speaker}" (77)\n{from}.000 --> {to}.000\n{text}\n', "WEBVTT\n\n")),
    "ASS": (".ass", filled("Dialogue: 0,{from}.00,{to}.00,Default,{speaker},,{{\\i1}}{text}", ASS)),
    "CSV": (".csv", table(",")),
    "TSV": (".tsv", table("\t")),
    "SRT": (".srt", cues(lambda turn: [f"{turn.speaker}: {turn.text}"])),
    "WebVTT": (".vtt", cues(lambda turn: [f"<v {turn.speaker}>{turn.text}</v>"], "WEBVTT\n\n")),
    "highlighted": (".srt", cues(lambda turn: highlighted(turn.text, label=f"[{turn.speaker}]: "))),
    "growing": (".vtt", cues(growing, "WEBVTT\n\n")),
}
# These have no times, other times or other names.
PARTIAL = {
    "labels": (".txt", lines(lambda turn: f"{turn.speaker}: {turn.text}")),
    "name above": (".txt", filled("{speaker}\n{text}\n")),
    "brackets": (".txt", filled("[{speaker}] {text}")),
    "dash": (".txt", filled("{speaker} - {text}")),
    "tab": (".docx", as_word(filled("{speaker}\t{text}"))),
    "WhatsApp": (".txt", filled("02/03/2026, {day} - {speaker}: {text}")),
    "WhatsApp on iOS": (".txt", filled("[02.03.26, {day}] {speaker}: {text}")),
    "line numbers": (".txt", filled("{start:4}   {speaker}: {text}")),
    "f4": (".txt", filled("{speaker}: {text} #{to}-0#\n")),
    "Zoom": (".txt", lines(lambda turn: f"[{turn.speaker}] 19{clock(turn.start)[2:8]}\n{turn.text}\n")),
    "whisper.cpp": (".txt", lines(lambda turn: f"(speaker {sum(turn.speaker.encode())}) {turn.text}")),
    "turn marks": (".txt", lines(lambda turn: f"{turn.speaker}: {turn.text} [SPEAKER_TURN]")),
}
WORDS = ".vtt", cues(lambda turn: [f"<v {turn.speaker}>{word}" for word in turn.text.split()])
FORMS = WHOLE | PARTIAL | {"words": WORDS}


def records(form, turns):
    suffix, write = FORMS[form]
    return records_of_file(as_bytes(write(turns)), suffix)


def boundaries(utterances):
    """As the number of sentences before each."""
    segmenter = Segmenter()
    events = [event for each in utterances for event in segmenter.update(each)] + segmenter.finish()
    before = [
        " ".join(each.text for each in utterances[: event.index])
        for event in events
        if isinstance(event, Boundary) and event.type == "confirm"
    ]
    return [len(re.findall(r"[.?!](?: |$)", text)) for text in before]


@pytest.fixture(scope="module")
def turns():
    return meeting()


@pytest.fixture(scope="module")
def usual(turns):
    found = boundaries([Utterance(turn.text, speaker=turn.speaker, start=turn.start) for turn in turns])
    assert len(found) >= 4
    return found


@pytest.mark.parametrize("form", WHOLE)
def test_form_gives_back_every_turn_and_so_the_same_boundaries(turns, usual, form):
    utterances = records(form, turns)
    found = [(each.speaker, each.start, each.text) for each in utterances]
    assert found == [(turn.speaker, turn.start, turn.text) for turn in turns]
    assert boundaries(utterances) == pytest.approx(usual, abs=1)


@pytest.mark.parametrize("form", PARTIAL)
def test_boundaries_are_the_same_to_a_sentence(turns, usual, form):
    utterances = records(form, turns)
    assert " ".join(each.text for each in utterances) == " ".join(turn.text for turn in turns)
    assert boundaries(utterances) == pytest.approx(usual, abs=1)


def test_a_cue_for_each_word_gives_the_boundaries_of_sentences(turns):
    """It does not say where a turn's record ends, so a boundary may fall inside one."""
    sentences = [
        Utterance(text, speaker=turn.speaker, start=turn.start)
        for turn in turns
        for text in re.split(r"(?<=[.?!]) ", turn.text)
    ]
    utterances = records("words", turns)
    assert " ".join(each.text for each in utterances) == " ".join(turn.text for turn in turns)
    assert boundaries(utterances) == pytest.approx(boundaries(sentences), abs=1)


@pytest.mark.parametrize("form", FORMS)
def test_damaged_form_gives_records_or_one_of_our_errors(turns, form):
    suffix, write = FORMS[form]
    rng, data = random.Random(0), as_bytes(write([turns[1], turns[3], turns[4]]))
    assert records_of_file(data, suffix)
    for _ in range(ROUNDS):
        found = records_of_file(mutated(data, rng), rng.choice([suffix, ""]), rng.choice(["auto", "text"]))
        assert all("\ufeff" not in each.text for each in found if isinstance(each, Utterance))


def test_damaged_text_of_a_document_gives_records_or_one_of_our_errors():
    xml = body(
        '<w:p><w:pPr><w:pStyle w:val="Heading1"/><w:numPr><w:ilvl w:val="1"/></w:numPr></w:pPr>'
        "<w:r><w:t>Club</w:t><w:br/></w:r></w:p>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>0:04</w:t></w:r></w:p></w:tc>"
        "<w:tc><w:p><w:r><w:t>Good morning.</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    ).encode()
    rng = random.Random(0)
    assert [each.start for each in records_of_file(zipped(xml), "")] == [4]
    for _ in range(4 * ROUNDS):
        assert len(records_of_file(zipped(mutated(xml, rng)), "")) <= 3
