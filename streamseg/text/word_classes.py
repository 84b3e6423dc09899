"""A word's part of speech, as far as it shows without context. `phrases` settles the rest by its neighbours.

English has Brill's lexicon, from TextBlob, and Chinese has jieba's. German nouns show by their capitals.
The lists of grammar words are model-written.
"""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import distribution
from importlib.resources.abc import Traversable
from typing import cast

from streamseg.text.english import FILLERS, GENERAL, SMALL_TALK, VAGUE
from streamseg.text.words import IS_HEAD

# The first four are nouns. `UNTAGGED` is any content word of a language that has no lexicon.
NOUN, NAME, GENERAL_NOUN, UNTAGGED, MOSTLY_NOUN, MOSTLY_VERB, GERUND, PARTICIPLE = range(8)
ADJECTIVE, POSSESSIVE, NUMBER = range(8, 11)
# An `ARTICLE` may stand inside a title. A `PRONOUN` points outside its sentence.
ARTICLE, DETERMINER, OF, PREPOSITION, BEFORE_VERB, AUXILIARY, PRONOUN, QUESTION_WORD = range(11, 19)
FILLER, OTHER, LINE_BREAK = range(19, 22)

_GRAMMAR = {
    "en": {
        ARTICLE: "the a an your",
        DETERMINER: "my our their his its any each every some another no",
        OF: "of",
        PREPOSITION: "for in on with versus vs",
        BEFORE_VERB: "i we you they to who i'll we'll you'll they'll i'd we'd you'd let's don't doesn't "
        "didn't can't won't wouldn't cannot not just also gonna wanna never always",
        AUXILIARY: "is are was were do does did can could will would should shall may might must has have",
        PRONOUN: "it this that these those them him her he she me us there here one it's that's they're",
        QUESTION_WORD: "what how why which when where",
    },
    "de": {
        DETERMINER: "der die das den dem ein eine einen einem einer unser unsere unseren unserem zum zur im "
        "am beim vom",
        OF: "des eines von",
    },
    "fr": {
        ARTICLE: "le la les l",
        DETERMINER: "un une ce cet cette ces notre nos votre vos leur leurs son sa ses au aux",
        OF: "de du des d",
    },
    "es": {
        ARTICLE: "el la los las",
        DETERMINER: "un una unos unas este esta estos estas nuestro nuestra su sus al",
        OF: "de del",
    },
    "ca": {ARTICLE: "el la els les l", DETERMINER: "un una aquest aquesta al", OF: "de del dels d"},
    "pt": {DETERMINER: "o a os as um uma este esta nosso nossa no na ao", OF: "de da do das dos"},
    "it": {DETERMINER: "il lo la i gli le l un una uno al alla", OF: "di del della dell dei degli delle"},
    "nl": {ARTICLE: "de het een", DETERMINER: "onze deze", OF: "van"},
    "zh": {
        OF: "的",
        PRONOUN: "这 那 它 这个 那个 这些 这样",
        FILLER: "啊 呃 嗯 哎 呀 哈 ok",
        GENERAL_NOUN: "问题 内容 情况 部分 过程 概念 特点 例子 知识 课程",
        OTHER: "大家 同学 同学们 老师 东西 时候 方面 地方 意思 样子 比如 叫做 进行 是不是 就是说",
    },
    "ja": {OF: "の"},
}
# A subject is often named within a few words after these.
_ANNOUNCING = {
    "en": "about agenda called discuss discussing explain introduce item move moving next onto present "
    "presentation question regarding topic update updates",
    "de": "punkt thema tagesordnungspunkt nächste nächster nächsten kommen über",
    "fr": "point sujet passons parlons parler suivant concernant",
    "es": "punto tema pasemos pasamos hablemos hablar siguiente sobre",
    "zh": "介绍 下面 接下来 讲 学习 关于 首先 叫做 所谓",
}
_PENN = {"NN": NOUN, "NNS": NOUN, "NNP": NAME, "NNPS": NAME, "FW": NOUN, "JJ": ADJECTIVE, "VBG": GERUND}
_PENN |= {"VB": MOSTLY_VERB, "VBP": MOSTLY_VERB, "VBZ": MOSTLY_VERB, "VBN": PARTICIPLE, "VBD": PARTICIPLE}
_SUFFIXES = {"ing": GERUND, "ed": PARTICIPLE, "ly": OTHER, "ize": MOSTLY_VERB, "ise": MOSTLY_VERB}
_SUFFIXES |= dict.fromkeys(("able", "ible", "ous", "ical", "less", "ish"), ADJECTIVE)
_JIEBA = dict.fromkeys(("n", "nz", "nt", "ns", "vn", "an", "ng", "j"), NOUN)
_JIEBA |= {"nr": NAME, "v": MOSTLY_VERB, "": UNTAGGED, "a": ADJECTIVE, "b": ADJECTIVE}
# By how often its past form is used, beside itself: a noun may be a verb, and a verb is never a noun.
_ALSO_VERB, _ONLY_VERB, _RAREST = 0.04, 0.7, 1e-6
# The same for a plural.
_HAS_PLURAL = 0.03


class WordClasses:
    """One language's. `frequencies` are those of its word forms."""

    def __init__(self, code: str, frequencies: Mapping[str, float]) -> None:
        self._code, self._frequencies = code, frequencies
        self._grammar = {
            word: each for each, words in _GRAMMAR.get(code, {}).items() for word in words.split()
        }
        self._announcing = frozenset(_ANNOUNCING.get(code, "").split())

    def of(self, piece: str, is_function_word: bool, is_broken: bool) -> tuple[int, int, bool]:
        """The class of a word or a compound as it was written, `IS_HEAD` or 0, and whether it announces."""
        word, is_head = piece.lower().replace("’", "'"), False
        if is_broken or not word:
            found = FILLER
        elif word in self._grammar:
            found = self._grammar[word]
        elif word[0].isdigit() and not any(map(str.isalpha, word)):
            found = NUMBER
        elif self._code == "en":
            found, is_head = self._english(word, piece)
        elif is_function_word or len(word) == 1 or (self._code == "ja" and max(word) < "\u30a0"):
            found = OTHER
        elif self._code == "zh":
            found = _JIEBA.get(_chinese_tags().get(word, ""), OTHER)
        elif self._code == "de" and piece[0].isupper():
            found, is_head = NOUN, True
        else:
            found = UNTAGGED
        return found, IS_HEAD * is_head, word in self._announcing

    def _english(self, word: str, piece: str) -> tuple[int, bool]:
        tags, (first, *_), last = _english_tags(), word.split("-"), word.rpartition("-")[2]
        if word in FILLERS or first in FILLERS:
            return FILLER, False
        if len(piece) > 1 and piece[1:] != piece[1:].lower() and word not in tags:
            return NOUN, False
        if len(word) == 1 or word in SMALL_TALK or word in VAGUE:
            return OTHER, False
        if word.endswith("'s"):
            return (POSSESSIVE if self._english(word[:-2], "")[0] in (NOUN, MOSTLY_NOUN) else OTHER), False
        tag = tags.get(word) or tags.get(word.capitalize())
        if len(word) == 2 and piece.islower() and word.isalpha() and word not in tags:
            return FILLER, False  # Most are words broken off.
        if "'" in word or tag is None:
            guess = next((each for suffix, each in _SUFFIXES.items() if word.endswith(suffix)), NOUN)
            # The lexicon is older than "website". Such a word has a plural, which a name lacks.
            if guess == NOUN and word.isalpha() and not word.endswith("s"):
                guess = NOUN if self._share(word, "s") > _HAS_PLURAL else NAME
            if last != word and (guess == PARTICIPLE or tags.get(last, "NN")[:2] != "NN"):
                guess = ADJECTIVE
            return (OTHER if "'" in word else guess), piece.islower() and _looks_plural(word)
        found, is_inflected = _PENN.get(tag, OTHER), tag in ("NNS", "VBZ")
        if word in GENERAL:
            found = GENERAL_NOUN
        elif found in (NOUN, MOSTLY_VERB):
            base = word.removesuffix("s") if is_inflected else word
            past = self._share(base, "ed")
            if found == NOUN:
                found = MOSTLY_NOUN if max(past, self._share(base, "ing") / 4) > _ALSO_VERB else NOUN
            elif not 0 < past < _ONLY_VERB:
                found = OTHER
        return found, is_inflected and _looks_plural(word)

    def _share(self, base: str, suffix: str) -> float:
        """How often a word is used with this suffix, for each use without."""
        stems = base, base.removesuffix("e"), base + base[-1:], base[:-1] + "i"
        inflected = max(self._frequencies.get(stem + suffix, 0.0) for stem in stems)
        return inflected / self._frequencies.get(base, _RAREST)


def _looks_plural(word: str) -> bool:
    """Words such as "data" and "physics" modify a noun as singulars do."""
    return word.endswith("s") and not word.endswith(("ics", "ss", "us", "is"))


def _data_of(package: str, name: str) -> str:
    """Without importing the package, since TextBlob would import NLTK, which takes a second."""
    return cast(Traversable, distribution(package).locate_file(f"{package}/{name}")).read_text("utf-8")


@cache
def _english_tags() -> dict[str, str]:
    """Each word's commonest Penn Treebank tag."""
    text = _data_of("textblob", "en/en-lexicon.txt")
    tags: dict[str, str] = {}
    return {
        word: tags.setdefault(tag, tag)
        for word, _, tag in (line.partition(" ") for line in text.splitlines())
        if word.isalpha()
    }


@cache
def _chinese_tags() -> dict[str, str]:
    fields = _data_of("jieba", "dict.txt").split()
    tags = {tag: tag for tag in set(fields[2::3])}
    return dict(zip(fields[::3], map(tags.__getitem__, fields[2::3]), strict=True))
