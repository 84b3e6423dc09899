"""Offline peers for text: LCseg with and without the true count, and BayesSeg with it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from streamseg import fit
from streamseg.arrays import Floats, Ints
from streamseg.text.language import language_for
from tallies import tally_of
from trials import recordings, references, settings_of

# The peers' own sentences suit short segments and cut meetings far too often, so ours go by the length.
_SENTENCES_PER_LENGTH = 15
# LCseg's, in sentences: the hiatus that ends a chain, and a window. These did best on `ami`, where sentences
# this long left nothing to gain from smoothing the curve.
_HIATUS, _WINDOW = 11, 4
# The sharpness below which a minimum is ignored, and how far below the mean one is kept.
_LEAST_SHARPNESS, _DEVIATIONS = 0.1, 0.5


def lc_seg(folder: Path) -> Floats:
    """Galley, McKeown, Fosler-Lussier and Jing 2003."""
    found = []
    for starts, sharpness in _cohesion_minima(folder):
        clear = sharpness[sharpness >= _LEAST_SHARPNESS]
        least = max(clear.mean() - _DEVIATIONS * clear.std(), _LEAST_SHARPNESS) if len(clear) else np.inf
        found.append(starts[sharpness >= least].tolist())
    return tally_of(references(folder), found)


def lc_seg_with_count(folder: Path) -> Floats:
    found = [
        sorted(starts[np.argsort(-sharpness)[: len(each.boundaries)]].tolist())
        for each, (starts, sharpness) in zip(recordings(folder), _cohesion_minima(folder), strict=True)
    ]
    return tally_of(references(folder), found)


def bayes_seg(folder: Path) -> Floats:
    corpus = {each.name: each.utterances for each in recordings(folder)}
    found = fit(corpus, settings_of(folder), method="bayesseg").recordings
    counted = [found[each.name].boundaries(segments=len(each.boundaries) + 1) for each in recordings(folder)]
    return tally_of(references(folder), counted)


PEERS = {
    "LCseg": lc_seg,
    "LCseg, told the count": lc_seg_with_count,
    "BayesSeg": bayes_seg,
}


def _cohesion_minima(folder: Path) -> Iterator[tuple[Ints, Floats]]:
    """For each recording: the records before which cohesion has a minimum, and the sharpness of each."""
    settings = settings_of(folder)
    language, words = language_for(settings.language), settings.length.words / _SENTENCES_PER_LENGTH
    for recording, reference in zip(recordings(folder), references(folder), strict=True):
        # A pseudo-sentence holds the records that begin within one stretch of so many words.
        _, starts, sentences = np.unique(
            reference.offsets[:-1] // words, return_index=True, return_inverse=True
        )
        stems = [language.read(each.text)["stem"] for each in recording.utterances]
        uses = np.stack([np.concatenate(stems), sentences.repeat(list(map(len, stems)))])
        gaps, sharpness = _minima(_cohesion(uses[:, uses[0] != 0], len(starts)))
        yield starts[gaps + 1], sharpness


def _cohesion(uses: Ints, sentences: int) -> Floats:
    """Between each sentence and the next: the cosine of the weights of the chains that reach either window.

    `uses` is (stem, sentence) x word.
    """
    stems, places = uses[:, np.lexsort(uses[::-1])]
    firsts = np.flatnonzero((np.diff(stems, prepend=0) != 0) | (np.diff(places, prepend=0) > _HIATUS))
    counts = np.diff(firsts, append=len(stems))
    firsts, counts = firsts[counts > 1], counts[counts > 1]
    begins, ends = places[firsts], places[firsts + counts - 1] + 1
    squares = (counts * np.log(sentences / (ends - begins))) ** 2
    gaps = np.arange(1, sentences)[:, None]
    before, after = (begins < gaps) & (ends > gaps - _WINDOW), (begins < gaps + _WINDOW) & (ends > gaps)
    norms = np.sqrt((before @ squares) * (after @ squares))
    cosines: Floats = (before & after) @ squares / np.maximum(norms, 1e-12)
    return cosines


def _minima(cohesion: Floats) -> tuple[Ints, Floats]:
    """Where they are, and how far each lies below the mean of the peaks on either side."""
    minima = np.flatnonzero((cohesion[1:-1] < cohesion[:-2]) & (cohesion[1:-1] <= cohesion[2:])) + 1
    peaks = np.maximum.reduceat(np.append(cohesion, 0.0), [0, *minima])
    return minima, (peaks[:-1] + peaks[1:]) / 2 - cohesion[minima]
