"""Miss Manners: seat guests so that neighbours differ in sex and share a hobby."""

from __future__ import annotations

import random
from itertools import pairwise

import thusly
from benchmarks.forward.peer import Rows, as_text, environment_with, facts_of
from benchmarks.harness import Clock

RULES = """
:- strategy(recent).
:- dynamic guest/3, last_seat/1.
record seating(id, parent, left_seat, left, right_seat, right, path_done) key id.

rule assign_first_seat:
  if   context(start) and guest(Name, _, _) and count(Id) and Next is Id + 1
  then seating(Id, 0, 1, Name, 1, Name, yes) and path(Id, Name, 1)
       and not count(Id) and count(Next) and not context(start) and context(assign_seats).

rule find_seating:
  if   context(assign_seats)
       and seating(id: Parent, right_seat: Seat, right: Last, path_done: yes)
       and guest(Last, Sex, Hobby) and guest(Name, Other, Hobby) and Other \\== Sex
       and count(Id) and not path(Parent, Name, _) and not chosen(Parent, Name, Hobby)
       and NextSeat is Seat + 1 and Next is Id + 1
  then seating(Id, Parent, Seat, Last, NextSeat, Name, no) and path(Id, Name, NextSeat)
       and chosen(Parent, Name, Hobby) and not count(Id) and count(Next)
       and not context(assign_seats) and context(make_path).

rule make_path:
  if   context(make_path) and seating(id: Id, parent: Parent, path_done: no)
       and path(Parent, Name, Seat) and not path(Id, Name, _)
  then path(Id, Name, Seat).

rule path_done:
  if   context(make_path) and seating(id: Id, path_done: no)
  then set seating(id: Id, path_done: yes) and not context(make_path) and context(check_done).

rule are_we_done:
  if   context(check_done) and last_seat(Seat) and seating(right_seat: Seat)
  then not context(check_done) and context(print_results).

rule continue:
  if   context(check_done)
  then not context(check_done) and context(assign_seats).

rule print_results:
  if   context(print_results) and seating(id: Id, right_seat: Last) and last_seat(Last)
       and path(Id, Name, Seat)
  then not path(Id, Name, Seat) and seated(Seat, Name).

rule all_done:
  if context(print_results) then halt.
"""

CLIPS_RULES = """
(defrule assign_first_seat
  ?context <- (context start) (guest ?name ? ?) ?count <- (count ?id)
  => (retract ?context ?count)
  (assert (seating ?id 0 1 ?name 1 ?name yes) (path ?id ?name 1) (count (+ ?id 1))
          (context assign_seats)))
(defrule find_seating
  {find_seating}
  => (retract ?context ?count)
  (assert (seating ?id ?parent ?seat ?last (+ ?seat 1) ?name no) (path ?id ?name (+ ?seat 1))
          (chosen ?parent ?name ?hobby) (count (+ ?id 1)) (context make_path)))
(defrule make_path (declare (salience 1))
  (context make_path) (seating ?id ?parent ? ? ? ? no) (path ?parent ?name ?seat)
  (not (path ?id ?name ?))
  => (assert (path ?id ?name ?seat)))
(defrule path_done
  ?context <- (context make_path) ?seating <- (seating ?id ?parent ?s1 ?n1 ?s2 ?n2 no)
  => (retract ?context ?seating)
  (assert (seating ?id ?parent ?s1 ?n1 ?s2 ?n2 yes) (context check_done)))
(defrule are_we_done (declare (salience 1))
  ?context <- (context check_done) (last_seat ?seat) (seating ? ? ? ? ?seat ? ?)
  => (retract ?context) (assert (context print_results)))
(defrule continue
  ?context <- (context check_done) => (retract ?context) (assert (context assign_seats)))
(defrule print_results (declare (salience 1))
  (context print_results) (seating ?id ? ? ? ?last ? ?) (last_seat ?last)
  ?path <- (path ?id ?name ?seat)
  => (retract ?path) (assert (seated ?seat ?name)))
(defrule all_done (context print_results) => (halt))
"""
_SEATING = (
    "(seating ?parent ? ? ? ?seat ?last yes) (guest ?last ?sex ?hobby) (guest ?name ~?sex ?hobby)"
)
_UNSEATED = "(not (path ?parent ?name ?)) (not (chosen ?parent ?name ?hobby))"
_CONTEXT, _COUNT = "?context <- (context assign_seats)", "?count <- (count ?id)"
_CLASSIC = f"{_CONTEXT} {_SEATING} {_COUNT} {_UNSEATED}"
_CONTEXT_LAST = f"{_SEATING} {_UNSEATED} {_COUNT} {_CONTEXT}"
CLIPS_ENCODINGS = {
    "classic": (_CLASSIC, "depth"),
    "count last": (f"{_CONTEXT} {_SEATING} {_UNSEATED} {_COUNT}", "depth"),
    "context last": (_CONTEXT_LAST, "depth"),
    "context and count last, breadth": (f"{_SEATING} {_UNSEATED} {_CONTEXT} {_COUNT}", "breadth"),
    "context last, breadth": (_CONTEXT_LAST, "breadth"),
}
"""Orders for the conditions of `find_seating`, each with a strategy, to take the fastest of."""


def generate(size: int) -> Rows:
    rng = random.Random(1)
    sexes = ["m", "f"] * (size // 2)
    rng.shuffle(sexes)
    return [
        (f"n{number}", sex, f"h{hobby}")
        for number, sex in enumerate(sexes)
        for hobby in rng.sample(range(1, 6), rng.randint(2, 5))
    ]


def is_proper(seated: Rows, guests: Rows) -> bool:
    """Whether every guest has a seat, beside guests of the other sex with a hobby in common."""
    sexes = {name: sex for name, sex, _ in guests}
    hobbies = {name: {hobby for each, _, hobby in guests if each == name} for name in sexes}
    names = [str(name) for _, name in sorted(seated)]
    return (
        sorted(names) == sorted(sexes)
        and sorted(seat for seat, _ in seated) == list(range(1, len(sexes) + 1))
        and all(sexes[a] != sexes[b] and hobbies[a] & hobbies[b] for a, b in pairwise(names))
    )


def in_thusly(clock: Clock, compiled: bool = False, size: int = 128) -> tuple[bool, int]:
    """Compiling the rules is on the clock, unless they are `compiled` before."""
    # The engines are imported on first use, and the peer's import is off the clock too.
    thusly.parse("a. rule r: if a and not b then b.").start().run()
    program = thusly.parse(RULES)
    if compiled:
        _seat(Clock(), program, 8)
    return _seat(clock, program, size)


def _seat(clock: Clock, program: thusly.Program, size: int) -> tuple[bool, int]:
    guests = generate(size)
    with clock.running():
        kb = program.start()
        kb.add_all("guest", guests)
        kb.add("last_seat", size)
        kb.add("count", 1)
        kb.add("context", "start")
        firings = kb.run().firings
        seated = kb.facts("seated")
    return is_proper(seated, guests), firings


def in_clips(clock: Clock, order: str, strategy: str, size: int = 128) -> tuple[bool, int]:
    guests = generate(size)
    environment = environment_with(CLIPS_RULES.format(find_seating=order))
    environment.eval(f"(set-strategy {strategy})")
    with clock.running():
        start = f"(last_seat {size}) (count 1) (context start)"
        environment.load_facts(as_text("guest", guests) + start)
        firings = environment.run()
        seated = facts_of(environment, "seated")
    return is_proper(seated, guests), firings
