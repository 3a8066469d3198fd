"""The hooks of attributed variables, which alone among predicates belong to a module.

All other predicates share one namespace. So a module's hook gets the module in its name.
"""

from __future__ import annotations

from thusly.core.terms import Key, Pattern, args_of, key_of

_HOOKS: frozenset[Key] = frozenset({("attr_unify_hook", 2), ("attribute_goals", 3)})


def hook_name(module: str, name: str) -> str:
    return f"{module}:{name}"


def hook_head(head: Pattern, module: str | None, extra: int = 0) -> Pattern | None:
    """The head under its module's name, or None if it is not the hook of a module.

    `module` is the file's, and `extra` counts the arguments that a grammar rule will gain.
    """
    owner: object = module
    if key_of(head) == (":", 2):
        owner, head = args_of(head)
    if type(owner) is not str or type(head) is not tuple:
        return None
    is_known = (head[0], len(head) - 1 + extra) in _HOOKS
    return (hook_name(owner, head[0]), *head[1:]) if is_known else None
