"""Files that a command is asked to write."""

from collections.abc import Sequence

from thusly.cli import options
from thusly.core.errors import Error
from thusly.core.files import is_same_file, require_writable


def check_destination(
    option: str, path: str | None, files: Sequence[str | None], facts: Sequence[str] | None = None
) -> None:
    """Refuse, before the work is done, a file that is being read or cannot be written."""
    if path is None:
        return
    inputs = [*filter(None, files), *(name for _, name in options.named_files("--facts", facts))]
    if any(is_same_file(path, each) for each in inputs):
        raise Error(
            f"{option} would overwrite `{path}`, which is being read", hint="Name another file."
        )
    require_writable(path)
