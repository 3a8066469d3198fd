"""Run the named benchmarks, or all. The exit status is 1 if a target is missed."""

import importlib
import sys

from benchmarks.harness import Report

NAMES = (
    "worlds",
    "forward",
    "joins",
    "prolog",
    "explain",
    "odds",
    "planning",
    "workbench",
    "batch",
    "decisions",
    "storage",
)


def main(arguments: list[str]) -> int:
    chosen = [argument.partition(":") for argument in arguments or NAMES]
    if any(name not in NAMES for name, _, _ in chosen):
        print(f"usage: python -m benchmarks [NAME[:WORKLOAD,…]…]\nnames: {' '.join(NAMES)}")
        return 2
    missed = []
    for name, _, only in chosen:
        print(name, flush=True)
        report = Report(only)
        importlib.import_module(f"benchmarks.{name}").run(report)
        missed += report.missed
        missed += [f"{name} has no workload `{each}`" for each in sorted(report.unknown)]
    print(f"Missed: {'; '.join(missed)}" if missed else "Every target is met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
