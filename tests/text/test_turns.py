"""The kernels that store turns and hand them to the filter, against the same rules on lists of words."""

import random
from collections import Counter
from itertools import accumulate

import numpy as np
import pytest

from streamseg import Settings, Utterance
from streamseg.inference import topics
from streamseg.text.calibration import FACTORS, FIRST_COHERENCE, fit_kappa, kappa_factor, update_coherence
from streamseg.text.language import language_for
from streamseg.text.stream import TextStream
from streamseg.text.talk import Talk, read_spoken
from streamseg.text.turns import ALWAYS, AT_DOUBTS, AT_LOOPS, NEVER, Turns
from streamseg.text.vocabulary import Vocabulary, number_words
from streamseg.text.words import QUESTION, STATEMENT, form_of, name_hash
from streamseg.tuning import DEFAULT_TUNING
from talk import buffered, talk, turns_of

KEYWORDS = ["roof", "gutter", "tile", "chimney"]
CONTENT = [*KEYWORDS, "thing"]

draw = random.Random(0)
# Each line is a list of clauses. Some have no words.
LINES = [
    [draw.choices([*CONTENT, "the", "of", "so"], k=draw.randrange(9)) for _ in range(draw.randrange(1, 3))]
    for _ in range(80)
]
SAID = [
    Utterance(
        draw.choice([", ", " ; ", " ("]).join(map(" ".join, line)) + draw.choice(["", "?", " ."]),
        draw.choice(["A", "B", "C", None]),
    )
    for line in LINES
]
WORDS = [[word for clause in line for word in clause] for line in LINES]
RECORDS = [record for record, words in enumerate(WORDS) if words]


def offsets(among=None):
    counts = [sum(among is None or word in among for word in WORDS[record]) for record in RECORDS]
    return list(accumulate(counts, initial=0))


@pytest.mark.parametrize("batch", [1, 7, 80])
def test_each_line_with_a_word_is_stored_as_a_turn(batch):
    turns = Turns(Settings().length)
    for first in range(0, len(SAID), batch):
        turns.store(buffered(SAID[first : first + batch]), first, NEVER)
    rows, words = turns.rows.values, [word for line in WORDS for word in line]
    assert rows["record"].tolist() == RECORDS != list(range(len(SAID)))
    assert turns.utterances == [SAID[record] for record in RECORDS]
    assert rows["first_word"].tolist() == offsets()[:-1]
    assert rows["words"].tolist() == np.diff(offsets()).tolist()
    assert rows["first_keyword"].tolist() == offsets(KEYWORDS)[:-1]
    assert rows["tokens"].tolist() == np.diff(offsets(CONTENT)).tolist()
    endings = {"?": QUESTION, ".": STATEMENT}
    assert rows["ending"].tolist() == [endings.get(said.text[-1], 0) for said in turns.utterances]
    assert turns.spellings.values.tolist() == [*map(name_hash, words)]
    assert [*map(form_of, turns.content.values)] == [word for word in words if word in CONTENT]


def test_the_words_kept_for_titles_are_those_that_reading_again_gives():
    turns, english = turns_of(SAID), language_for("en")
    turns.fold(5, 30)
    turns.take_back(3)
    end = turns.rows.end
    for begin in (5, 40):
        said = [SAID[record] for record in RECORDS[begin:end]]
        kept, read = turns.talk(begin, end, english), Talk(said, read_spoken(said, english)[0], english)
        assert (kept.text(), kept.uses.tolist()) == (read.text(), read.uses.tolist())
        words = [name_hash(word) for record in RECORDS[begin:end] for word in WORDS[record]]
        assert [each for each in kept.uses["spelling"].tolist() if each] == words


def test_only_the_first_3000_words_of_a_line_are_evidence():
    turns = turns_of(["the roof " * 2_000, "tile"])
    assert turns.rows.values[["first_word", "words", "tokens"]].tolist() == [(0, 3_000, 1_500), (3_000, 1, 1)]
    assert turns.spellings.values[-2:].tolist() == [name_hash("roof"), name_hash("tile")]
    assert turns.now == pytest.approx(4_001 / 1_500)


@pytest.mark.parametrize(
    ("stop", "taken", "english"), [(ALWAYS, 0, 0), (AT_DOUBTS, 2, 7), (AT_LOOPS, 3, 0), (NEVER, 5, 0)]
)
def test_storing_stops_at_the_first_line_that_needs_a_closer_look(stop, taken, english):
    lines = ["It is the roof.", "So we did.", "Dachrinne undicht, Ziegel kaputt.", "the tile " * 9, "Yes."]
    turns = Turns(Settings().length)
    assert turns.store(buffered(lines), 0, stop) == (taken, english, 0)
    assert [each.text for each in turns.utterances] == lines[:taken]


@pytest.mark.parametrize("folded", [0, 30])
def test_speakers_words_are_summed_whether_or_not_their_turns_were_folded(folded):
    turns, expected = turns_of(SAID), Counter()
    turns.fold(5, folded)
    for record in RECORDS[5:60]:
        expected[SAID[record].speaker] += len(WORDS[record])
    del expected[None]
    keywords, speakers = turns.between(5, 60)
    assert [*speakers.items()] == expected.most_common()
    assert len(keywords) == offsets(KEYWORDS)[60] - offsets(KEYWORDS)[5]


def test_stems_are_numbered_in_the_order_of_their_coming():
    content = turns_of([" ".join(f"w{draw.randrange(150)}" for _ in range(300))]).content.values
    vocabulary = Vocabulary(topics.TopicModel(2, 0.1, 0.0, 9.0, 1.0), 1e4, 0.5, 0.25)
    vocabulary.inherit(content[:1], np.array([[2.0, 3.0]]))
    stems, symbols = [*dict.fromkeys(content["stem"].tolist())], np.empty(len(content), np.int32)
    *_, counts, prior, _, _ = room = vocabulary.make_room(len(content))
    assert number_words(content, room, symbols) == len(stems) > 100
    assert symbols.tolist() == [*map(stems.index, content["stem"].tolist())]
    assert counts[: len(stems)].tolist() == [[2, 3]] + [[0, 0]] * (len(stems) - 1)
    assert prior[symbols] == pytest.approx(1e4 * content["frequency"] + 0.5 + 0.25 * (symbols > 0))

    vocabulary.words.end = len(stems)
    vocabulary.index()
    assert number_words(content[::-1], vocabulary.make_room(0), again := np.empty_like(symbols)) == len(stems)
    assert again.tolist() == symbols[::-1].tolist()


@pytest.mark.parametrize(
    ("length", "tokens_ahead", "waiting"),
    [
        pytest.param(400, 0, lambda tokens: 3, id="for the cues' 40 words"),
        pytest.param(45, 0, lambda tokens: 2, id="for at most half an L"),
        pytest.param(
            4_000, 25, lambda tokens: sum(each < 25 for each in accumulate(tokens[::-1])), id="for tokens"
        ),
    ],
)
def test_a_stream_links_its_tokens_and_calibrates_on_the_turns_that_wait_no_more(
    length, tokens_ahead, waiting
):
    """Each line has ten words."""
    lines, begin = talk(["garden", "budget"], lines=30), 0
    stems = [[stem for stem in language_for("en").read(line["text"])["stem"] if stem] for line in lines]
    stream = TextStream(Settings(segment_length=f"{length}w"), DEFAULT_TUNING)
    model, log_likelihoods, coherence = stream.topics, np.zeros(len(FACTORS)), FIRST_COHERENCE
    for end in range(15, 61, 15):
        stream.turns.store(buffered(lines[end - 15 : end]), end - 15, NEVER)
        units, ready = stream.observe(begin, False, tokens_ahead), end - waiting([*map(len, stems[:end])])
        assert units[:, 0] == pytest.approx(10 * np.arange(begin, ready) / length)
        since = sum(position < units[0, 0] - 0.5 for position in stream.turns.rows.values["position"])
        rows, tokens = (since, begin, ready), model.tokens
        fit_kappa(tokens, rows, model.topic_counts, model.hyper, stream.tuning.kappa_fit, log_likelihoods)
        coherence, begin = update_coherence(coherence, tokens.gaps, tokens.offsets, begin, ready), ready
        assert stream.kappa_log_likelihoods == pytest.approx(log_likelihoods)
        assert stream.coherence == pytest.approx(coherence)
    assert stream.concentration == pytest.approx(stream.tuning.concentration * kappa_factor(log_likelihoods))

    said = [stem for line in stems for stem in line]
    assert tokens.offsets.tolist() == list(accumulate(map(len, stems), initial=0))
    assert tokens.symbols.tolist() == [*map([*dict.fromkeys(said)].index, said)]
    gaps = [
        said[:at][::-1].index(stem) + 1 if stem in said[:at] else topics.NEVER for at, stem in enumerate(said)
    ]
    assert tokens.gaps.tolist() == gaps
    assert len(stream.observe(begin, True)) == 60 - begin
