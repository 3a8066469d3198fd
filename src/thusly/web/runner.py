"""Running one job, from the request's bytes to the reply's.

Both a worker process and a Web Worker run this, so it needs no threads, sockets or libraries.
"""

from __future__ import annotations

import json
from collections.abc import Callable

from thusly.core.errors import Error
from thusly.web.allowance import Allowance
from thusly.web.jobs import JOBS
from thusly.web.jobs.request import BadRequest, ProgramCache, Request
from thusly.web.jobs.terminal import Transcript
from thusly.web.replies import HttpReply, Progress, failure, refusal


class Runner:
    """Does one job after another, and gives every failure as a reply."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self.cache = ProgramCache(allowance.functions)

    def answer(self, name: str, body: bytes, progress: Progress) -> HttpReply:
        """`progress` hears answers and output as they come, so that Stop does not lose them."""
        if name not in JOBS:
            return refusal(Error(f"there is no job `{name:.40}`"), 404)
        transcript = Transcript(progress)
        try:
            request = Request.read(body, self.cache, self._allowance.seconds, progress)
            with transcript.attached(request.text("input", "")):
                document = {"status": "complete", **JOBS[name](request)}
        except BadRequest as error:
            return refusal(error, 400)
        except Error as error:
            document = failure(error)
        except MemoryError:
            document = failure(self._allowance.out_of_memory())
        except ModuleNotFoundError as error:
            message = f"this needs the Python module `{error.name}`, which is absent here"
            document = failure(Error(message, hint="Install Thusly, and use its commands."))
        except Exception as error:
            fault = Error(f"a fault in Thusly itself: {type(error).__name__}: {error!s:.200}")
            return refusal(fault, 500)
        return HttpReply.of({**document, "output": transcript.text()})


def for_javascript(
    seconds: float, megabytes: int, progress: Callable[[str], object]
) -> Callable[[str, str], str]:
    """The function that `static/js/engine/python.js` calls with a job. All JSON goes as text."""
    runner = Runner(Allowance(seconds, megabytes))

    def answer(name: str, body: str) -> str:
        reply = runner.answer(name, body.encode(), lambda found: progress(json.dumps(found)))
        return reply.body.decode()

    return answer
