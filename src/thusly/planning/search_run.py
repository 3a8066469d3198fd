"""One search over one form of a task, with the means to read its states afterwards."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Generic, TypeAlias

from thusly.core.values import Term
from thusly.planning.lifted import Lifted
from thusly.planning.schemas import Transition
from thusly.planning.search import SearchLog, Space, State, Steps
from thusly.results.search import Amount

Describe: TypeAlias = Callable[[State], tuple[Term, ...]]


@dataclass(slots=True)
class SearchRun(Generic[State]):
    """A space, and the log of the search in it."""

    space: Space[State]
    steps: Steps[State]
    describe: Describe[State]
    log: SearchLog[State] = field(default_factory=SearchLog)
    estimate: Callable[[State], Amount] | None = None
    """The program's heuristic, if the search is to use it."""
    whole: Lifted | None = None
    """Where states leave out the facts that the goal does not need, the task that has them all."""


@dataclass(slots=True)
class PathReader(Generic[State]):
    """The states of a plan as its trace shows them, from the end where the search began."""

    describe: Describe[State]
    steps: Steps[State]
    starts: Sequence[State]
    path: Sequence[State] | None = None
    choices: Sequence[Transition[None]] | None = None
    """The steps between them, where those are known already."""

    def taken(self, cheapest: bool) -> Iterator[Transition[None]]:
        """The step from each state to the next: the first that fits, or the `cheapest`."""
        for state, following in pairwise(self.path or ()):
            fitting = [step for step in self.steps(state) if step.successor == following]
            yield (min(fitting, key=Transition.price) if cheapest else fitting[0]).to(None)
