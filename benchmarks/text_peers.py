"""Offline peers for text: NLTK's TextTiling, and BayesSeg, which is told the true count."""

from itertools import accumulate
from pathlib import Path

import numpy as np
import wordfreq
from nltk.tokenize import TextTilingTokenizer

from streamseg import fit
from streamseg.arrays import Floats
from streamseg.evaluation.report import Labelled
from tallies import tally_of
from trials import recordings, references, settings_of

# Its default of 20 words to a pseudo-sentence suits short segments, and cuts meetings far too often.
_SENTENCES_PER_LENGTH, _LEAST_WORDS = 15, 20


def text_tiling(folder: Path) -> Floats | None:
    """None outside English, since it drops all but Latin letters."""
    settings = settings_of(folder)
    if settings.language not in ("auto", "en"):
        return None
    width = max(round(settings.length.words / _SENTENCES_PER_LENGTH), _LEAST_WORDS)
    tokenizer = TextTilingTokenizer(w=width, k=10, stopwords=wordfreq.top_n_list("en", 150))
    return tally_of(references(folder), [_tiled(tokenizer, each) for each in recordings(folder)])


def bayes_seg(folder: Path) -> Floats:
    corpus = {each.name: each.utterances for each in recordings(folder)}
    found = fit(corpus, settings_of(folder), method="bayesseg").recordings
    counted = [found[each.name].boundaries(segments=len(each.boundaries) + 1) for each in recordings(folder)]
    return tally_of(references(folder), counted)


def _tiled(tokenizer: TextTilingTokenizer, recording: Labelled) -> list[int]:
    paragraphs = [" ".join(each.text.split()) + "\n\n" for each in recording.utterances]
    try:
        tiles = tokenizer.tokenize("".join(paragraphs))
    except ValueError:
        return []  # It refuses a text that is shorter than its smoothing.
    starts = np.array([0, *accumulate(map(len, paragraphs))])
    found = {int(starts.searchsorted(end)) for end in accumulate(map(len, tiles))}
    return sorted(index for index in found if 0 < index < len(paragraphs))
