"""A language model wrote these agendas. An item is spelled as `title @minutes {notes}`."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamseg import Agenda, AgendaItem, SettingsError
from streamseg.agenda.reading import read

THREE = "Roof | Budget | Regatta"
TIMED = "Roof @10 | Budget @15 | Regatta @5"
NOTED = "Roof {tiles/gutters} | Budget {fees} | Regatta"


def spelled(text):
    return " | ".join(
        item.title
        + (f" @{item.minutes:g}" if item.minutes is not None else "")
        + (" {" + item.notes.replace("\n", "/") + "}" if item.notes else "")
        for item in Agenda.parse(text).items
    )


@pytest.mark.parametrize(
    "markers",
    [
        *(
            [each] * 3
            for each in ("", "- ", "* ", "+ ", "• ", "•", "– ", "-", "\uf0b7\t", "・", "> - ", "1. ")
        ),
        *([each] * 3 for each in ("- [ ] ", "- [x] ", "[ ] ", "☐ ", "# ", "### ", "    - ", "o\t")),
        *(
            [form.format(n) for n in (1, 2, 3)]
            for form in ("{}. ", "{}) ", "({}) ", "{}.", "{} ", "{} - ", "#{} ")
        ),
        *(
            [form.format(n) for n in (1, 2, 3)]
            for form in ("Item {}: ", "TOP {} ", "2.{} ", "{}.0 ", "{}.1 ")
        ),
        *([form.format(n) for n in (1, 2, 3)] for form in ("{}.\t", "## {}. ", "{}.\n", "- {}. ", "1.0{} ")),
        *([form.format(n) for n in "abc"] for form in ("{}. ", "{}) ", "({}) ")),
        ["III. ", " IV. ", "  V. "],
        ["  I. ", " II. ", "III. "],
        [" 9. ", "10. ", "11. "],
        ["- ", "* ", "• "],
        ["1. ", "2) ", "(3) "],
        ["1. ", "2 ", "3. "],
        ["1. ", "- ", "a) "],
        ["一、", "二、", "三、"],
        ["（一）", "（二）", "（三）"],
        ["１．", "２．", "３．"],
        ["①", "②", "③"],
        ["а) ", "б) ", "в) "],
    ],
    ids=repr,
)
def test_markers_come_off_under_any_heading(markers):
    lines = [marker + title for marker, title in zip(markers, THREE.split(" | "), strict=True)]
    for heading in (
        "",
        "\ufeffAgenda:\n",
        "Sailing club\nDate: 12 January\nAttendees: Chair, Bosun\n\n",
        "# Committee meeting\n\n",
        "Sailing club\nTuesday 12 January 2027, 7pm\n\nAttendees:\n- Chair\n- Bosun\n\nAGENDA\n",
    ):
        for ending in ("\n", "\r\n", "\n\n"):
            assert spelled(heading + ending.join(lines)) == THREE, (heading, ending)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Roof 10 min", "Roof @10"),
        ("Roof (10m)", "Roof @10"),
        ("Roof - 1h30", "Roof @90"),
        ("Roof [5']", "Roof @5"),
        ("Roof, 10-15 minutes", "Roof @15"),
        ("Roof (10 - 15 mins)", "Roof @15"),
        ("Roof: 1 hour 15 minutes", "Roof @75"),
        ("Roof (1,5 Std.)", "Roof @90"),
        ("Roof (half an hour)", "Roof @30"),
        ("Roof (1/2 hour)", "Roof @30"),
        ("Roof - 3/4 hr", "Roof @45"),
        ("Roof (.5 hours)", "Roof @30"),
        ("Roof - .25-.5 hr", "Roof @30"),
        ("Roof ...2 hours", "Roof @120"),
        ("Roof (max.2 hours)", "Roof @120"),
        ("Roof (1 1/2 hours)", "Roof @90"),
        ("Roof (1-1/2 hours)", "Roof @90"),
        ("Roof, 1½ h", "Roof @90"),
        ("Roof (a quarter of an hour)", "Roof @15"),
        ("Roof (~10 min.)", "Roof @10"),
        ("Roof ........ 10 min", "Roof @10"),
        ("Roof\t10 min", "Roof @10"),
        ("10 min Roof", "Roof @10"),
        ("10m - Roof", "Roof @10"),
        ("[10 min] Roof", "Roof @10"),
        ("Roof (Bosun, 10 min)", "Roof (Bosun) @10"),
        ("Roof (10 min, Bosun)", "Roof (Bosun) @10"),
        ("Roof - 10 min - Bosun", "Roof - Bosun @10"),
        ("Roof (10 min): tiles", "Roof: tiles @10"),
        ("Phase 2 - 10 min", "Phase 2 @10"),
        ("10:00-10:15 Roof", "Roof @15"),
        ("11:45 am – 12:15 pm: Roof", "Roof @30"),
        ("9-10am Roof", "Roof @60"),
        ("Roof (9.30-9.50)", "Roof @20"),
        ("屋顶（１０分钟）", "屋顶 @10"),
        ("屋顶10分钟", "屋顶 @10"),
        ("**Roof** and [tiles](https://example.org/a) *(5 min)*", "Roof and tiles @5"),
        ("`roof_plan` &amp; _tiles_ <!-- ask -->", "roof_plan & tiles"),
        ("**Roof: **tiles, <b>felt</b><br>and [[gutters]]", "Roof: tiles, felt and gutters"),
        ("[Roof](https://example.org/Roof_(shed)) \\& `__init__`", "Roof & __init__"),
        ("Roof 2*3*4 for <Bosun> and [Chair](absent)", "Roof 2*3*4 for <Bosun> and [Chair](absent)"),
    ],
)
def test_lengths_and_markup_leave_the_title(typed, expected):
    assert spelled(f"- {typed}\n- Budget") == f"{expected} | Budget"
    assert spelled(f"{typed}\nBudget") == f"{expected} | Budget"


@pytest.mark.parametrize(
    "title",
    [
        *("2027 budget", "3D printing", "5 m cable", "Q3 results", "1.5 million grant", "2 new moorings"),
        *(
            "1:1 coaching",
            "15 minute city",
            "24h race",
            "Raise $10m",
            "Sprint 100m",
            "Cable 5 m",
            "Python 3.12",
        ),
        *(
            "Cut launch time to 10 min",
            "Move the start to 9:30",
            "A. N. Other's letter",
            "C# course",
            "10% rise",
        ),
        *("Top 10 risks", "Approval of the agenda", "Minutes of the last meeting", "Location: new shed"),
        *(
            "-5 degrees",
            "Budget 2026-27",
            "Fees, dues and 3-5 year plan",
            "e.g. flares",
            "iOS app",
            "Swim (400m)",
            "Applications (10)",
            "0800 number",
            "Cut the watch to 1/2 hour",
        ),
    ],
)
def test_a_titles_own_numbers_and_words_stay(title):
    for form in ("{}\nRoof\nFees", "- {}\n- Roof\n- Fees", "1. {}\n2. Roof\n3. Fees"):
        assert spelled(form.format(title)) == f"{title} | Roof | Fees"
    assert spelled(f"Roof\n{title}\nFees") == f"Roof | {title} | Fees"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Roof\n  - tiles\n    - gutters\n- Budget\n\t* fees\n- Regatta", NOTED),
        ("1. Roof\n   1. tiles\n   2. gutters\n2. Budget\n   a. fees\n3. Regatta", NOTED),
        ("1. Roof\n- tiles\n- gutters\n2. Budget\nfees\n3. Regatta", NOTED),
        ("1 Roof\n1.1 tiles\n1.2 gutters\n2 Budget\n2.1 fees\n3 Regatta", NOTED),
        ("I. Roof\nA. tiles\nB. gutters\nII. Budget\n1. fees\nIII. Regatta", NOTED),
        ("•\tRoof\no\ttiles\no\tgutters\n•\tBudget\no\tfees\n•\tRegatta", NOTED),
        ("Roof\n  tiles\n  gutters\nBudget\n  fees\nRegatta", NOTED),
        ("Roof\n  - tiles\n  - gutters\nBudget\n  - fees\nRegatta", NOTED),
        ("Roof:\n- tiles\n- gutters\n\nBudget:\n- fees\n\nRegatta", NOTED),
        ("Roof\ntiles\ngutters\n\nBudget\nfees\n\nRegatta", NOTED),
        ("Club\n- Roof\ntiles\ngutters\n- Budget\nfees\n- Regatta", NOTED),
        (
            "# Club\nBring a coat.\n## Roof\n- tiles\n- gutters\n## Budget\n\nfees\n\n---\n## Regatta ##",
            NOTED,
        ),
        ("Club\n====\n\nRoof\n----\ntiles\ngutters\n\nBudget\n---\nfees\n\nRegatta\n---", NOTED),
        ("**Roof**\n- tiles\n- gutters\n**Budget**\n- fees\n**Regatta**", NOTED),
        ("Topic,Owner,Notes\nRoof,Bosun,tiles\n,,gutters\nBudget,,fees\nRegatta,Chair,", NOTED),
        ("---\ntitle: Club\n---\n<!--\n- Bar\n-->\n- Roof\n- Budget\n- ~~Bar~~\n- Regatta\n-", THREE),
        ("# Club\n## Attendees\n- Chair\n## Agenda\n- Roof\n- Budget\n- Regatta\n## Actions\n- Paint", THREE),
        ("# Club\n## Attendees\n- Chair\n- Bosun\n## Roof\n## Budget\n## Regatta", THREE),
        ("Agenda:\n- Roof\n- Budget\n- Regatta\n\nAction items:\n- Paint", THREE),
        ("## Morning\n1. Roof\n2. Budget\n## Afternoon\n3. Regatta", THREE),
        ("OLD BUSINESS\n1. Roof\n2. Budget\n\nNEW BUSINESS\n3. Regatta", THREE),
        ("Hello all,\n\nHere is the plan:\n\n1. Roof\n2. Budget\n3. Regatta\n\nThanks,\nChair", THREE),
        ("Sailing club\n\nRoof\nBudget\nRegatta", THREE),
        ("Roof\nBudget\n\nRegatta", THREE),
        ('Topic\n"Roof"\n"Budget"\n"Regatta"', THREE),
        ('["Roof", "Budget", {"Name": "Regatta", "owner": 7}]', THREE),
        ('{"control": "agenda", "text": "- Roof\\n- Budget\\n- Regatta"}', THREE),
        ("Roof (10)\nBudget (15)\nRegatta (5)", TIMED),
        ("1. Roof [10]\n2. Budget [15]\n3. Regatta (5 min)", TIMED),
        ("0930 Roof\n0940 Budget\n0955-1000 Regatta", TIMED),
        ("- 1330 hrs Roof\n- 1340 hrs Budget\n- 1355 - 1400 Regatta", TIMED),
        ("Start,End,Topic\n0930,0940,Roof\n0940,0955,Budget\n0955,1000,Regatta", TIMED),
        ("1/2 hour Roof\n1/4 hour Fees\n½ hour AOB", "Roof @30 | Fees @15 | AOB @30"),
        ("Topic,Duration\nRoof,1/2 hour\nFees,¼ h", "Roof @30 | Fees @15"),
        ("Roof .2 hours\nFees 10 min", "Roof @12 | Fees @10"),
        ("Roof . . .2 hours\nFees . . .10 min", "Roof @120 | Fees @10"),
        ("Topic,Hours\nRoof,.5\nFees,.25 h", "Roof @30 | Fees @15"),
        ("Roof (1)\nRoof (2)\nBoats (10)", "Roof (1) | Roof (2) | Boats (10)"),
        ("€1000 grant\n€1100 fee\n€1200 loan", "€1000 grant | €1100 fee | €1200 loan"),
        ("2025 review\n2030 plan\n2035 vision", "2025 review | 2030 plan | 2035 vision"),
        ("1000 trees\n1200 tiles\n1500 m race", "1000 trees | 1200 tiles | 1500 m race"),
        ("Roof 10m\nBudget 15m\nRegatta 5m", TIMED),
        ("10 min Roof\n15 min Budget\n5 min Regatta", TIMED),
        ("9.30 Roof\n9.40 Budget\n9.55-10.00 Regatta", TIMED),
        ("12:40 Roof\n12:50 Budget\n1:05 Regatta (5 min)", TIMED),
        ("9h30 Roof\n9h40 Budget\n9h55 - 10h Regatta", TIMED),
        ("9:30-9:40\nRoof\n9:40-9:55\nBudget\n9:55-10:00\nRegatta", TIMED),
        ("Roof\n9:30-9:40\nBudget\n9:40-9:55\nRegatta\n9:55-10:00", TIMED),
        ("## Roof\nTime: 10 min\n## Budget\n15 min\n## Regatta\n- Duration: 5 min", TIMED),
        ("1. Roof (10 min)\nBudget (15 min)\n2. Regatta (5 min)", TIMED),
        (
            "Club\n\n| # | Item | Who | Time |\n|--|:--|--|--|\n"
            "|1|Roof|Bosun|10|\n|2|**Budget**||15 min|\n|3|Regatta||5'|",
            TIMED,
        ),
        ("Start\tEnd\tTopic\n9:30\t9:40\tRoof\n9:40\t9:55\tBudget\n9:55\t10:00\tRegatta", TIMED),
        (
            "sep=;\nClub;;\nItem;Title;Duration\n1;Roof;0:10\n;;\n2;Budget;0:15\n3;Regatta;0:05\n;Total;0:30",
            TIMED,
        ),
        ("Roof\t10\nBudget\t15\nRegatta\t5", TIMED),
        ("# Exported: today\n# By: Chair\nTopic,Minutes\nRoof,1.0E+01\nBudget,15\nRegatta,5.0000", TIMED),
        ('```json\n// draft\n["Roof", "Budget", "Regatta"]\n```', THREE),
        (
            "1. Roof\n2. Fees\n\n   | Item | Cost |\n   | Rent | 9 |",
            "Roof | Fees {| Item | Cost |/| Rent | 9 |}",
        ),
        ("Topic,Minutes\nC:\\roof\\,10\nFees,5", "C:\\roof\\ @10 | Fees @5"),
        ("| Topic | Min |\n|-|-|\n| Roof \\| shed | 10 |", "Roof | shed @10"),
        ("1,Roof,10\n2,Budget,15\n3,Regatta,5", TIMED),
        ("Onderwerp;Tijd\nRoof;10\nBudget;15\nRegatta;5", TIMED),
        ('Title,Notes\n"Roof, shed","tiles\ngutters"\nBudget,', "Roof, shed {tiles gutters} | Budget"),
        ("Roof, shed\nBudget, fees", "Roof, shed | Budget, fees"),
        ("1 Apologies\n2 Minutes of the AGM\n3 Roof", "Apologies | Minutes of the AGM | Roof"),
        ("Welcome\nAgenda\nRoof", "Welcome | Agenda | Roof"),
        ("Sailing club\nAgenda\nRoof\nBudget\nRegatta", THREE),
        ("Club\n19:00-20:00\n\nRoof\nBudget\nRegatta", THREE),
        ("| Topic |\n|---|\n| Roof |\n| Budget |\n| Regatta |", THREE),
        ("## Roof\n## Agenda\n- add\n- drop\n## Fees", "Roof | Agenda {add/drop} | Fees"),
        ("## Aims\n## Participants\nrecruiting\n## Ethics", "Aims | Participants {recruiting} | Ethics"),
        ("Roof\nFees\nDate: 3 May or later\nRegatta", "Roof | Fees | Date: 3 May or later | Regatta"),
        ("Roof (5 min)\nwho mends it\nFees (5 min)\nAOB", "Roof @5 {who mends it} | Fees @5 | AOB"),
        ("3.11 upgrade\n3.13 trial", "3.11 upgrade | 3.13 trial"),
        (
            "- Roof\n  - tiles (5 min)\n  - felt (3 min)\n- Fees",
            "Roof @8 {tiles (5 min)/felt (3 min)} | Fees",
        ),
        ("Roof\nThe tiles are coming off.\nBudget", "Roof {The tiles are coming off.} | Budget"),
        (
            "1. Repairs to the roof and\n   the shed (5 min)\n2. Fees",
            "Repairs to the roof and the shed @5 | Fees",
        ),
        ("会议议程\n时间：周二\n一、屋顶（10分钟）\n　（一）瓦片\n二、预算", "屋顶 @10 {瓦片} | 预算"),
    ],
)
def test_layouts(text, expected):
    assert spelled(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n---\n", "no items"),
        ("[]", "no items"),
        ("Attendees:\n- Chair\n- Roof\n- Budget", "no items"),
        ("1. Roof\n2. Budget\n1. Fees\n2. Rent", "line 3: the numbers start again"),
        ("Roof\nTiles\n\nBudget\nFees\n\nRegatta\nParking", "line 2: cannot tell whether this is an item"),
        ("- Bring a coat\n1. Roof\n2. Budget", "line 2: the list changes its markers"),
        ("1. Roof 2. Budget 3. Regatta", "line 1: this looks like several items"),
        ("- Fees\n- Roof (10 min, 5 min)", "line 2: this item has several lengths"),
        ("- Fees\n- Roof (9999 min)", "line 2: minutes must be"),
        ("Roof\n10\nFees\n5", 'line 2: a number alone.*"10 min"'),
        ("- Fees\n- (10 min)", "line 2: the title is empty"),
        ("Topic,Duration\nRoof,10:00", "line 2: cannot tell how long '10:00' is"),
        ("Topic,Minutes\nRoof, shed,10\nFees,5", "line 2: this row has more cells"),
        ("Roof,10,2\nFees,5,3", "line 1: several columns"),
        ("- Roof\n<!-- Budget\n- Fees", "line 2: this comment is never closed"),
        ('[\n"Roof",\n]', "line [23]: not valid JSON"),
        ("- title: Roof\n  minutes: 10\n- title: Fees", "line 1: this looks like YAML"),
        ('{"colour": "red"}', "no agenda in this"),
        ("{\\rtf1 Roof}", "line 1: this is not plain text"),
        pytest.param("- Roof\n" * 201, "line 201: an agenda may have 200 items", id="items"),
        pytest.param("- Fees\n- " + "roof " * 500, "line 2: the title may have 2,000", id="title"),
        pytest.param("roof\n" * 110_000, "more than 500,000 characters", id="size"),
        pytest.param("[" * 50_001, "more than 50,000 Markdown marks", id="marks"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(text, message):
    with pytest.raises(SettingsError, match=message):
        Agenda.parse(text)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ("Roof", "Agenda.parse"),
        ({"Roof", "Fees"}, "a list of items"),
        (["Roof"] * 201, "more than 200 items"),
        (["Roof", 5], "item 2: expected a title"),
        ([" "], "item 1: the title is empty"),
        ([{"owner": "Bosun"}], 'no "title"'),
        ([{"title": "Roof", "notes": 5}], "the notes must be text"),
        ([{"title": "Roof", "duration": 600}], "may be seconds"),
        *(
            ([{"title": "Roof", "minutes": each}], "minutes must be")
            for each in (-1, True, float("nan"), 10**400)
        ),
        ([AgendaItem("Roof", "x" * 50_000)] * 5, "more than 250,000 characters"),
    ],
)
def test_bad_items_are_refused(items, message):
    with pytest.raises(SettingsError, match=message):
        Agenda(items)


def test_objects_may_spell_their_fields_otherwise():
    given = {"Topic": "Roof", "details": ["tiles", "felt"], "duration": "1h30", "minutes": None}
    assert Agenda([given]) == Agenda([AgendaItem("Roof", "tiles\nfelt", 90)])
    assert Agenda.parse(json.dumps({"agenda": {"items": [given]}})) == Agenda([given])


def test_the_summary_names_what_was_passed_over():
    assert read("Club\nDate: today\n\n1. Roof (5 min)\n2. Fees (1h)\n\nSee you!").summary() == (
        '2 items from "Roof" to "Fees", 65 min planned; '
        'passed over line 1 "Club", line 2 "Date: today", line 7 "See you!"'
    )


WORDS = "1. 2. 2.1 a) I. 十、 Roof fees Agenda Attendees: Date: Topic 5min 9:30 7 ** ~~"
PIECES = [*WORDS.split(), *'\n\n\n\t  -#,;|"()', "\n\n", "\n- ", "\n  ", "\n# "]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_gives_an_agenda_or_a_settings_error(pieces):
    with suppress(SettingsError):
        assert all(item.title.strip() for item in Agenda.parse("".join(pieces)).items)


@pytest.mark.parametrize(
    "piece",
    ["[", "*a ", " ", "1", "1-", "(5m)", "9:30 ", '",', "a,\n", "Topic,1\n1,1\n2,2\n", "1.1 a\n", "# a\nb\n"],
)
def test_the_largest_text_gives_an_agenda_or_a_settings_error(piece):
    line = "a" + (piece * 5_000)[: 900 if "\n" in piece else 4_900] + "a\n"
    with suppress(SettingsError):
        assert all(item.title.strip() for item in Agenda.parse(line * (5 if "\n" in piece else 20)).items)


def test_a_council_agenda_fits():
    title, notes = "Resolution on the harbour wall, " * 20 + "and its cost", "The tiles are off. " * 1000
    text = f"1. {title} (10 min)\n   {notes}\n" + "".join(f"{number}. Permit\n" for number in range(2, 201))
    first, *others = Agenda.parse(text).items
    assert (first, len(others)) == (AgendaItem(title, notes.strip(), 10), 199)
