"""`run` and `chapters` with a language model, which is a mock."""

import csv
import json
import socket
import sys
from pathlib import Path
from threading import Thread

import pytest

import hostile
from chat_server import chapters_about, chat_server, completion
from rig import until
from streamseg_connectors.llm import summary_queue
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.writers.manifest import Manifest

TALK = chapters_about("roof", "budget", "party")


def write(name, messages=TALK):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(f"{json.dumps(each)}\n" for each in messages))


def table(path):
    return [(row["title"], row["summary"]) for row in csv.DictReader(Path(path).read_text().splitlines())]


@pytest.mark.parametrize("verb", ["run", "chapters"])
def test_summaries_follow_unchanged_events_and_reach_the_exports(command, verb, monkeypatch):
    monkeypatch.setattr(summary_queue, "MAX_WAITING", 1)
    write("a/talk.jsonl", [*TALK, {"control": "rename", "title": "Ours", "index": 2}])
    write("b/talk.jsonl", chapters_about("boats", "safety"))
    line = f"{verb} a/talk.jsonl b/talk.jsonl --json --export markdown,vtt,clips --out"
    _, plain, _ = command(f"{line} plain")
    with chat_server() as server:
        code, output, told = command(f"{line} out --llm {server.url}")
    assert (code, told, len(server.requests)) == (0, "", 5)
    assert [each for each in output.splitlines() if '"type":"summary"' not in each] == plain.splitlines()
    assert output.count('"type":"summary"') == 5
    titles = ["On roof", "Ours", "On party", "On boats", "On safety"]
    words = ["roof", "budget", "party", "boats", "safety"]
    assert table("out/segments.csv") == [
        (a, f"It begins with {b}.") for a, b in zip(titles, words, strict=True)
    ]
    markdown, _ = sorted((each.read_text() for each in Path("out").glob("*.md")), key=len, reverse=True)
    assert "## On party" in markdown
    assert "It begins with party." in markdown
    assert len([*Path("out").glob("*.clips/002-On-safety.jsonl")]) == 1
    # An export that waited is still known by its own input.
    with_model, without = (Manifest(Path(each)).origins for each in ("out", "plain"))
    assert {name: each.inputs for name, each in with_model.items()} == {
        name: each.inputs for name, each in without.items()
    }


@pytest.mark.parametrize("verb", ["run", "chapters"])
def test_an_answer_stays_text_on_a_terminal_and_in_exports(command, verb, monkeypatch):
    write("talk.jsonl", chapters_about("roof"))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    answer = {"title": hostile.FORMULA, "summary": f"{hostile.FORMULA}\n# {hostile.MARKUP}{hostile.ESCAPES}"}
    with chat_server(completion(answer)) as server:
        _, output, _ = command(f"{verb} talk.jsonl --llm {server.url} --export markdown,csv --out out")
    assert (output.count(hostile.FORMULA), "\x1b" in output) == (2, False)
    assert [cell[:2] for cell in table("out/talk.segments.csv")[0]] == ["'=", "'="]
    assert "<img" not in Path("out/talk.chapters.md").read_text()


def test_an_agendas_title_stands(command):
    write("talk.jsonl", [{"control": "agenda", "items": ["Roof"]}, *chapters_about("roof")])
    with chat_server() as server:
        command(f"run talk.jsonl --llm {server.url} --out out.csv")
    assert table("out.csv") == [("Roof", "It begins with roof.")]


@pytest.mark.parametrize("trouble", ["absent", "silent", "failing", "nonsense"])
def test_trouble_is_told_once_and_changes_nothing(command, stack, monkeypatch, trouble):
    monkeypatch.setattr(summary_queue, "FIRST_PAUSE", 0.001)
    write("talk.jsonl")
    reply = completion("Sure!") if trouble == "nonsense" else (500, {})
    url = stack.enter_context(chat_server(reply=lambda _: reply, is_held=trouble == "silent")).url
    if trouble == "absent":
        (closed := stack.enter_context(socket.socket())).bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
    timeout = "100ms" if trouble == "silent" else "1m"
    code, output, told = command(
        f"run talk.jsonl --out with.csv --llm {url} --llm-model m --llm-timeout {timeout}"
    )
    assert (code, output, "") == command("run talk.jsonl --out without.csv")
    assert Path("with.csv").read_text() == Path("without.csv").read_text()
    assert told.startswith(f"streamseg: the language model at {url}: ")
    assert told.count("\n") == 1


def test_events_do_not_wait_and_ctrl_c_ends_the_wait_for_answers(command, monkeypatch):
    write("a.jsonl")
    write("b.jsonl")
    monkeypatch.setattr(Stop, "listen", lambda stop: stops.append(stop))
    stops = []

    def interrupt():
        try:
            until(lambda: sys.stdout.buffer.getvalue().count(b'"type":"end"') == 2)
        finally:
            stops[0].requested = True

    with chat_server(is_held=True) as server:
        Thread(target=interrupt).start()
        _, output, told = command(f"run a.jsonl b.jsonl --llm {server.url} --llm-timeout 1d --out out")
    assert (output.count('"reason":"eof"'), told) == (2, "")
    assert Path("out/segments.csv").read_text().count("\n") == 7


def test_only_a_flag_names_the_server(command):
    with chat_server() as server:
        write("talk.jsonl", [{"control": "settings", "llm": server.url}, *TALK])
        command("run talk.jsonl --skip-bad")
        assert command("run talk.jsonl --llm-model small")[0] == 2
    assert not server.paths
