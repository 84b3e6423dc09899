import json
import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

import hostile
from streamseg import Model, Settings, fit
from streamseg.motion.controllers import STEPS, trajectories
from streamseg_connectors.cli.main import main
from talk import talk

MEETING = talk(["garden", "budget", "engine"], timed=True)
FIXTURES = Path(__file__).parents[1] / "fixtures"


def save(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def recordings_of(path):
    return json.loads(re.search(r'id="recordings">(.*)</script>', Path(path).read_text())[1])


def words_in(svg):
    return " ".join(each.text or "" for each in ElementTree.fromstring(svg).findall(".//{*}text"))


def pictures_in(path):
    return [words_in(b64decode(each)) for each in re.findall(r'base64,([^"]*)"', Path(path).read_text())]


def test_a_report_has_the_reference_and_the_scores_that_evaluate_gives(command):
    save("club.jsonl", MEETING)
    Path("club.ref.json").write_text('{"boundaries": [60, 100]}')
    scores = json.loads(command("evaluate . --json --segment-length 600w")[1])["confirmed"]
    assert command("report club.jsonl --segment-length 600w --out a.html --out a.svg --out a.PNG")[:2] == (
        0,
        "",
    )
    (recording,) = recordings_of("a.html")
    assert recording["reference"] == pytest.approx([240, 400])
    assert f"confirmed</th><td>{scores['pk']:.1f}<" in Path("a.html").read_text()
    assert all(
        each["label"] in words_in(Path("a.svg").read_text())
        for each in recording["logs"]["chapters"]["items"]
    )
    assert len(np.unique(imread("a.PNG", "png").reshape(-1, 4), axis=0)) > 50
    assert command("report club.jsonl --out a.html --out a.svg --out a.PNG")[0] == 0


def test_a_picture_of_motion_with_no_times_and_missing_values(command):
    save("take.jsonl", [{"values": {"$x": np.sin(at / 3), "gone": None, "huge": 1e300}} for at in range(900)])
    assert command("report take.jsonl --out a.svg")[0] == 0
    assert {"$x", "gone", "frames"} <= {*words_in(Path("a.svg").read_text()).split()}


def test_a_png_takes_a_letter_that_its_font_lacks_from_another(command, monkeypatch):
    """Of the fonts that come with matplotlib, STIX has these two letters and the usual one has neither."""
    monkeypatch.setattr("streamseg_connectors.reports.drawing._FALLBACK_FONTS", ["Absent", "STIXGeneral"])
    for letter in "ⒶⒷ":
        save(f"{letter}.jsonl", MEETING[:3])
        assert command(f"report {letter}.jsonl --out {letter}.png")[0] == 0
    assert not np.array_equal(imread("Ⓐ.png"), imread("Ⓑ.png"))


def test_users_text_stays_text_in_a_picture(command):
    save(f"{hostile.NAME}.jsonl", hostile.with_agenda())
    assert main(["report", f"{hostile.NAME}.jsonl", "--out", "a.svg"]) == 0
    words = words_in(Path("a.svg").read_text())
    assert ("harmed=1>\\x1b[2J$a$" in words, hostile.MARKUP in words) == (True, True)


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("club.jsonl --out mine.html", 2, "no earlier report"),
        ("club.jsonl --out a.pdf", 2, ".html, .svg or .png"),
        (". --out a.html", 2, "one file"),
        ("absent.vtt --out a.html", 1, "No such file"),
        ("club.jsonl --out a.html --reference mine.html", 1, "expected JSON"),
        ("club.jsonl --out a.html --reference absent.json", 1, "absent.json: No such file"),
    ],
)
def test_what_cannot_be_reported_says_why(command, line, code, cause):
    save("club.jsonl", MEETING[:3])
    Path("mine.html").write_text("<p>Mine</p>")
    found, _, errors = command(f"report {line}")
    assert (found, cause in errors, len([*Path().iterdir()])) == (code, True, 2)


@pytest.mark.parametrize("reference", ["{", '{"n": 99, "boundaries": [1]}'])
def test_a_bad_reference_beside_it_stops_only_a_report_that_asks_for_scores(command, reference):
    save("club.jsonl", MEETING[:3])
    Path("club.ref.json").write_text(reference)
    code, _, errors = command("report club.jsonl --out a.html")
    assert (code, "club.ref.json" in errors, "has no scores" in errors) == (0, True, True)
    assert "reference" not in recordings_of("a.html")[0]
    assert command("report club.jsonl --out b.html --reference club.ref.json")[0] == 1


def test_a_picture_names_a_short_chapter_and_says_when_it_begins(command):
    split, rename = {"control": "split"}, {"control": "rename", "title": "A word on parking"}
    save("club.jsonl", [*MEETING[:20], split, MEETING[20], rename, split, *MEETING[21:]])
    assert command("report club.jsonl --out a.svg")[0] == 0
    assert "2 1:20 A word on parking" in words_in(Path("a.svg").read_text())


def test_a_picture_of_many_markers_draws_those_that_segments_name(command):
    values = np.random.default_rng(0).normal(scale=0.001, size=(600, 20, 3)) + np.arange(60).reshape(20, 3)
    values[:, 7] += np.sin(np.arange(600) / 3)[:, None]
    names = [f"m{marker}.{axis}" for marker in range(20) for axis in "xyz"]
    save("take.jsonl", [{"values": dict(zip(names, row.ravel(), strict=True))} for row in values])
    assert command("report take.jsonl --out a.svg")[0] == 0
    drawn = {*words_in(Path("a.svg").read_text()).split()} & {*names}
    assert (len(drawn), drawn > {"m7.x", "m7.y", "m7.z"}) == (24, True)


def test_a_bad_record_leaves_a_report_of_what_came_before(command):
    save("club.jsonl", [*MEETING[:3], {"text": 5}])
    assert command("report club.jsonl --out a.html")[0] == 1
    assert [(recording["seen"], recording["end"]["reason"]) for recording in recordings_of("a.html")] == [
        (3, "error")
    ]


def test_an_ordered_model_shows_its_topics_and_their_order_in_each_recording(command):
    orders = [["garden", "budget", "engine"]] * 4 + [["budget", "garden"]]
    corpus = {str(seed): talk(order, 20, seed) for seed, order in enumerate(orders)}
    model = fit(corpus, Settings(segment_length="200w", topics=3), method="mallows", iterations=40).model
    Path("a.model").write_bytes(model.to_bytes())
    assert command("report a.model --out a.html")[0] == 0
    topics, order = pictures_in("a.html")
    assert all(word in topics for each in model.topics(8) for word in each)
    assert "0 1 2 0 1 2 0 1 2 0 1 2 1 0" in order


def test_a_released_model_of_motion_shows_its_controllers(command):
    assert command(f"report {FIXTURES / 'model-1-motion.model'} --out a.html")[0] == 0
    assert (len(pictures_in("a.html")), "drives towards" in Path("a.html").read_text()) == (1, True)


def test_a_controllers_paths_end_where_its_steps_lead():
    known = Model.from_bytes((FIXTURES / "model-1-motion.model").read_bytes()).symbols
    known = known._replace(bigrams=np.array([[0, 1], [1, 2], [3, 4], [3, 5]]))
    plane, (chain, fork) = trajectories(known, np.array([[2.0, 0], [1, 0], [0, 1], [0, 3]]))
    assert chain[0] == pytest.approx(plane[[0, 1] + [2] * (STEPS - 1)])
    assert fork[:, -1] == pytest.approx(0.25 * plane[[4]] + 0.75 * plane[[5]])
