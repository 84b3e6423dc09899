"""How well topics line up with headings across recordings (Chen, Branavan, Barzilay and Karger 2009)."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple


class Alignment(NamedTuple):
    """Recall is high if each heading keeps to one topic, and precision if each topic keeps to one heading."""

    recall: float
    precision: float
    f: float


def alignment(headings: Iterable[Hashable], topics: Iterable[Hashable]) -> Alignment:
    """Each gives one label a record, for all recordings end to end."""
    together = Counter(zip(headings, topics, strict=True))
    by_heading: dict[Hashable, int] = {}
    by_topic: dict[Hashable, int] = {}
    for (heading, topic), records in together.items():
        by_heading[heading] = max(by_heading.get(heading, 0), records)
        by_topic[topic] = max(by_topic.get(topic, 0), records)
    recall, precision = (sum(best.values()) / together.total() for best in (by_heading, by_topic))
    return Alignment(recall, precision, 2 * recall * precision / (recall + precision))
