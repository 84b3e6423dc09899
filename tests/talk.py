"""Made-up talk with known boundaries, and a check of the order that events promise."""

import random
from itertools import pairwise

from streamseg import Settings
from streamseg.records import as_utterance
from streamseg.text.buffer import LineBuffer
from streamseg.text.language import language_for
from streamseg.text.talk import Talk, read_spoken
from streamseg.text.turns import NEVER, Turns
from streamseg_connectors.cli.units import EXPORTS

TALK_EXPORTS = ",".join(each for each in EXPORTS if each != "frames")
SUBJECTS = {
    "garden": "garden roses compost seedlings shed hedge lawn tulips weeds greenhouse soil pruning",
    "budget": "budget invoice salary taxes audit revenue expenses forecast payroll deficit loan savings",
    "engine": "engine piston gearbox clutch diesel exhaust radiator valves ignition coolant turbo crank",
    "recipe": "recipe flour butter oven dough sugar yeast baking whisk pastry cinnamon icing",
}
GLUE = "the a we should it is and that to of with for really think about"


def talk(subjects, lines=60, seed=0, timed=False):
    """`lines` utterances of ten words on each subject."""
    draw = random.Random(seed)
    records = []
    for subject in subjects:
        for _ in range(lines):
            words = draw.choices(SUBJECTS[subject].split(), k=3) + draw.choices(GLUE.split(), k=7)
            draw.shuffle(words)
            records.append({"text": " ".join(words)})
    for index, record in enumerate(records if timed else []):
        record |= {
            "speaker": draw.choice("ABC"),
            "start": 4.0 * index,
            "end": 4.0 * index + 3.6,
            "ref": f"u{index}",
        }
    return records


def buffered(records):
    buffer = LineBuffer(language_for("en"))
    for record in records:
        buffer.add(as_utterance(record))
    return buffer


def turns_of(records, length="1500w"):
    turns = Turns(Settings(segment_length=length).length)
    turns.store(buffered(records), 0, NEVER)
    return turns


def talk_of(records, language="en"):
    utterances, language = [*map(as_utterance, records)], language_for(language)
    return Talk(utterances, read_spoken(utterances, language)[0], language)


def run(segmenter, records):
    return segmenter.update_many(records) + segmenter.finish()


def indices(events, kind):
    return [event.index for event in events if event.type == kind]


def time_in(record):
    return record.get("start", record.get("time"))


def may_be_wild(records, index):
    """Whether a record's time lies far from the one before it, or if it is the first, from the one after."""
    before, after = (
        [time for time in map(time_in, part) if time is not None]
        for part in (records[:index], records[index + 1 :])
    )
    reach = 60 if "text" in records[index] else 1
    return any(abs(time_in(records[index]) - time) > reach for time in before[-2:] or after[:1])


def check_contract(events, records):
    """`events` are one whole recording's, and `records` its records as dicts."""
    assert [event.seq for event in events] == list(range(events[0].seq, events[0].seq + len(events)))
    assert [event.seen for event in events] == sorted(event.seen for event in events)
    assert [event.type == "end" for event in events] == [False] * (len(events) - 1) + [True]
    assert events[-1].seen == len(records)

    histories = {}
    for event, following in pairwise(events):
        if hasattr(event, "id"):
            histories.setdefault(event.id, []).append(event)
            record = records[event.index]
            assert 0 < event.index < event.seen
            assert event.ref == record.get("ref")
            assert event.time == time_in(record) or may_be_wild(records, event.index)
            assert 0 <= event.probability <= 1
        if event.type == "confirm":
            assert (following.type, following.end) == ("segment", event.index)
    for first, *middle, last in histories.values():
        assert first.type == "alert"
        assert {event.type for event in middle} <= {"move"}
        assert last.type in ("confirm", "retract")
        assert last.index == [first, *middle][-1].index

    edges = [0, *indices(events, "confirm"), len(records)] if records else []
    assert edges == sorted(set(edges))
    assert [(event.start, event.end) for event in events if event.type == "segment"] == list(pairwise(edges))
    return histories


def _corrected_meeting():
    said = talk(["garden"], lines=40, timed=True)
    split, merge = {"control": "split"}, {"control": "merge"}

    def rename(title, **more):
        return {"control": "rename", "title": title, **more}

    return [
        *(rename("Welcome"), *said[:8], split, *said[8:16], split, rename("Roses"), *said[16:24], split),
        *(*said[24:28], merge, *said[28:32], split, *said[32:36], merge | {"index": 8}),
        *(rename("Hedges", index=17), rename("Close"), *said[36:]),
    ]


# Corrections of every kind: before any record, of open and of finished segments. And what they leave.
CORRECTED, TITLES = _corrected_meeting(), {0: "Welcome", 16: "Hedges", 32: "Close"}
