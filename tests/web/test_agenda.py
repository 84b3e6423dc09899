"""The agenda on the page, in a real browser."""

import json
import signal
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

import rig
from streamseg_connectors.cli.demo import MEETING
from streamseg_connectors.readers import Entry, read_recording
from talk import talk

END = {"control": "end"}
AGENDA = {"control": "agenda", "text": "- Garden (2 min)\n- Recipe\n- Budget\n- Engine"}
USUAL = talk(["garden", "budget", "engine"], timed=True)
expect.set_options(timeout=60_000)


def test_items_stay_done_after_a_break(visit, stack, tmp_path):
    broker, port = stack.enter_context(rig.Broker(tmp_path)), rig.free_port()
    flags = ("--web", port, "--segment-length", "600w", "--idle", "2s")
    stack.enter_context(rig.Service(broker.url, tmp_path, *flags)).wait_until_ready()
    page, peer = visit(f"http://127.0.0.1:{port}/"), stack.enter_context(rig.Peer(broker.port))
    statuses = page.locator(".item .status")
    peer.send("club", [AGENDA, *USUAL[:60]])
    expect(statuses).to_have_text(["✓ done", *["not taken up"] * 3])
    peer.send("club", USUAL[60:120])
    expect(statuses).to_have_text(["✓ done", "not taken up", "✓ done", "not taken up"])
    peer.send("club", [*USUAL[120:], END])
    expect(statuses).to_have_text(["✓ done", "✕ skipped", "✓ done", "✓ done"])
    expect(page.locator(".item .notes").first).to_contain_text("3:59 of 2:00")

    peer.send("club", [AGENDA, *USUAL[120:], END])
    expect(statuses).to_have_text([*["✕ skipped"] * 3, "✓ done"])


def test_now_is_the_latest_current_event(visit, url, feed, dashboard):
    with MEETING.open("rb") as file:
        records = [item.message for item in read_recording(file, ".txt", "text") if isinstance(item, Entry)]
    agenda = (Path(__file__).parents[2] / "examples" / "agenda.md").read_text()
    page, take, current, differed = visit(url), feed("club", "600w"), None, set()
    take([{"control": "agenda", "text": agenda}])
    for record in records:
        current = next((each for each in reversed(take([record])) if each.type == "current"), current)
        (view,) = dashboard.views.values()
        likeliest = max(view._levels[0]._open.items())[1]["item"]
        if current and likeliest != current.item and current.seq not in differed:
            differed.add(current.seq)
            expect(page.locator(".line")).to_have_count(view.seen)
            now = page.locator(".item.current .title").all_text_contents()
            assert now == [current.title or "Off the agenda"]
            assert page.locator(".now").text_content() == f"Now: {current.title or 'off the agenda'}"
    assert differed


def test_ctrl_c_lets_the_page_show_the_end(visit, stack, tmp_path):
    (path := tmp_path / "club.jsonl").write_text(
        "".join(f"{json.dumps(each)}\n" for each in [AGENDA, *USUAL])
    )
    command = [Path(sys.executable).with_name("streamseg"), "run", "--follow", path, "--web", "0"]
    process = stack.enter_context(
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    )
    stack.callback(process.kill)
    page = visit(next(line for line in process.stderr if "the page is at" in line).split()[-1])
    expect(page.locator(".line")).to_have_count(len(USUAL))
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert page.locator(".state").text_content() == "interrupted"
    assert page.locator(".item .status").nth(1).text_content() == "✕ skipped"
