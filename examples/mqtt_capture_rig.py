"""Publishes from a rig's per-frame callback, as markers come and go: mqtt_capture_rig.py STREAM [PORT]

A simulated rig stands in for the vendor's SDK: for 12 s each, it waves the left arm, the right, and both.
"""

import json
import math
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import count

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

Markers = Mapping[str, Sequence[float]]
BODY = {
    "head": (0, 0, 1700),
    "chest": (0, 80, 1350),
    "hip": (0, 0, 950),
    "left_wrist": (-400, 0, 1100),
    "right_wrist": (400, 0, 1100),
}


def simulated_rig(on_frame: Callable[[float, Markers], None]) -> None:
    draw, hidden = random.Random(0), ""
    for frame in range(36 * 120):
        time, waving = frame / 120, [("left",), ("right",), ("left", "right")][frame // (12 * 120)]
        if frame % 30 == 0:
            hidden = draw.choice(["head", *BODY, *[""] * 20]) if frame else "head"
        markers = {
            name: [each + draw.gauss(0, 0.5) for each in place]
            for name, place in BODY.items()
            if name != hidden
        }
        for side in waving:
            if wrist := markers.get(f"{side}_wrist"):
                wrist[2] += 300 * math.sin(2 * math.pi * len(waving) * time)
        on_frame(time, markers | {f"unlabelled_{frame // 50}": [9.0, 9.0, 9.0]})


def main(stream: str, port: str = "1883") -> None:
    # A callback must not wait, so it only queues. paho's own thread publishes, and reconnects.
    client, topic, numbers = Client(CallbackAPIVersion.VERSION2), f"streamseg/{stream}/in", count()
    client.connect("127.0.0.1", int(port))
    client.loop_start()

    def on_frame(time: float, markers: Markers) -> None:
        # The first frame fixes the channels, so name the whole marker set, with null for those out of sight.
        values = {
            f"{name}.{axis}": markers[name][place] if name in markers else None
            for name in BODY
            for place, axis in enumerate("xyz")
        }
        client.publish(topic, json.dumps({"values": values, "time": time, "seq": next(numbers)}), qos=1)

    simulated_rig(on_frame)
    client.publish(topic, json.dumps({"control": "end", "seq": next(numbers)}), qos=1).wait_for_publish()
    client.disconnect()


main(*sys.argv[1:])
