"""The clock, statistics, halting, tracing and loading libraries."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable

from thusly.core.arithmetic import number_term
from thusly.core.errors import Error, Halted
from thusly.core.source import printable
from thusly.core.terms import Term, key_of, make_list
from thusly.core.thrown import domain_error, standard_error
from thusly.core.writer import write_term
from thusly.prolog.builtins.arguments import (
    atom_of,
    bound,
    integer_of,
    is_compound,
    value_of,
)
from thusly.prolog.library import has_library
from thusly.prolog.protocol import Context, Port, Registry, Tracer, in_library
from thusly.syntax.libraries import load_library

table = Registry()

_CLOCKS: dict[str, Callable[[], float]] = {
    "runtime": lambda: time.process_time() * 1000,
    "walltime": lambda: time.monotonic() * 1000,
    "real_time": time.time,
}
_MOST_PENDING = 6


@table.deterministic("halt", arities=(0, 1))
def halt(m: Context, status: Term = 0) -> bool:
    raise Halted(integer_of(status))


@table.deterministic("abort")
def abort(m: Context) -> bool:
    """The error is not a thrown term, so it passes every `catch/3`."""
    raise Error("the program aborted")


@table.deterministic("get_time")
def get_time(m: Context, seconds: Term) -> bool:
    return m.unify(seconds, number_term(time.time()))


@table.deterministic("sleep")
def sleep(m: Context, seconds: Term) -> bool:
    end = time.monotonic() + value_of(m, ("float", seconds))
    m.streams.user_output.flush()
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, 0.05))
        m.budget.spend(0)
        m.check_alarm()
    return True


@table.deterministic("statistics")
def statistics(m: Context, key: Term, value: Term) -> bool:
    if atom_of(key) in ("cputime", "process_cputime"):
        return m.unify(value, number_term(time.process_time()))
    if key == "inferences":
        return m.unify(value, m.inferences)
    if key not in _CLOCKS:
        known = ", ".join(["cputime", "inferences", *_CLOCKS])
        raise domain_error("statistics_key", key, f"The keys are: {known}.")
    readings, now = m.globals.setdefault("clocks", {}), int(_CLOCKS[key]())
    before, readings[key] = readings.get(key, now), now
    return m.unify(value, make_list([now, now - before]))


@table.deterministic("statistics")
def print_statistics(m: Context) -> bool:
    m.streams.user_error.write(f"% {time.process_time():.3f} seconds of CPU time\n")
    return True


def port_line(m: Context, port: Port, depth: int, goal: Term) -> str | None:
    """A port as a trace shows it, or None for a goal that only a built-in's insides call."""
    if key_of(goal)[0].startswith("$"):
        return None
    text, *pending = [
        write_term(each, quoted=True, spacing=True, operators=m.operators, max_depth=12)
        for each in (goal, *m.pending(goal))
    ]
    if pending:
        pending[_MOST_PENDING:] = ["…"] * (len(pending) > _MOST_PENDING)
        text += f"  {{{', '.join(pending)}}}"
    return printable(f"   {port.capitalize()}: ({depth}) {text}")


def _printing_tracer(m: Context) -> Tracer:
    def show(port: Port, depth: int, goal: Term) -> None:
        if line := port_line(m, port, depth, goal):
            m.streams.user_output.flush()
            m.streams.user_error.write(line + "\n")

    return show


@table.deterministic("trace")
def trace(m: Context) -> bool:
    m.trace(m.streams.tracer or _printing_tracer(m))
    return True


@table.deterministic("notrace", "nodebug")
def notrace(m: Context) -> bool:
    m.trace(None)
    return True


@table.deterministic("garbage_collect")
def garbage_collect(m: Context) -> bool:
    gc.collect()
    return True


@table.rewriting("use_module", arities=(1, 2))
def use_module(m: Context, name: Term, imports: Term | None = None) -> Term:
    if not is_compound(name := bound(name), "library", 1):
        return ("ensure_loaded", name)
    if not has_library(library := write_term(name[1])):
        message = f"the library `{library:.40}` is not provided"
        raise standard_error(("existence_error", "source_sink", name), message)
    load_library(library, m.operators, m.flags)
    return "true"


@table.rewriting("exists_source")
def exists_source(m: Context, name: Term) -> Term:
    if is_compound(name, "library", 1):
        return "true" if has_library(write_term(name[1])) else "fail"
    files = [in_library(("exists_file", atom_of(name) + ending)) for ending in (".pl", "")]
    return in_library(("once", (";", *files)))
