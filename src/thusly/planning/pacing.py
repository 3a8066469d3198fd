"""Keeping to the timeout in the loops that prepare a search, which spend no steps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from thusly.core.budget import Budget

Item = TypeVar("Item")


def paced(items: Iterable[Item], budget: Budget, batch: int = 256) -> Iterator[Item]:
    """The items, with a look at the clock and the memory before each batch of them."""

    def batches() -> Iterator[list[Item]]:
        rest = iter(items)
        while some := list(islice(rest, batch)):
            budget.spend(0)
            yield some

    return chain.from_iterable(batches())
