"""Sentential decision diagrams (Darwiche, 2011), through PySDD: a second try at a wide network.

They reach further than tables on reachability through cycles, and less far on a web of evidence.
PySDD cannot be interrupted, and exits when memory runs out, so it works in a process of its own.
"""

from __future__ import annotations

import json
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from math import exp, log
from typing import Any

from thusly.core import limits
from thusly.core.budget import Budget
from thusly.probability.compile.unit_propagation import Contradiction
from thusly.probability.infer.factor_graph import FactorGraph, GateInput

_MOST_BITS = 1_000
_POLL_SECONDS = 0.05


def is_installed() -> bool:
    return find_spec("pysdd") is not None


def marginals(
    network: FactorGraph, wanted: Sequence[int], most_size: int, budget: Budget
) -> dict[int, list[float]] | None:
    """The chance of each value of the wanted variables, or None if the diagrams grew too large."""
    if sum([len(prior) - 1 for prior in network.priors]) > _MOST_BITS or not sys.executable:
        return None
    request = pickle.dumps((network, wanted, most_size, limits.MEMORY.value))
    command = [sys.executable, "-P", "-m", __name__]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
        try:
            assert child.stdin is not None
            with suppress(OSError):
                child.stdin.write(request)
                child.stdin.flush()
            while True:
                budget.spend(0)
                with suppress(subprocess.TimeoutExpired):
                    reply = child.communicate(timeout=_POLL_SECONDS)[0]
                    break
        finally:
            child.kill()
    if child.returncode:
        return None
    found = json.loads(reply)
    if found is None:
        raise Contradiction
    return dict(zip(wanted, found, strict=True))


class _Diagrams:
    """A choice of n values is n - 1 bits, of which the first that is set gives its value."""

    def __init__(self, network: FactorGraph, most_size: int) -> None:
        sdd = import_module("pysdd.sdd")
        bits = sum([len(prior) - 1 for prior in network.priors])
        self._manager = sdd.SddManager.from_vtree(sdd.Vtree(bits, vtree_type="right"))
        self._network, self._most_size = network, most_size
        self._weights: list[tuple[float, float]] = []
        self._values: dict[int, list[Any]] = {}
        self.evidence = self._manager.true()
        for gate in network.gates:
            holds = self._manager.true()
            for each in gate.inputs:
                holds = self._both(holds, self._input(each))
            if gate.output is None:
                self.evidence = self._both(self.evidence, ~holds)
            else:
                self._values[gate.output] = [~holds, holds]

    def _both(self, left: Any, right: Any) -> Any:
        if self._manager.size() > self._most_size:
            raise MemoryError
        return left & right

    def _input(self, each: GateInput) -> Any:
        if each.variable not in self._values:
            self._values[each.variable] = self._choice(self._network.priors[each.variable])
        outside = self._manager.true()
        for value, holds in enumerate(self._values[each.variable]):
            if value in each.values:
                outside = self._both(outside, ~holds)
        return ~outside if each.inside else outside

    def _choice(self, prior: Sequence[float]) -> list[Any]:
        values, none_yet = [], self._manager.true()
        for value, weight in enumerate(prior[:-1]):
            rest = sum(prior[value + 1 :])
            self._weights.append((log(weight / (weight + rest)), log(rest / (weight + rest))))
            bit = self._manager.literal(len(self._weights))
            values.append(none_yet & bit)
            none_yet &= ~bit
        return [*values, none_yet]

    def chances(self, variable: int) -> list[float]:
        logs = [self._log_weight(self._both(self.evidence, n)) for n in self._values[variable]]
        weights = [exp(each - max(logs)) for each in logs]
        return [weight / sum(weights) for weight in weights]

    def _log_weight(self, diagram: Any) -> float:
        counter = diagram.wmc(log_mode=True)
        for bit, (on, off) in enumerate(self._weights, 1):
            counter.set_literal_weight(self._manager.literal(bit), on)
            counter.set_literal_weight(self._manager.literal(-bit), off)
        return float(counter.propagate())


def _serve() -> None:
    network, wanted, most_size, megabytes = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
    diagrams = _Diagrams(network, most_size)
    found = None if diagrams.evidence.is_false() else [diagrams.chances(each) for each in wanted]
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    _serve()
