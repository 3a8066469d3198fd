import re

_SECONDS = re.compile(r"in \d+\.\d+ s\b")


def assert_matches(printed, expected, command):
    """Times and trailing space are ignored, and an expected line `...` stands for any lines."""
    printed, expected = (_SECONDS.sub("in some s", text) for text in (printed, expected))
    lines = [line.rstrip() for line in expected.strip("\n").splitlines()]
    pattern = "".join(
        "(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + "\n" for line in lines
    )
    actual = "".join(line.rstrip() + "\n" for line in printed.strip("\n").splitlines())
    assert re.fullmatch(pattern, actual), f"{command}\nprinted:\n{actual}\nexpected:\n{expected}"
