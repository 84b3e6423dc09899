"""What holds for every JSON form."""

import json
import random
import re
from functools import cache
from importlib.resources import files

import pytest

from feeds.forms import FORMS, sentence, whole
from feeds.ways import WAYS, python
from streamseg import RecordError, Segmenter, Utterance
from streamseg.records import as_record
from streamseg_connectors.intake.feeds import Feeds
from test_mutations import mutated, utterances_of_message, with_another_value

SAID = [
    sentence("The roof leaks, Dr. Hale says.", "A", 1),
    sentence("We need a longer ladder.", "A", 2.5),
    sentence("Who holds the budget?", "B", 4),
]

every_form = pytest.mark.parametrize("name", FORMS)


def carried(name, said):
    _, speakers, times = FORMS[name]
    return [
        (it.text, it.speaker if speakers else None, *((it.start, it.end) if times else (None, None)))
        for it in map(whole, said)
    ]


@every_form
@pytest.mark.parametrize("way", WAYS)
def test_every_way_in_gives_the_sentences(name, way):
    assert way(FORMS[name][0](SAID)) == (carried(name, SAID), [])


@pytest.mark.parametrize("name", sorted(FORMS.keys() - {"records", "marked_records"}))
def test_stream_goes_on_from_its_saved_state(heard, name):
    assert heard(FORMS[name][0](SAID), restarting=True) == carried(name, SAID)


@pytest.mark.parametrize(
    "name", [name for name, (*_, times) in FORMS.items() if times and "records" not in name]
)
def test_timed_messages_may_all_come_again(heard, name):
    assert heard(FORMS[name][0](SAID) * 2) == carried(name, SAID)


@cache
def meeting():
    """The demo meeting's sentences, with the words of each turn a quarter of a second apart."""
    said, time = [], 0.0
    for line in (files("streamseg_connectors") / "demo/meeting.txt").read_text().splitlines():
        minutes, seconds, speaker, text = re.fullmatch(r"\[(\d+):(\d+)\] ([^:]+): (.*)", line).groups()
        time = max(time, 60.0 * int(minutes) + int(seconds))
        for each in re.split(r"(?<=[.?!]) ", text):
            said.append(sentence(each, speaker, time))
            time = said[-1][-1].end
    return said


@cache
def boundaries(utterances):
    """For each confirmed boundary, the number of the meeting's sentence at which it lies."""
    segmenter = Segmenter()
    events = segmenter.update_many([Utterance(*each) for each in utterances]) + segmenter.finish()
    lengths = [len(words) for words in meeting()]
    sentence_of_word = [number for number, length in enumerate(lengths) for _ in range(length)]
    return [
        sentence_of_word[sum(len(text.split()) for text, *_ in utterances[: event.index])]
        for event in events
        if event.type == "confirm"
    ]


@every_form
def test_demo_meeting_has_the_boundaries_of_plain_records(name):
    expected = boundaries(tuple(carried(name, meeting())))
    assert len(expected) >= 3
    assert boundaries(tuple(python(FORMS[name][0](meeting()))[0])) == pytest.approx(expected, abs=1)


@every_form
def test_damaged_message_gives_utterances_or_our_own_error(name):
    rng, messages = random.Random(0), FORMS[name][0](SAID)
    for _ in range(25):
        message = rng.choice(messages)
        for damaged in (mutated(json.dumps(message).encode(), rng), with_another_value(message, rng)):
            assert all(as_record(each) == each for each in utterances_of_message(damaged))


@every_form
def test_refused_message_leaves_no_trace(name):
    rng = random.Random(1)
    for _ in range(10):
        feeds = Feeds(lambda _: None)
        for message in FORMS[name][0](SAID):
            before, damaged = feeds.saved(), with_another_value(message, rng)
            try:
                feeds.decode(damaged if isinstance(damaged, dict) else message)
            except RecordError:
                assert feeds.saved() == before
        json.dumps(feeds.saved(), allow_nan=False)
