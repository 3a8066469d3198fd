"""Reading text however it was saved, and writing it so that a failure loses nothing."""

from __future__ import annotations

import codecs
import errno
import os
from pathlib import Path

from thusly.core import limits
from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.source import Source

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_source(path: str | os.PathLike[str]) -> Source:
    return Source(os.fspath(path), read_text(path))


def read_text(path: str | os.PathLike[str]) -> str:
    """A file's text, with its line ends as they are."""
    return decode(read_bytes(path), os.fspath(path))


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
    return data


def decode(data: bytes, name: str) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252 bytes."""
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            # Old Windows tools close a file with Ctrl-Z.
            return _composed(text.removesuffix("\x1a"))
    raise Error.of([Problem("this is not a text file", name, hint="Save it as plain UTF-8 text.")])


def _composed(text: str) -> str:
    """Some systems save `ë` as two characters, which would not match the `ë` that others type."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return (encoding,)
    even, odd = data[0:4096:2], data[1:4096:2]
    if odd.count(0) > len(odd) / 2 and 0 not in even:
        return ("utf-16-le",)
    if even.count(0) > len(even) / 2 and 0 not in odd:
        return ("utf-16-be",)
    return "utf-8", "cp1252"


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


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".thusly-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            if not os.access(target, os.W_OK):
                raise PermissionError("the file is read-only")
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
