"""Raise and withdraw alerts on failed logins, and go on after a restart.

    python examples/monitor/monitor.py STATE.db < events

Each line of input is a time and, if a login failed then, the account: `2026-01-05T09:00 ann`.
"""

import sys
from datetime import datetime
from pathlib import Path

import thusly


def announce(raised: list[tuple[str]], withdrawn: list[tuple[str]]) -> None:
    for (account,) in raised:
        print(f"alert raised for {account}")
    for (account,) in withdrawn:
        print(f"alert withdrawn for {account}")


def main(state: str) -> None:
    with thusly.load(Path(__file__).with_name("monitor.rules")).open(state) as kb:
        kb.watch("alert", announce)
        kb.on("page", lambda account: print(f"paging about {account}"))
        for time, *accounts in filter(None, map(str.split, sys.stdin)):
            now = datetime.fromisoformat(time)
            with kb.transaction():
                # The new time goes in first. Without any, each alert would lapse and page anew.
                earlier = kb.facts("clock")
                if kb.add("clock", now):
                    for (before,) in earlier:
                        kb.remove("clock", before)
                kb.add_all("failure", [(account, now) for account in accounts])
            kb.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
