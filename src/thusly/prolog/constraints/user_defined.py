"""Attributes that a program defines: `put_attr/3` and its kin, and their `attr_unify_hook/2`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from thusly.core.terms import Term, Var, make_list
from thusly.core.thrown import (
    instantiation_error,
    standard_error,
    type_error,
    uninstantiation_error,
)
from thusly.prolog.constraints.attributes import AttributeKind, Attributes
from thusly.prolog.control import call
from thusly.prolog.frames import Frame
from thusly.prolog.protocol import Registry
from thusly.syntax.attribute_hooks import hook_name

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()


@dataclass(frozen=True, slots=True)
class UserAttribute(AttributeKind):
    """The attribute of one module. Its value is a term, and its hooks are Prolog clauses."""

    module: str

    def hook(self, m: Machine, name: str, arity: int) -> str | None:
        """The predicate that is the module's hook: its own, or else one that names no module."""
        names = hook_name(self.module, name), name
        return next((each for each in names if m.is_users((each, arity))), None)

    def bound(self, store: Attributes, variable: Var, value: Term, other: Term) -> bool:
        hook = self.hook(store.m, "attr_unify_hook", 2)
        if hook is None:
            missing = (":", self.module, ("/", "attr_unify_hook", 2))
            raise standard_error(
                ("existence_error", "procedure", missing),
                f"a variable with the attribute `{self.module}` was bound, and it has no hook",
                f"Define `{self.module}:attr_unify_hook(Value, Other)`.",
            )
        store.wake((hook, value, other))
        return True

    def residual_goals(
        self, store: Attributes, variable: Var, value: Term, seen: set[Any]
    ) -> list[Term]:
        return [("put_attr", variable, self.module, value)]

    def post(self, store: Attributes, goal: Any) -> bool:
        store.m.linker.allow_waking()
        store.put(goal[1], self, goal[3])
        return True


def _kind(module: Term) -> UserAttribute:
    if type(module) is not str:
        raise instantiation_error() if type(module) is Var else type_error("atom", module)
    return UserAttribute(module)


@table.control("put_attr")
def put_attr(m: Machine, then: Frame, variable: Term, module: Term, value: Term) -> Frame:
    if type(variable) is not Var:
        raise uninstantiation_error(variable)
    _kind(module).post(m.attributes, ("put_attr", variable, module, value))
    return m.waking(then)


@table.deterministic("get_attr")
def get_attr(m: Machine, variable: Term, module: Term, value: Term) -> bool:
    if type(variable) is not Var or not is_attributed(m, variable):
        return False
    found = m.attributes.get(variable, _kind(module))
    return found is not None and m.unify(value, found)


@table.deterministic("del_attr")
def del_attr(m: Machine, variable: Term, module: Term) -> bool:
    if type(variable) is Var and is_attributed(m, variable):
        m.attributes.put(variable, _kind(module), None)
    return True


@table.deterministic("del_attrs")
def del_attrs(m: Machine, variable: Term) -> bool:
    if type(variable) is Var and is_attributed(m, variable):
        for kind in m.attributes.held[variable]:
            m.attributes.put(variable, kind, None)
    return True


@table.deterministic("attvar")
def is_attributed(m: Machine, term: Term) -> bool:
    store = m.search.attributes
    return store is not None and type(term) is Var and term in store.held


@table.control("call_residue_vars")
def call_residue_vars(m: Machine, then: Frame, goal: Term, found: Term) -> Frame:
    return call(m, (_give_residue, then, m, dict(m.attributes.held), found), goal)


def _give_residue(frame: Frame) -> Frame | None:
    _, then, m, before, found = frame
    store: Attributes = m.attributes
    changed = [
        variable
        for variable, held in store.held.items()
        if variable.ref is None and held is not before.get(variable)
        if store.is_constrained(variable)
    ]
    return then if m.unify(found, make_list(changed)) else None
