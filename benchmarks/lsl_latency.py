"""From pushing the deciding frame into LSL to pulling its marker: lsl_latency.py [--seconds N] [FLAGS OF run]

It runs in a network namespace that has only loopback, and so needs Linux.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Thread

import numpy as np

from confinement import confined, is_confined
from rig import STREAMSEG
from streamseg import Settings
from streamseg.arrays import Floats
from streamseg_connectors.cli.warm_up import warm_up

CHANNELS, RATE, MOVEMENT_SECONDS = 60, 240, 5


def movements(seconds: int) -> Floats:
    """Frame x channel. Each movement has its own posture and pace."""
    random, times, parts = np.random.default_rng(0), np.arange(MOVEMENT_SECONDS * RATE)[:, None] / RATE, []
    for _ in range(seconds // MOVEMENT_SECONDS):
        posture, size, phase = random.uniform(0, 3, (3, CHANNELS))
        parts.append(posture + size * np.sin(2 * np.pi * random.uniform(1, 3) * times + 2 * phase))
    clean = np.concatenate(parts)
    return random.normal(clean, 0.05)


def latencies(frames: Floats, flags: list[str]) -> list[float]:
    """In seconds, for each marker that a frame brought."""
    import pylsl

    outlet = pylsl.StreamOutlet(pylsl.StreamInfo("suit", "Mocap", CHANNELS, RATE, "float32", "suit"))
    pushed, pulled = list[float](), list[float]()
    with TemporaryFile() as output:
        with subprocess.Popen([STREAMSEG, "run", "lsl://suit", *flags], stdout=output) as run:
            inlet = pylsl.StreamInlet(
                pylsl.resolve_byprop("name", "suit-streamseg", timeout=60)[0], recover=False
            )
            inlet.open_stream(60)

            def pull() -> None:
                with suppress(pylsl.util.LostError):
                    while inlet.pull_sample():
                        pulled.append(pylsl.local_clock())

            (puller := Thread(target=pull)).start()
            outlet.wait_for_consumers(60)
            began = pylsl.local_clock()
            for index, frame in enumerate(frames):
                time.sleep(max(began + index / RATE - pylsl.local_clock(), 0))
                pushed.append(pylsl.local_clock())
                outlet.push_sample(frame.tolist(), pushed[-1])
            time.sleep(1)
            run.send_signal(signal.SIGINT)
        puller.join()
        output.seek(0)
        events = [json.loads(line) for line in output]
    if events[-1]["seen"] != len(frames):
        sys.exit(f"only {events[-1]['seen']:,} of {len(frames):,} frames came through")
    seen = [each["seen"] for each in events if "id" in each]
    return [at - pushed[count - 1] for count, at in zip(seen, pulled, strict=True) if count < len(frames)]


def main() -> None:
    if not is_confined():
        sys.exit(subprocess.run(confined(sys.executable, *sys.argv)).returncode)
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--seconds", type=int, default=300)
    options, flags = parser.parse_known_args()
    warm_up(Settings(), is_motion=True)  # Compiling is not what is measured.
    found = 1000 * np.array(latencies(movements(options.seconds), flags))
    median, high = np.percentile(found, [50, 99])
    print(
        f"{len(found)} markers, {CHANNELS} channels at {RATE} Hz: median {median:.1f} ms, 99% {high:.1f} ms, "
        f"longest {found.max():.1f} ms; load {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores"
    )


if __name__ == "__main__":
    main()
