"""One made-up movement, as sensors with their own rates and clocks would record it."""

import json

import numpy as np

from streamseg_connectors.session.messages import with_sensor

CHANGES, SECONDS = [15, 30], 45
EPOCH = 1_772_442_000
RATES = {"acc": 50, "gyro": 32}


def signal(times, sensor):
    """Time x axis. The first change shows only in `acc`, and the second only in the others."""
    is_late = (times >= CHANGES[sensor != "acc"])[:, None]
    random = np.random.default_rng(sum(sensor.encode()))
    size, phase = random.uniform(0.5, 1.5, (2, 3)), random.uniform(0, 6, 3)
    angle = 2 * np.pi * np.where(is_late, 1.8, 0.7) * times[:, None] + phase
    clean = np.where(is_late, 2 * size[1], size[0]) * np.sin(angle)
    return (clean + 0.05 * random.normal(size=clean.shape)).round(4)


def readings(sensor, rate=None, begin=0.0, end=SECONDS, hole=(0, 0)):
    """Rows of seconds, x, y and z."""
    times = np.arange(begin, end, 1 / (rate or RATES[sensor])).round(6)
    rows = np.column_stack([times, signal(times, sensor)])
    return rows[(times < hole[0]) | (times >= hole[1])].tolist()


def as_csv(rows, header="time,x,y,z", stamp=str):
    return header + "\n" + "".join(f"{stamp(time)},{','.join(map(str, rest))}\n" for time, *rest in rows)


def as_messages(rows, stamp=lambda time: round((EPOCH + time) * 1000, 3)):
    return [{"ts": stamp(time), "x": x, "y": y, "z": z} for time, x, y, z in rows]


def bursts(seconds=1.0, **sensors):
    """The arrival, the sensor and the messages of each burst. Each sensor sends at its own moments."""
    sent = []
    for place, (name, (rows, messages)) in enumerate(sensors.items()):
        due = [(row[0] // seconds + 1 + 0.3 * place) * seconds for row in rows]
        for at in dict.fromkeys(due):
            sent.append((at, name, [each for each, when in zip(messages, due, strict=True) if when == at]))
    return sorted(sent, key=lambda each: each[0])


def as_journalled(sent):
    return [with_sensor(sensor, json.dumps(messages).encode()) for _, sensor, messages in sent]


def phone(seconds=1.0, **changed):
    rows = {name: readings(name) for name in RATES} | changed
    return bursts(seconds, **{name: (each, as_messages(each)) for name, each in rows.items()})
