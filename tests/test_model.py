"""`fixtures/model-N-text.model` and `-motion.model` were fitted by the release that began format N.

The first is of `talk` on its four subjects, and the second of `glove.simulate()` with 50 codes.
Those of format 3, and the text of format 4, are the fits of format 2, written again.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest

from moves import made_up_hand
from streamseg import Model, Segmenter, Settings, SettingsError, StateError, model, packing
from streamseg.evaluation import glove
from streamseg_connectors.intake.intake import Intake
from talk import SUBJECTS, indices, run, talk

FIXTURES = Path(__file__).parent / "fixtures"
MEETING, TAKE = talk(["budget", "garden", "recipe"], seed=5), glove.simulate(glove.ROUTINE[:4], seed=5)
RECORDS = {"text": MEETING, "motion": TAKE.frames()}
BOTH = pytest.mark.parametrize("kind", RECORDS)


def fixture(kind, version=model.FORMAT):
    return Model.from_bytes((FIXTURES / f"model-{version}-{kind}.model").read_bytes())


def stripped(events):
    return [event.to_dict() | {"seq": None, "id": None} for event in events]


@pytest.mark.parametrize("version", range(1, model.FORMAT + 1))
def test_every_released_format_opens_whole(version):
    text, motion = fixture("text", version), fixture("motion", version)
    assert (text.kind, text.settings.segment_length, len(text.shares)) == ("text", "600w", 4)
    assert sorted(" ".join(sorted(topic)) for topic in text.topics(12)) == sorted(
        " ".join(sorted(words.split())) for words in SUBJECTS.values()
    )
    assert indices(run(Segmenter(model=text), MEETING), "confirm") == pytest.approx([60, 120], abs=2)

    analysis = motion.controllers()
    assert (analysis.codes, list(analysis.controllers[0].posture)) == (50, list(glove.SENSORS))
    assert analysis.explained_variance > 0.9
    events = run(Segmenter(model=motion), TAKE.frames())
    assert indices(events, "confirm") == pytest.approx(TAKE.boundaries, abs=glove.RATE)


def test_format_2_may_have_an_order_and_layouts():
    assert [fixture(*each).order for each in (("text", 1), ("motion", 1), ("motion", 2))] == [None] * 3
    assert {*map(len, fixture("text", 2).order)} == {4}
    assert fixture("text", 1).layouts is None
    assert fixture("text", 2).layouts[3, 10::25].tolist() == [0, 2, 1, 3]


def test_a_stream_names_its_subjects_by_the_models_topics():
    text = fixture("text")
    segments = [event for event in run(Segmenter(model=text), MEETING) if event.type == "segment"]
    leading = [next(iter(text.topics()[np.argmax(segment.topics)])) for segment in segments]
    assert all(
        word in SUBJECTS[subject]
        for word, subject in zip(leading, ["budget", "garden", "recipe"], strict=True)
    )


@BOTH
def test_each_recording_starts_from_the_model_also_after_a_restore(kind):
    records = RECORDS[kind]
    whole, segmenter = run(Segmenter(model=fixture(kind)), records), Segmenter(model=fixture(kind))
    before = segmenter.update_many(records[:100])
    segmenter = Segmenter.from_bytes(segmenter.to_bytes())
    assert before + run(segmenter, records[100:]) == whole
    assert stripped(run(segmenter, records)) == stripped(whole)
    assert whole != run(Segmenter(fixture(kind).settings), records)


@BOTH
def test_a_stream_goes_on_learning_and_asking_changes_nothing(kind):
    records, start = RECORDS[kind], fixture(kind)
    segmenter = Segmenter(model=start)
    assert segmenter.to_model().counts.sum() == start.counts.sum()
    before = segmenter.update_many(records[:150])
    learned = Model.from_bytes(segmenter.to_model().to_bytes())
    assert learned.counts.sum() > start.counts.sum()
    assert before + run(segmenter, records[150:]) == run(Segmenter(model=start), records)
    assert indices(run(Segmenter(model=learned), records), "confirm")


def test_a_huge_model_is_scaled_down_so_that_a_stream_can_shift_it():
    text = fixture("text")
    huge = Model(text.settings, text.counts * 1e6, text.symbols)
    inherited = Segmenter(model=huge).to_model()
    assert inherited.counts.sum() == pytest.approx(200_000)
    assert inherited.shares == pytest.approx(text.shares)


def test_a_word_that_the_model_lacks_is_not_taken_for_very_rare():
    text = fixture("text")
    segmenter = Segmenter(model=Model(text.settings, text.counts * 100, text.symbols))
    segmenter.update_many([f"the spinnaker {number % 9}" for number in range(70)])
    topics = segmenter._recording.stream.topics
    *known, new = topics.prior.values / topics.totals.mean()
    assert max(known) < 1e-4 < new


def test_the_last_words_are_in_the_model():
    segmenter = Segmenter()
    with pytest.raises(StateError, match="nothing has been learned"):
        segmenter.to_model()
    segmenter.update("The gearbox.")
    assert [word for topic in segmenter.to_model().topics() for word in topic] == ["gearbox"]


def test_steps_keep_their_postures_when_codes_have_been_replaced():
    segmenter = Segmenter(Settings(codes=6))
    segmenter.update_many(TAKE.frames())
    codebook = segmenter._recording.stream.codebook
    _, bigrams, counts = codebook.learned()
    assert codebook.codes["name"].max() > 6
    live = dict(
        zip(map(tuple, codebook.bigrams.values.tolist()), codebook.topics.counts.values.tolist(), strict=True)
    )
    assert [live[tuple(names)] for names in codebook.codes["name"][bigrams].tolist()] == counts.tolist()


def test_channels_may_come_in_any_order_or_case_or_without_names():
    motion, times = fixture("motion"), [frame.time for frame in TAKE.frames()]
    expected = run(Segmenter(model=motion), TAKE.frames())
    shuffled = [
        {"values": {name.upper(): frame.values[name] for name in sorted(frame.values)}, "time": frame.time}
        for frame in TAKE.frames()
    ]
    segmenter = Segmenter(model=motion)
    before = segmenter.update_many(shuffled[:500])
    assert before + run(pickle.loads(pickle.dumps(segmenter)), shuffled[500:]) == expected
    segmenter = Segmenter(model=motion)
    assert segmenter.update_many(TAKE.values, times) + segmenter.finish() == expected


def test_names_count_before_order_even_if_they_are_only_numbers():
    learner = Segmenter(Settings(rate=glove.RATE))
    learner.update_many(TAKE.values[:600, :3])
    numbered, rows = learner.to_model(), TAKE.values[:900, :3]
    swapped = [{"values": {"ch3": three, "ch1": one, "ch2": two}} for one, two, three in rows.tolist()]
    assert run(Segmenter(model=numbered), swapped) == run(Segmenter(model=numbered), rows)


def test_a_frame_may_omit_a_channel_at_any_place_in_a_stream():
    intake = Intake("glove", fixture("motion").settings, lambda _: None, model=fixture("motion"))
    for index, frame in enumerate(TAKE.frames()[:30]):
        intake.take({"values": dict(list(frame.values.items())[index > 0 :]), "time": frame.time})
    assert intake.records == 30


@pytest.mark.parametrize(
    ("kind", "settings", "record", "cause"),
    [
        ("text", {"language": "de"}, "Hallo", 'of language "en", and the language is set to "de"'),
        ("text", {"topics": 7}, "Hello", "has 4 topics, and the settings ask for 7"),
        ("text", {"kind": "motion"}, [1.0], "of text, and the kind is set to motion"),
        ("text", {}, [1.0], "of text, and this is motion"),
        ("motion", {}, "Hello", "of motion, and this is text"),
        ("motion", {"absolute": True}, [1.0], "made without --absolute"),
        ("motion", {}, [1.0] * 18, "has 19 channels, and this recording lacks"),
        (
            "motion",
            {},
            {"values": dict.fromkeys([*glove.SENSORS, "heat"], 1)},
            r"lacks the channels \['heat'\]",
        ),
    ],
)
def test_a_model_that_does_not_suit_is_refused(kind, settings, record, cause):
    with pytest.raises(SettingsError, match=cause):
        Segmenter(Settings(**settings), model=fixture(kind)).update(record)


@BOTH
@pytest.mark.parametrize("changes", [{"without": ["topics"]}, {"plain": True}, {"segment_length": "30s"}])
def test_other_settings_may_differ_from_the_models(kind, changes):
    segmenter = Segmenter(Settings(**changes), model=fixture(kind))
    assert run(segmenter, RECORDS[kind])[-1].seen == len(RECORDS[kind])


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        ("text", "counts", lambda counts: counts[1:]),
        ("text", "counts", lambda counts: counts * np.nan),
        ("text", "words", lambda words: words[[0] * len(words)]),
        ("text", "order", lambda order: order[:, 1:]),
        ("text", "order", lambda order: order[1:]),
        ("text", "order", lambda order: order * np.nan),
        ("text", "order", lambda order: -order),
        ("text", "order", lambda order: np.add(order, [[0], [1], [0]])),
        ("text", "order", lambda _: "usual"),
        ("text", "order", lambda order: np.add(order, [[99], [0], [0]])),
        ("text", "layouts", lambda layouts: layouts + 1),
        ("text", "layouts", lambda layouts: layouts[:0]),
        ("text", "layouts", lambda layouts: np.tile(layouts, (100, 1))),
        ("motion", "counts", lambda counts: counts * 0),
        ("motion", "bigrams", lambda bigrams: bigrams + 50),
        ("motion", "centres", lambda centres: centres[:, 1:]),
        ("motion", "channels", lambda channels: list(range(len(channels)))),
        ("motion", "explained_variance", lambda _: "most"),
    ],
)
def test_a_forged_model_is_refused(kind, name, change):
    with packing.unpacked(fixture(kind).to_bytes(), model._FORM) as fields:
        fields.pop("layout")
    with pytest.raises(StateError, match="not a model, or it is damaged"):
        Model.from_bytes(packing.pack(fields | {name: change(fields[name])}, form=model._FORM))


def test_files_of_other_kinds_and_releases_are_told_apart():
    with pytest.raises(StateError, match="this is a saved segmenter, not a model"):
        Model.from_bytes((FIXTURES / "format-1.state").read_bytes())
    with pytest.raises(StateError, match="this is a model, not a saved segmenter"):
        Segmenter.from_bytes(fixture("text").to_bytes())
    with pytest.raises(StateError, match="upgrade streamseg"):
        Model.from_bytes(packing.pack({"format": model.FORMAT + 1}, form=model._FORM))


def test_controllers_of_a_made_up_hand():
    still, closing, swapping = made_up_hand().controllers().controllers
    assert (still.share, still.stays, still.is_stillness, closing.is_stillness) == (0.6, 1.0, True, False)
    assert closing.posture == pytest.approx({"grip": 60, "wrist": 7})
    assert closing.leads == pytest.approx({"grip": 8, "wrist": 0})
    assert (closing.focus, swapping.focus, swapping.stays) == pytest.approx((1, 0, 0))


def test_format_4_has_movements():
    assert fixture("motion", 3).movements == fixture("text", 4).movements == ()
    events = run(Segmenter(model=fixture("motion", 4)), TAKE.frames())
    assert [each.movement for each in events if each.type == "segment"] == [*glove.ROUTINE[:4]]
