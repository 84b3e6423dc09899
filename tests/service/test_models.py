import hashlib
import json
import random
import shutil
from functools import cache
from pathlib import Path

import pytest

from moves import routine
from streamseg import Segmenter, Settings
from streamseg_connectors.cli.main import main
from streamseg_connectors.service.recorded import list_streams, messages_of
from streamseg_connectors.session.profile import Profile
from talk import run, talk

END = {"control": "end"}
SETTINGS = Settings(segment_length="200w", topics=4)
MEETING = talk(["garden", "budget", "engine"], lines=25, timed=True)
GLOVE = [{"values": row, "time": index / 50} for index, row in enumerate(routine(0, 1, seconds=8).tolist())]


@cache
def model_of(*subjects):
    segmenter = Segmenter(SETTINGS)
    segmenter.update_many(talk(subjects, lines=30, seed=1) if subjects else GLOVE)
    return segmenter.to_model()


def starting_from(*subjects):
    return Profile(settings=SETTINGS, idle=60, model=model_of(*subjects))


def expected(*recordings):
    """The library's events for pairs of a model and its records."""
    segmenter, events = Segmenter(SETTINGS, name="club"), []
    for model, records in recordings:
        segmenter.configure(SETTINGS, model)
        events += [event.to_dict() for event in run(segmenter, records)]
    return events


def kept(bench):
    return {digest for (digest,) in bench.folder.database.read("SELECT digest FROM models")}


def digests(*models):
    return {hashlib.sha256(model.to_bytes()).hexdigest() for model in models}


def forget(bench, name):
    bench.folder.database.write("INSERT INTO to_forget VALUES (?)", name)
    bench.service.maintain(0)


@pytest.mark.parametrize("seed", range(3))
def test_a_changed_model_waits_for_the_next_recording_whatever_the_crashes(bench, capsys, monkeypatch, seed):
    draw, bench = random.Random(seed), bench()
    old, new = starting_from("garden", "budget"), starting_from("engine", "budget")
    cold = Profile(settings=SETTINGS)
    for messages, profile in [
        (MEETING[:20], old),
        (MEETING[20:50], new),
        ([*MEETING[50:], END, *MEETING[:30]], new),
        ([*MEETING[30:], END, *MEETING, END], cold),
    ]:
        bench.send("club", messages, profile=profile)
        for step in draw.sample([bench.crash, bench.work, lambda: bench.service.save_all()], 3):
            step()
    bench.work()
    events = expected((old.model, MEETING), (new.model, MEETING), (None, MEETING))
    assert bench.published["club", "events"] == events != expected(*[(None, MEETING)] * 3)
    assert not bench.published["club", "errors"]

    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert main(["run", "club", "--state", str(bench.path)]) == 0
    assert [json.loads(line) for line in capsys.readouterr().out.splitlines()] == events


def test_a_checkpoint_keeps_the_next_model_when_nothing_else_names_it(bench):
    bench, old, new = bench(retain=0), starting_from("garden"), starting_from("engine")
    bench.send("club", MEETING[:20], profile=old)
    bench.send("club", MEETING[20:40], profile=new)
    bench.wait(0)
    assert (bench.count("journal"), kept(bench)) == (0, digests(old.model, new.model))
    bench.crash()
    bench.work()
    bench.service.maintain(60)
    bench.work()
    bench.service.save_all()
    assert bench.published["club", "events"] == [
        event | {"reason": "idle"} if event["type"] == "end" else event
        for event in expected((old.model, MEETING[:40]))
    ]
    assert kept(bench) == digests(new.model)


def test_a_model_goes_with_the_last_chunk_or_stream_that_names_it(bench):
    bench, old, new = bench(retain=3_600), starting_from("recipe"), starting_from("engine")
    bench.send("club", MEETING[:5], END, profile=old, age=3_000)
    bench.wait(0)
    for name in ("club", "other"):
        bench.send(name, MEETING[:5], END, profile=new)
    bench.wait(0)
    assert kept(bench) == digests(old.model, new.model)

    bench.limits = type(bench.limits)(retain=2_000)
    bench.crash()
    bench.wait(0)
    assert kept(bench) == digests(new.model)
    forget(bench, "club")
    assert kept(bench) == digests(new.model)
    piece = new.model.to_bytes()[300:340]
    assert piece in bench.bytes_on_disk()
    forget(bench, "other")
    assert (kept(bench), bench.count("model_uses"), piece in bench.bytes_on_disk()) == (set(), 0, False)


def test_a_stream_of_the_other_kind_or_other_channels_is_refused_with_the_reason(bench):
    bench = bench()
    bench.send("glove", GLOVE[0], profile=starting_from("garden"))
    bench.send("club", MEETING[0], profile=starting_from())
    bench.send("narrow", {"values": [1, 2], "time": 0}, profile=starting_from())
    bench.work()
    causes = [
        each["cause"] for name in ("glove", "club", "narrow") for each in bench.published[name, "errors"]
    ]
    assert causes[0].startswith("the model is of text, and this is motion")
    assert causes[1].startswith("the model is of motion, and this is text")
    assert ("model=none" in causes[0], "the model has 6 channels" in causes[2]) == (True, True)
    assert not any(each.live for each in list_streams(bench.path))

    bench.send("glove", GLOVE, END, profile=starting_from())
    bench.work()
    assert bench.published["glove", "events"] == [
        event | {"stream": "glove"} for event in expected((model_of(), GLOVE))
    ]


@pytest.mark.parametrize("control", ["settings", "begin"])
def test_a_sender_can_neither_name_a_model_nor_contradict_it(bench, control):
    bench, profile = bench(), starting_from("garden")
    changes = [{"model": "other.model"}, {"model": None}, {"language": "de"}, {"topics": 7}]
    bench.send("club", *({"control": control} | each for each in changes), MEETING, END, profile=profile)
    bench.work()
    assert [each["type"] for each in bench.published["club", "errors"]] == ["refused"] * 4
    assert bench.published["club", "events"] == expected((profile.model, MEETING))


def test_another_language_is_only_warned_of_also_when_the_stream_is_run_again(bench, capsys, monkeypatch):
    bench, german = bench(), {"text": "Wir haben das nicht mit der Abteilung und den Kunden besprochen."}
    bench.send("club", [german] * 50, END, profile=starting_from("garden"))
    bench.work()
    ((kind, cause),) = [(each["type"], each["cause"]) for each in bench.published["club", "errors"]]
    assert (kind, cause) == ("warning", 'the model is of language "en", and this looks like "de"')
    assert bench.published["club", "events"][-1]["seen"] == 50
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert main(["run", "club", "--state", str(bench.path)]) == 0


def test_a_recorded_stream_becomes_a_model_or_runs_with_another(bench, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    bench, profile = bench(), starting_from("garden")
    bench.send("club", MEETING, END, profile=profile)
    bench.work()

    def again(flags):
        code = main(["run", "club", "--state", str(bench.path), *flags.split()])
        output, errors = capsys.readouterr()
        return code, [json.loads(line) for line in output.splitlines()], errors

    assert again("--save-model club.model --trace trace.csv")[0] == 0
    segmenter = Segmenter(model=profile.model)
    segmenter.update_many(MEETING)
    assert Path("club.model").read_bytes() == segmenter.to_model().to_bytes()
    assert Path("trace.csv").read_text().splitlines()[0].endswith("topic_3")
    assert again("--model club.model")[:2] == (0, expected((segmenter.to_model(), MEETING)))
    assert again("--model none")[:2] == (0, expected((None, MEETING)))
    code, events, errors = again("--topics 9")
    assert (code, events, "the model has 4 topics" in errors, "--model none" in errors) == (1, [], True, True)


def test_only_a_service_raises_the_format_of_an_older_folder(bench, tmp_path):
    path = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "service-1", tmp_path / "old")
    before = (path / "journal.sqlite").read_bytes()
    assert sum("text" in each for each in messages_of(path, "club")) == 50
    assert (path / "journal.sqlite").read_bytes() == before

    bench, profile = bench(path), starting_from("garden")
    bench.send("new", MEETING, END, profile=profile)
    bench.crash()
    bench.work()
    assert bench.folder.database.value("PRAGMA user_version") > 1
    assert bench.published["new", "events"] == [
        event | {"stream": "new"} for event in expected((profile.model, MEETING))
    ]
