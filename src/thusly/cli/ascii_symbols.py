"""ASCII in place of the symbols of proofs and boards, for output whose encoding lacks them.

On Windows, output that goes to a file or a pipe has the system's code page, such as cp1252.
"""

import codecs

IN_ASCII = "thusly.ascii"
"""The name of the error handler, for a stream's `errors`."""

_SPELLINGS = {
    **dict(zip("✓✗√─━│┃·×²−–—‘’“”„", '+x+-=|#.x2---\'\'"""', strict=True)),
    **dict(zip("▲►▼◄↑→↓←░▒▓█", "^>v<^>v<.:%#", strict=True)),
    **dict(zip("├└┌┬┐┼┤┴┘", "|`+++++++", strict=True)),
    "…": "...",
    "≠": "/=",
    "≤": "=<",
    "≥": ">=",
    "ⁿ": "^n",
}


def _spell(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(_SPELLINGS.get(each) or ascii(each)[1:-1] for each in lacking), error.end


codecs.register_error(IN_ASCII, _spell)
