"""Ctrl-C at a chosen line of the engine, so that a test can try every moment in turn."""

import gc
import sys


def interrupted_at(moment, work):
    """Run `work()`, and say whether it lasted until the engine's line number `moment`, from 0."""
    left = moment

    def trace(frame, event, _):
        nonlocal left
        if "thusly" not in frame.f_code.co_filename:
            return None
        if event == "line":
            left -= 1
            if left == -1:
                raise KeyboardInterrupt
        return trace

    previous, collecting = sys.gettrace(), gc.isenabled()
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(previous)
        if collecting:
            gc.enable()  # The moment may have been the very line that does this.
    return False
