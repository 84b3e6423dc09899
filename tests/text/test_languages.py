import random

import pytest

from streamseg import Segmenter, Settings, SettingsError
from streamseg.text.language import language_codes, language_for
from streamseg.text.words import form_of
from talk import indices, run

SENTENCES = {
    "de-DE": (
        "Wir müssen im Garten noch die {} und die {} pflanzen.",
        "Rosen Tulpen Hecken Tomaten Kräuter Zwiebeln",
        "Der Bericht über die {} und die {} ist noch nicht geprüft.",
        "Steuern Gehälter Rechnungen Schulden Zinsen Einnahmen",
    ),
    "zh": (
        "我们在花园里种了{}和{}。",
        "玫瑰 番茄 蔬菜 樱桃 葡萄 竹子",
        "财务报告里的{}和{}需要审计。",
        "税收 工资 发票 债务 利息 预算",
    ),
    "ja": (
        "庭に{}と{}を植えました。",
        "バラ トマト 野菜 ひまわり 苗木 球根",
        "会計の{}と{}を監査します。",
        "税金 給料 請求 借金 利息 予算",
    ),
}


@pytest.mark.parametrize("language", SENTENCES)
def test_finds_and_names_a_change_of_subject(language):
    draw, parts = random.Random(0), SENTENCES[language]
    subjects = [(parts[0], parts[1].split()), (parts[2], parts[3].split())]
    lines = [sentence.format(*draw.sample(nouns, 2)) for sentence, nouns in subjects for _ in range(60)]
    events = run(Segmenter(Settings(language=language, segment_length="600w")), lines)
    assert indices(events, "confirm") == pytest.approx([60], abs=2)
    for segment, (_, nouns) in zip([e for e in events if e.type == "segment"], subjects, strict=True):
        assert len({*segment.keywords} & {noun.lower() for noun in nouns}) >= 2


@pytest.mark.parametrize("code", ["ar", "et", "hi", "ko", "no", "ru", "sr", "vi"])
def test_languages_with_or_without_a_stemmer_or_frequencies_take_any_text(code):
    segmenter = Segmenter(Settings(language=code))
    segmenter.update_many(["Kalibrering 예산에 бюджет", "\ud800 \0 😀", "x" * 500])
    assert "kalibrering" in segmenter.open_segment().keywords


def test_inflections_share_a_stem_and_fillers_and_fragments_have_none():
    words = language_for("en").read("Recordings, RECORDED; uh rec- the don’t")
    assert [form_of(word) for word in words] == ["recordings", "recorded", "uh", "rec", "the", "don't"]
    assert words["stem"][0] == words["stem"][1] != 0
    assert not words["stem"][2:].any()


def test_unknown_language_lists_the_known_ones():
    with pytest.raises(SettingsError, match=" ".join(language_codes())):
        Segmenter(Settings(language="klingon"))
