"""The reply to a click on a 50×50 cave, beside the same work through the Python API.

A click checks the percepts and explains the square, then gets every square's verdicts and odds.
The page sends the last two together; here they go in turn, so that a second core does not flatter.
Both sides take each click in turn, so that a change in the machine's load falls on both.
"""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import Any

from benchmarks.harness import Report
from tests.web.launch import serving
from thusly.worlds.wumpus import Cave
from thusly.worlds.wumpus.board import danger

SIDE = 50
TARGET = 1.5
PITS = {(x, y) for x in range(4, SIDE, 7) for y in range(2, 10, 3)}
# Five rows are explored first, and the clicks go along the sixth.
TOLD_ROWS, WARM_UPS, CLICKS = 5, 3, 15


def sensed(x: int, y: int) -> list[str]:
    return ["breeze"] if PITS & {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)} else []


def run(report: Report) -> None:
    explored = [(x, y) for y in range(1, TOLD_ROWS + 1) for x in range(1, SIDE + 1)]
    cave = Cave((SIDE, SIDE)).tell_all({at: sensed(*at) for at in explored if at not in PITS})

    def by_api(square: tuple[int, int]) -> Any:
        nonlocal cave
        cave = cave.tell(square, sensed(*square))
        reasons = [reason.text for reason in cave.why(square)]
        squares, odds = cave.all_squares(), cave.odds()
        gold = [len(cave.squares(verdict)) for verdict in ("golden", "promising")]
        risks = [round(odds.chances[at].risk, 9) for at in squares]
        return reasons, [danger(cave, at) for at in squares], gold[1], risks

    with serving() as workbench, workbench.client() as client:

        def by_page(square: tuple[int, int]) -> Any:
            request = {
                "width": SIDE,
                "height": SIDE,
                "percepts": [[*at, " ".join(each)] for at, each in cave.percepts.items()],
                "square": square,
                "agent": {"name": cave.agent.name, "text": cave.agent.text},
                "physics": {"name": cave.physics.name, "text": cave.physics.text},
            }
            why, verdicts, odds = (
                client.post(f"/api/wumpus/{job}", json=request).json()
                for job in ("square", "verdicts", "risks")
            )
            reasons = [reason["text"] for reason in why["reasons"]]
            risks = [round(risk, 9) for risk in odds["risk"]]
            return reasons, verdicts["danger"], sum(map(bool, verdicts["gold"])), risks

        processes = workbench.processes()

        def spent() -> tuple[float, float]:
            served = sum(sum(process.cpu_times()[:2]) for process in processes)
            return time.perf_counter(), served + time.process_time()

        def timed(click: Callable[..., Any], square: Any) -> tuple[Any, list[float]]:
            before, result = spent(), click(square)
            return result, [end - start for start, end in zip(before, spent(), strict=True)]

        times = []
        for x in range(1, WARM_UPS + CLICKS + 1):
            theirs, api_seconds = timed(by_api, (x, TOLD_ROWS + 1))
            ours, page_seconds = timed(by_page, (x, TOLD_ROWS + 1))
            report.agree("click", ours, theirs)
            times.append((page_seconds, api_seconds))

    for index, clock in enumerate(("elapsed", "CPU of all processes")):
        page, api = (
            statistics.median(pair[side][index] for pair in times[WARM_UPS:]) for side in (0, 1)
        )
        figure = f"{page:.3f} s; Python API {api:.3f} s; {page / api:.2f}× its time"
        name = f"click on a {SIDE}×{SIDE} cave, {clock}"
        report.check(name, f"{figure} (target {TARGET:g}× at most)", page <= TARGET * api)
