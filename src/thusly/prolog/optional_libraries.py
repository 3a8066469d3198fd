"""The built-ins of `library(clpfd)`, whose code is imported only when a program calls one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from thusly.core.terms import Key
from thusly.prolog.protocol import Builtin
from thusly.syntax.libraries import is_loaded


def loaded_builtin(key: Key, flags: Mapping[str, Any]) -> Builtin | None:
    if not is_loaded(key, flags):
        return None
    from thusly.prolog.constraints import clpfd

    return clpfd.table[key]
