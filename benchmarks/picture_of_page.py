"""Takes the picture of the live page for the docs, from the demo, in Chromium.

uv run python benchmarks/picture_of_page.py docs/page.png
"""

import argparse
import subprocess
import sys
from pathlib import Path

from browser import chromium

# Late enough to have a movement that repeats, with an alert open in both streams.
MOMENT = """() => document.querySelectorAll(".motion .chapter").length >= 6
    && document.querySelector(".text .flag") && document.querySelector(".motion .flag")"""


def take_picture(url: str, path: Path) -> None:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 900}, bypass_csp=True)
        page.goto(url)
        page.wait_for_function(MOMENT, timeout=180_000)
        page.wait_for_timeout(1_000)
        page.screenshot(path=path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Take a picture of the demo's page.")
    parser.add_argument("path", type=Path)
    target = parser.parse_args().path
    command = [str(Path(sys.executable).with_name("streamseg")), "demo", "--web", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as demo:
        try:
            assert demo.stderr
            take_picture(demo.stderr.readline().split()[-1], target)
        finally:
            demo.terminate()
