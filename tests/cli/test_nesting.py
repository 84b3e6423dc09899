"""Chapters within chapters, and the present length, in each command's output."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pympi
import pytest
import webvtt
from markdown_it import MarkdownIt

from streamseg import Segmenter, Settings
from streamseg_connectors.writers.events import EventWriter
from talk import SUBJECTS, TALK_EXPORTS, run, talk

MEETING = talk([*SUBJECTS] * 3, lines=35, timed=True)
FLAGS = "--segment-length 1200w --levels 2"


def save(name, records=MEETING, **reference):
    Path(name).parent.mkdir(exist_ok=True)
    Path(f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    if reference:
        Path(f"{name}.ref.json").write_text(json.dumps(reference))


def events_of(length="1200w", levels=2):
    return run(Segmenter(Settings(segment_length=length, levels=levels), name="club"), MEETING)


def lines_for(events, capsys):
    writer = EventWriter(as_json=False)
    for event in events:
        writer.write([event])
    return [line.removeprefix("club  ") for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize(("length", "levels"), [("1200w", 2), ("400w", 2), ("1200w", 4)])
def test_the_terminal_shows_each_boundary_and_stretch_once_on_its_coarsest_level(capsys, length, levels):
    lines = lines_for(events := events_of(length, levels), capsys)
    for kind, place in (
        ("confirm", lambda each: each.index),
        ("segment", lambda each: (each.start, each.end)),
    ):
        # The coarsest comes last.
        coarsest = {place(each): each.level for each in events if each.type == kind}
        shown = [line.count("|") + 1 for line in lines if re.match(rf"[| ]*{kind} ", line)]
        assert shown == [*coarsest.values()]
        assert len(shown) < sum(each.type == kind for each in events)


def test_the_terminal_gives_the_length_when_it_changes(capsys):
    events = events_of("400w", 1)
    later = [replace(each, segment_length="90s") for each in events[6:-1]]
    lines = lines_for([*events[:6], *later, events[-1], *events], capsys)
    assert [line for line in lines if line.startswith("length")] == [
        f"length   about {each} a segment" for each in ("400 words", "90 s", "400 words")
    ]
    assert lines_for([replace(events[0], segment_length=None)], capsys)[0].startswith("alert")


def test_exports_nest_where_they_can_and_otherwise_hold_the_first_level(command):
    save("club")
    code, output, _ = command(f"run club.jsonl {FLAGS} --export {TALK_EXPORTS} --out two")
    command(f"run club.jsonl {FLAGS} --levels 1 --export {TALK_EXPORTS} --out one")
    segments = [each for each in map(json.loads, output.splitlines()) if each["type"] == "segment"]
    spans = [
        [(each["start_time"], each["end_time"]) for each in segments if each["level"] == n] for n in (1, 2)
    ]
    assert (code, 1 < len(spans[0]) < len(spans[1])) == (0, True)

    for name in ("club.youtube.txt", "club.labels.txt"):
        assert Path("two", name).read_text() == Path("one", name).read_text()
    one, two = (
        {path.name: path.read_text() for path in Path(out, "club.clips").iterdir()} for out in ("one", "two")
    )
    assert one == two
    for table in ("segments.csv", "club.segments.csv"):
        rows = pd.read_csv(f"two/{table}")[["level", "start"]].to_numpy().tolist()
        assert rows == [[each["level"], each["start"]] for each in segments]

    tiers = pympi.Eaf("two/club.segments.eaf")
    for tier, own in zip(("segments", "segments-2"), spans, strict=True):
        assert [(a / 1_000, b / 1_000) for a, b, _ in tiers.get_annotation_data_for_tier(tier)] == own
    assert len(tiers.get_annotation_data_for_tier("keywords-2")) == len(spans[1])
    about = tiers.get_parameters_for_tier("segments-2")
    kind = tiers.get_parameters_for_linguistic_type(about["LINGUISTIC_TYPE_REF"])
    assert (about["PARENT_REF"], kind["CONSTRAINTS"]) == ("segments", "Included_In")

    levels = dict.fromkeys(spans[1], 2) | dict.fromkeys(spans[0], 1)
    outline = sorted(levels, key=lambda span: (span[0], -span[1]))
    cues = webvtt.read("two/club.chapters.vtt")
    assert [(cue.start_in_seconds, cue.identifier.count(".") + 1) for cue in cues] == [
        (span[0], levels[span]) for span in outline
    ]
    page = MarkdownIt().render(Path("two/club.chapters.md").read_text())
    assert re.findall(r"<h([2-6])>", page) == [str(levels[span] + 1) for span in outline]
    page = re.sub(r"(?s)<blockquote>.*?</blockquote>", "", page)  # The key sentences.
    assert [page.count(record["text"]) for record in MEETING] == [1] * len(MEETING)


def test_a_table_from_before_the_column_of_levels_is_still_an_export(command):
    save("club", MEETING[:9])
    Path("old.csv").write_text(command("run club.jsonl --export csv")[1].replace(",level\n", "\n"))
    assert command("run club.jsonl --out old.csv")[0] == 0


def test_each_level_is_scored_against_its_own_boundaries(command):
    first, second = (
        [each.index for each in events_of() if each.type == "confirm" and each.level == n] for n in (1, 2)
    )
    save("set/club", boundaries=first, fine={"boundaries": second})
    save("set/other", boundaries=first)
    scores = json.loads(command(f"evaluate set {FLAGS} --json")[1])
    fine = scores.pop("fine")
    assert (
        scores["confirmed"]["count_ratio"],
        fine["confirmed"]["count_ratio"],
        fine["confirmed"]["pk"],
    ) == (1, 1, 0)
    assert scores == json.loads(command(f"evaluate set {FLAGS} --levels 1 --json")[1])
    assert 'Level 2, against the "fine" boundaries of 1' in command(f"evaluate set {FLAGS}")[1]
    assert "segment length auto (" in command("evaluate set")[1]
    assert command(f"report set/club.jsonl {FLAGS} --out club.html --out club.svg")[0] == 0
    assert "Scores of level 2" in Path("club.html").read_text()

    save("set/club", boundaries=first, fine={"boundaries": [9_999]})
    code, _, told = command(f"evaluate set {FLAGS}")
    assert (code, "club.ref.json" in told) == (1, True)


def test_a_fit_refuses_levels(command):
    save("club")
    code, _, told = command("fit club.jsonl --out club.model --levels 2")
    assert (code, "a fit has one level" in told) == (2, True)
