"""Thusly beside its peers, measured in the same run: `python -m benchmarks [NAME[:WORKLOAD]…]`."""
