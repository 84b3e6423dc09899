"""The saved form of a fit that is paused: every field of its chains, and the checks of what is loaded."""

from collections.abc import Sequence

import numpy as np

from streamseg.offline.chain import Chain
from streamseg.offline.corpus import Corpus
from streamseg.offline.full import FullSampler
from streamseg.offline.hmm import HmmSampler
from streamseg.offline.mallows import MallowsSampler
from streamseg.offline.slots import slots_of
from streamseg.offline.switching import SwitchingSampler
from streamseg.packing import Count, Fields, Form, Number, Schema, require

FORM = Form("paused fit", 1, migrations=())

_CHAIN = Schema({"done": ("done", Count), "sums": "sums", "scores": ("scores", list[Number])})
_LABELS_AND_SWITCHES = Schema({"labels": "labels", "switches": "switches", "random": "random"})
SAMPLERS: dict[type, Schema] = {
    FullSampler: _LABELS_AND_SWITCHES,
    SwitchingSampler: _LABELS_AND_SWITCHES,
    HmmSampler: Schema({"path": "path", "random": "random"}),
    MallowsSampler: Schema(
        {"orderings": "orderings", "lengths": "lengths", "dispersions": "dispersions", "random": "random"}
    ),
}


def saved_fields(chains: Sequence[Chain]) -> Fields:
    fields: Fields = {}
    for number, chain in enumerate(chains):
        fields |= _CHAIN.collect(chain, f"{number}.")
        fields |= SAMPLERS[type(chain.sampler)].collect(chain.sampler, f"{number}.sampler.")
    return fields


def restore(chains: Sequence[Chain], fields: Fields, corpus: Corpus, topics: int) -> None:
    for number, chain in enumerate(chains):
        _CHAIN.restore(chain, fields, f"{number}.")
        SAMPLERS[type(sampler := chain.sampler)].restore(sampler, fields, f"{number}.sampler.")
        if isinstance(sampler, MallowsSampler):
            require(
                (np.sort(sampler.orderings) == np.arange(topics)).all() and (sampler.lengths >= 0).all(),
                "orderings",
            )
            require(
                sampler.lengths.sum(axis=1).tolist() == [each.size for each in slots_of(corpus)], "lengths"
            )
            require((sampler.dispersions >= 0).all(), "dispersions")
        else:
            labels = sampler.path if isinstance(sampler, HmmSampler) else sampler.labels
            require(((labels >= -isinstance(sampler, FullSampler)) & (labels < topics)).all(), "labels")
            require(sampler.switches[corpus.firsts[:-1]].all() and chain.done == chains[0].done, "chains")
        sampler.recount()
