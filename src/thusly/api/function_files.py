"""A Python file's public functions, for `--functions`."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from inspect import isasyncgenfunction, isclass, iscoroutinefunction, isgeneratorfunction
from types import ModuleType
from typing import Any

from thusly.core.errors import Error, Problem


class FileFunction:
    """A function that is pickled as its file and name, so that other processes can import it."""

    def __init__(self, path: str, name: str, function: Callable[..., Any]) -> None:
        self.path = path
        self.name = name
        self._function = function

    def __call__(self, *args: Any) -> Any:
        return self._function(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return _function, (self.path, self.name)


def read_functions(paths: Iterable[str]) -> dict[str, FileFunction]:
    """What each file lists in `__all__` or else defines, except under a leading underscore."""
    functions: dict[str, FileFunction] = {}
    for path in paths:
        for name, function in _functions(os.path.abspath(path)).items():
            if (first := functions.setdefault(name, function)) is not function:
                raise _mistake(path, f"`{name}` is a function of {first.path} too", "Rename one.")
    return functions


def _function(path: str, name: str) -> FileFunction:
    if name not in _functions(path):
        raise _mistake(path, f"the function `{name}` is gone from this file")
    return _functions(path)[name]


@cache
def _functions(path: str) -> dict[str, FileFunction]:
    module = _imported(path)
    names = getattr(module, "__all__", None) or [
        name
        for name, value in vars(module).items()
        if name[0] != "_" and getattr(value, "__module__", None) == module.__name__
    ]
    found = {name: getattr(module, name, None) for name in names}
    functions = {name: each for name, each in found.items() if callable(each) and not isclass(each)}
    for name, each in functions.items():
        if iscoroutinefunction(each) or isgeneratorfunction(each) or isasyncgenfunction(each):
            message = f"the function `{name}` must return its result, without `async` or `yield`"
            raise _mistake(path, message, f"If it is only a helper, name it `_{name}`.")
    if not functions:
        hint = "Define them with `def`, or list those that it imports in `__all__`."
        raise _mistake(path, "this file has no public functions", hint)
    return {name: FileFunction(path, name, each) for name, each in functions.items()}


def _imported(path: str) -> ModuleType:
    if not os.path.isfile(path):
        raise _mistake(path, "there is no such file")
    name = f"thusly_functions_{_functions.cache_info().misses}"
    loader = SourceFileLoader(name, path)
    spec = spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    # As under `python FILE`, it may import the files beside it.
    sys.path.insert(0, folder := os.path.dirname(path))
    try:
        # Standard output may have to be one JSON document.
        with redirect_stdout(sys.stderr):
            loader.exec_module(module)
    except SyntaxError as error:
        message = f"this is not Python: {error.msg}"
        raise _mistake(error.filename or path, message, line=error.lineno) from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((each.lineno for each in reversed(frames) if each.filename == path), None)
        message = f"importing it raised {type(error).__name__}: {error}"
        raise _mistake(path, message, line=line) from None
    finally:
        sys.path.remove(folder)
    return module


def _mistake(path: str, message: str, hint: str | None = None, line: int | None = None) -> Error:
    return Error.of([Problem(message, path, line, hint=hint)])
