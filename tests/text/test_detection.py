"""The language follows from the text. A model wrote the talk."""

import random

import pytest

from streamseg import Agenda, Model, Segmenter, Settings, SettingsError, fit
from streamseg.text import detection
from streamseg.text.language import language_for
from streamseg.text.turns import inspect_line
from talk import indices, run, talk

# Sentences, and the nouns of two subjects.
LANGUAGES = {
    "en": (
        "We have not looked at the {} and the {} yet.|I think that {} is more of a worry than {}, you know."
        "|What would they do about {} if there was no {}?",
        "roses tulips hedges tomatoes herbs onions",
        "taxes salaries invoices debts audits revenues",
    ),
    "de": (
        "Wir haben die {} und die {} noch nicht.|Ich bin mir bei den {} und auch bei den {} nicht so sicher."
        "|Das ist aber für {} sehr gut, wenn du {} hast.",
        "Rosen Tulpen Hecken Tomaten Kräuter Zwiebeln",
        "Steuern Gehälter Rechnungen Schulden Zinsen Einnahmen",
    ),
    "fr": (
        "Nous avons les {} et les {} dans une semaine.|Je ne suis pas pour les {}, mais il y a des {} aussi."
        "|Est-ce que vous avez des {} qui sont avec les {} ?",
        "roses tulipes haies tomates herbes oignons",
        "impôts salaires factures dettes audits recettes",
    ),
    "es": (
        "Pero los {} y los {} ya están en el mismo.|Yo no sé si hay {} para todos, porque los {} son muy así."
        "|Es que con los {} se puede hacer más por sus {}.",
        "rosales tulipanes setos tomates pepinos ajos",
        "impuestos salarios recibos préstamos créditos ingresos",
    ),
    "ru": (
        "У нас уже есть {} и {}, но это не всё.|Я бы так не сказал, что {} для них как {}."
        "|Если они за {}, то мы только за {}.",
        "розы тюльпаны кусты помидоры травы луковицы",
        "налоги зарплаты квитанции долги проценты доходы",
    ),
    "zh": (
        "我们的{}和{}都在这里了。|他说这个{}不是{}吗？|你也有{}，但是我没有{}。",
        "玫瑰 番茄 蔬菜 樱桃 葡萄 竹子",
        "税收 工资 发票 债务 利息 预算",
    ),
    "ja": (
        "{}と{}はもうありますか。|それは{}のことで、{}ではないです。|{}を{}にしたのがいいと思います。",
        "バラ トマト 野菜 ひまわり 苗木 球根",
        "税金 給料 請求 借金 利息 予算",
    ),
}
GREETING = "Guten Morgen, wie geht es euch, ich bin auch da!"


def meeting(code_of, seed=0):
    """Sixty lines on each of two subjects. `code_of` gives a line's language by its index."""
    draw, lines = random.Random(seed), []
    while len(lines) < 120:
        sentences, *subjects = LANGUAGES[code_of(len(lines))]
        line = draw.choice(sentences.split("|")).format(*draw.sample(subjects[len(lines) // 60].split(), 2))
        lines += [] if line in lines[-4:] else [line]
    return lines


def segmenter(language="auto", **more):
    return Segmenter(Settings(language=language, segment_length="600w"), **more)


def segments(events):
    return [event for event in events if event.type == "segment"]


def learned_language(lines):
    (stream := segmenter()).update_many(lines)
    return stream.to_model().settings.language


@pytest.mark.parametrize("code", LANGUAGES)
def test_no_language_gives_the_events_of_the_right_one(code):
    lines = meeting(lambda _: code)
    events = run(segmenter(), lines)
    assert indices(events, "confirm") == pytest.approx([60], abs=2)
    assert events == run(segmenter(code), lines)


@pytest.mark.parametrize("codes", [("en", "de"), ("fr", "en"), ("es", "fr"), ("ru", "en"), ("en", "zh")])
@pytest.mark.parametrize("lines_in_turn", [1, 7, 60])
def test_two_languages_keep_the_boundary_and_are_named_by_their_nouns(codes, lines_in_turn):
    events = run(segmenter(), meeting(lambda line: codes[line // lines_in_turn % 2]))
    assert indices(events, "confirm") == pytest.approx([60], abs=4)
    for subject, segment in enumerate(segments(events), 1):
        nouns = {noun for code in codes for noun in LANGUAGES[code][subject].lower().split()}
        assert len(nouns & {*segment.keywords}) >= 4
        assert any(noun in segment.title.lower() for noun in nouns)
        for code in codes:
            assert max(map(language_for(code).frequency, segment.keywords)) < 1e-3


def test_function_words_that_were_filtered_before_their_language_was_known_name_nothing():
    stream = Segmenter(Settings(segment_length="10w"))
    stream.update_many([f"und {number} und" for number in range(9)])
    assert "und" in stream.open_segment().keywords
    stream.update_many(meeting(lambda _: "de")[:2])
    assert "und" not in {
        *stream.open_segment().keywords,
        *(word for each in stream.topics() for word in each),
    }


@pytest.mark.parametrize(("code", "other"), [("en", GREETING), ("de", "Good morning, how are all of you?")])
@pytest.mark.parametrize("place", [0, 50, 120])
def test_a_greeting_decides_nothing(code, other, place):
    lines = meeting(lambda _: code)
    assert learned_language([*lines[:place], other, *lines[place:]]) == code


def test_english_with_names_and_jargon_loads_no_other_language(monkeypatch):
    monkeypatch.delattr(detection, "_log_ratios")
    lines = meeting(lambda _: "en")
    lines[9:9] = [
        "Juan de la Cruz, Ursula van der Berg, 王伟.",
        "Kubelet, etcd, sidecars.",
        "Merci beaucoup!",
    ]
    assert run(segmenter(), lines) == run(segmenter("en"), lines)


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("et", "See ei ole veel valmis, aga me oleme juba seda teinud ja meil on ka aega."),
        ("sh", "Ми смо то већ урадили, али није још све како треба да буде."),
        ("ko", "우리는 예산을 아직 검토하지 않았고 그것이 문제가 되는 것 같다."),
        ("hi", "हम ने अभी तक इस के बारे में बात नहीं की है और यह भी एक सवाल है।"),
    ],
)
def test_other_scripts_and_languages_without_a_table(code, line):
    assert learned_language([line]) == code


def test_a_given_language_stays():
    (stream := segmenter("en")).update_many(meeting(lambda _: "de"))
    assert Segmenter.from_bytes(stream.to_bytes()).to_model().settings.language == "en"
    with pytest.raises(SettingsError, match="at most 4 languages"):
        segmenter("de+en+fr+es+ru")


def test_at_most_four_languages_are_kept():
    codes = ["de", "fr", "es", "ru", "en", "zh"]
    assert len(learned_language(meeting(lambda line: codes[line // 20])).split("+")) == 4


def test_single_calls_and_a_restore_at_any_line_give_the_events_of_a_batch():
    lines = [GREETING, *meeting(lambda line: "en" if line < 30 or line % 2 else "fr")[:80]]
    agenda = Agenda(["Les tulipes", "Les impôts"])
    stream, events = segmenter(agenda=agenda), []
    for line in lines:
        events += stream.update(line)
        stream = Segmenter.from_bytes(stream.to_bytes(compress=False))
    assert events + stream.finish() == run(segmenter(agenda=agenda), lines)


def test_an_agenda_is_read_in_the_meetings_language():
    agenda, lines = Agenda(["Die Rose und die Tulpe", "Das Gehalt und die Steuer"]), meeting(lambda _: "de")
    events = run(segmenter(agenda=agenda), lines)
    assert [each.item for each in segments(events)] == [1, 2]
    assert events == run(segmenter("de", agenda=agenda), lines)


@pytest.mark.parametrize(("codes", "language"), [(["de", "de"], "de"), (["de", "en"], "de+en")])
def test_a_model_has_the_language_that_it_was_learned_in(codes, language):
    recordings = {str(seed): meeting(lambda _, code=code: code, seed) for seed, code in enumerate(codes)}
    model = Model.from_bytes(fit(recordings, Settings(segment_length="600w"), iterations=4).model.to_bytes())
    assert model.settings.language == segmenter(model=model).settings.language == language
    with pytest.raises(SettingsError, match="the model is of language"):
        segmenter("fr", model=model)


def test_each_recording_finds_its_own_language_unless_the_topics_are_kept():
    stream = segmenter()
    stream.update_many(meeting(lambda _: "de"))
    stream.finish(keep_topics=True)
    assert stream.to_model().settings.language == "de"
    stream.finish()
    stream.update_many(talk(["garden"]))
    assert stream.to_model().settings.language == "en"


def test_a_line_is_plainly_english_if_a_third_of_it_is_function_words():
    draw, verdicts = random.Random(0), set()
    for _ in range(300):
        said = draw.choices(["the", "thing", "gutter", "tile", "-"], k=draw.randrange(1, 12))
        words, is_ascii = len(said) - said.count("-"), draw.random() < 0.8
        keywords = said.count("gutter") + said.count("tile")
        is_doubtful = not is_ascii or (keywords >= 3 and keywords >= words / 2)
        expected = words if said.count("the") >= words / 3 else -is_doubtful
        assert inspect_line(language_for("en").read(" ".join(said)), is_ascii)[:2] == (words, expected)
        verdicts.add(min(expected, 1))
    assert verdicts == {-1, 0, 1}
