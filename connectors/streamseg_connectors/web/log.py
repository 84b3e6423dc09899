"""A bounded append-only log, from which each browser fetches what is past its cursor."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from typing import Any, Generic, TypeVar

_Item = TypeVar("_Item")


class Log(Generic[_Item]):
    """Items keep their numbers. The oldest are dropped once the total size exceeds `capacity`."""

    def __init__(self, capacity: float, size_of: Callable[[Collection[_Item]], int] = len) -> None:
        self._capacity, self._size_of, self._size = capacity, size_of, 0
        self.items: deque[_Item] = deque()
        self.first = 0

    @property
    def end(self) -> int:
        return self.first + len(self.items)

    def append(self, item: _Item) -> None:
        self.extend([item])

    def extend(self, items: Collection[_Item]) -> None:
        self.items.extend(items)
        self._size += self._size_of(items)
        while (excess := self._size - self._capacity) > 0:
            dropped = [self.items.popleft() for _ in range(math.ceil(excess) if self._size_of is len else 1)]
            self._size -= self._size_of(dropped)
            self.first += len(dropped)

    def clear(self) -> None:
        self.first, self._size = self.end, 0
        self.items.clear()

    def refill(self, first: int, items: Iterable[_Item]) -> None:
        self.clear()
        self.first = first
        self.extend(list(items))

    def replace(self, items: Iterable[_Item]) -> None:
        """They get new numbers, so each browser drops what it has and fetches them all."""
        self.refill(self.end, items)

    def since(self, number: int, limit: int | None) -> dict[str, Any]:
        """A browser drops what it has before `first`, and adds `items`, which end before `next`."""
        begin = min(max(number, self.first), self.end)
        # From the end, as a deque is slow to reach into.
        items = [*islice(reversed(self.items), self.end - begin)][::-1][:limit]
        return {"first": self.first, "next": begin + len(items), "end": self.end, "items": items}
