"""`streamseg topics`: what a model has learned."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from streamseg import Model
from streamseg.interface.offline import Order
from streamseg_connectors.writers.terminal import printable


def show_topics(model: Model, words: int, as_json: bool) -> None:
    if as_json:
        print(json.dumps(_document(model, words)))
    else:
        if model.movements:
            print(*map(printable, movement_lines(model.movements)), "", sep="\n")
        lines = _word_lines(model, words) if model.kind == "text" else _controller_lines(model)
        print(*map(printable, lines), sep="\n")
        if model.order:
            print("", *map(printable, order_lines(model.order, model.titles)), sep="\n")


def movement_lines(movements: Sequence[str]) -> Iterator[str]:
    yield "movement  name"
    for number, name in enumerate(movements, 1):
        yield f"{number:>8}  {name}"


def order_lines(order: Order, titles: Sequence[str]) -> Iterator[str]:
    yield "The usual order, and how firmly each topic keeps ahead of those below it:"
    yield "topic  firmness  present  length  title"
    rows = zip(order.firmness, order.presence, order.lengths, titles, strict=True)
    for number, (firmness, presence, length, title) in enumerate(rows):
        firmly = "-" if firmness is None else f"{firmness:.0%}"
        yield f"{number:>5}  {firmly:>8}  {presence:>7.0%}  {length:>4.1f} L  {title}".rstrip()


def _document(model: Model, words: int) -> dict[str, Any]:
    pairs = zip(model.shares, model.topics(words), strict=True)
    topics: list[dict[str, Any]] = [{"share": share, "words": indicative} for share, indicative in pairs]
    document: dict[str, Any] = {"kind": model.kind, "settings": vars(model.settings), "topics": topics}
    if order := model.order:
        names = "title", "firmness", "dispersion", "presence", "length"
        for topic, *values in zip(topics, model.titles, order.firmness, *order, strict=True):
            topic |= zip(names, values, strict=True)
    if model.kind == "motion":
        document |= asdict(model.controllers()) | {"movements": model.movements}
        for topic, controller in zip(topics, document.pop("controllers"), strict=True):
            topic |= controller
    return document


def _word_lines(model: Model, words: int) -> Iterator[str]:
    yield "topic  share  most indicative words"
    for number, (share, topic) in enumerate(zip(model.shares, model.topics(words), strict=True)):
        yield f"{number:>5}  {share:>5.0%}  {', '.join(topic)}".rstrip()


def _controller_lines(model: Model) -> Iterator[str]:
    analysis = model.controllers()
    explained, within = analysis.explained_variance, analysis.changes_within_segments
    explains = "" if explained is None else f" explains {explained:.0%} of the variance of postures"
    yield f"A codebook of {analysis.codes:,}{explains}."
    if within is not None:
        yield f"{within:.0%} of the changes of controller fall within segments."
    if not any(controller.is_stillness for controller in analysis.controllers):
        yield "No controller is stillness."
    yield "controller  share  stays  focus  drives towards, in standard deviations from the mean posture"
    for number, each in enumerate(analysis.controllers):
        shares = "  ".join(f"{share:>5.0%}" for share in (each.share, each.stays, each.focus))
        yield f"{number:>10}  {shares}  {each.goal()}".rstrip()
