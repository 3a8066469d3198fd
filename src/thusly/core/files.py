"""Reading text however it was saved, and writing it so that a failure loses nothing."""

from __future__ import annotations

import errno
import os
import sys
from pathlib import Path

from thusly.core import limits
from thusly.core.decoding import decode
from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.memory import allow_for, check_memory
from thusly.core.source import Source


def read_source(path: str | os.PathLike[str]) -> Source:
    return Source(os.fspath(path), read_text(path))


def read_text(path: str | os.PathLike[str]) -> str:
    """A file's text, with its line ends as they are."""
    data = read_bytes(path)
    # Decoding holds the text twice.
    check_memory(2 * len(data))
    return decode(data, os.fspath(path))


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    name = os.fspath(path)
    most = limits.FILE_SIZE.value << 20
    try:
        with open(name, "rb") as file:
            # A pipe or device has no size, so the read is bounded too.
            data = (
                b"" if (too_big := os.fstat(file.fileno()).st_size > most) else file.read(most + 1)
            )
    except (OSError, ValueError) as error:
        raise _file_error(name, "cannot read", error) from None
    if too_big or len(data) > most:
        raise limits.FILE_SIZE.refusal(name)
    allow_for(len(data))
    return data


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text. If that fails, any file that was there is left whole."""
    name = os.fspath(path)
    data = text.encode("utf-8", "backslashreplace")
    try:
        if os.path.exists(name) and not os.path.isfile(name):
            # A device or pipe must not be replaced by a file.
            with open(name, "wb") as device:
                device.write(data)
        else:
            _replace(Path(os.path.realpath(name)), data)
    except (OSError, ValueError) as error:
        raise _file_error(name, "cannot write", error) from None


def require_writable(path: str | os.PathLike[str]) -> None:
    """Refuse, before the work is done, a path that `write_text` is sure to fail on."""
    name = os.fspath(path)
    target = os.path.realpath(name)
    folder = os.path.dirname(target)
    code = 0
    if os.path.isdir(target):
        code = errno.EISDIR
    elif not os.path.isdir(folder) and not os.path.exists(name):
        code = errno.ENOENT
    elif not os.access(name if os.path.exists(name) else folder, os.W_OK):
        code = errno.EACCES
    if code:
        raise _file_error(name, "cannot write", OSError(code, os.strerror(code)))


def is_same_file(one: str, other: str) -> bool:
    """Whether two paths name one file, or will once it is made."""
    try:
        return os.path.samefile(one, other)
    except (OSError, ValueError):
        # The usual file systems of macOS and Windows ignore case.
        spelling = str.casefold if sys.platform in ("darwin", "win32") else str
        return spelling(os.path.realpath(one)) == spelling(os.path.realpath(other))


def _replace(target: Path, data: bytes) -> None:
    temporary = target.with_name(f".thusly-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            if not os.access(target, os.W_OK):
                raise PermissionError("the file is read-only")
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _file_error(name: str, failure: str, error: Exception) -> Error:
    hint = None
    if isinstance(error, FileNotFoundError):
        folder, file = os.path.split(name)
        try:
            hint = did_you_mean(file, os.listdir(folder or "."))
        except OSError:
            hint = f"There is no folder `{folder}`."
    reason = getattr(error, "strerror", None) or str(error)
    return Error.of([Problem(f"{failure} this file: {reason.lower()}", name, hint=hint)])
