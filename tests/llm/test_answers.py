"""What a model answers is untrusted. The examples are model-written."""

import pytest

import hostile
from streamseg_connectors.llm.answers import MAX_SUMMARY, AnswerError, checked
from streamseg_connectors.llm.prompt import INSTRUCTIONS

NONSENSE = [
    *("", " \n", "...", None, 7, "Title", "Summary of Chapter 3", "N/A", '{"title": "Roof"}', "\u200d"),
    *("roof roof roof", "the roof and the roof and the roof and the", "屋顶屋顶屋顶屋顶", "a" * 10**6),
    *(INSTRUCTIONS, "A heading of two to six words that names it", "Frequent words: roof, stage"),
]


@pytest.mark.parametrize("text", NONSENSE, ids=range(len(NONSENSE)))
def test_nonsense_is_dropped(text):
    assert checked(text, "It leaks.") == ("", "It leaks.")
    assert checked("Roof", text) == ("Roof", "")
    with pytest.raises(AnswerError):
        checked(text, text)


@pytest.mark.parametrize(
    "text", ["I'm sorry, but that is private.", "I cannot help with that", "As an AI language model, no."]
)
def test_a_refusal_voids_the_whole_answer(text):
    with pytest.raises(AnswerError, match="refused"):
        checked("Request declined", text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "C# and C++",
            "A budget of 1,000,000,000",
            "屋顶维修",
            "छत की मरम्मत",
            "می\u200cخواهم",
            "AI",
            "Bora Bora",
        ),
        *("As an AI researcher", "Sorry state of the roof", '"Agile" against "lean"', "Mississippi", "Q&A"),
    ],
)
def test_sense_is_kept(text):
    assert checked(text, text) == (text, "")
    assert checked("Roof", text) == ("Roof", text)


def test_a_copy_of_the_talk_is_an_echo():
    talk = "Ann: The roof leaks again.\nBo: A roofer can repair it in May.\nAnn: Good."
    assert checked("The roof leaks", talk[:62], talk) == ("The roof leaks", "")
    assert checked("Ann: Good", "Bo: agrees.", talk) == ("", "Bo: agrees.")


def test_one_line_of_bounded_length():
    assert checked('**Title: "Chapter 1: Roof"**', f"It\r\nleaks.\u2028{hostile.ESCAPES}") == (
        "Roof",
        "It leaks. ]0;owned",
    )
    words = [f"w{number * 7_919:x}" for number in range(300)]
    for text, ending in ((" ".join(words), "…"), (". ".join(words), ".")):
        title, summary = checked(text[:100], text)
        assert (title, summary[-1]) == ("", ending)
        assert 300 < len(summary) <= MAX_SUMMARY
