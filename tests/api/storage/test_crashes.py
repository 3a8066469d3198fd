"""A writer that is killed at any moment. `THUSLY_KILLS` sets how many times."""

import os
import random
import subprocess
import sys
import time
from collections import Counter

import thusly

RULES = """
:- dynamic order/1, left/1, right/1.
rule pay: if order(N) then pay(N) ; not order(N) and paid(N) and receipt(N).
"""
WRITER = """
import itertools, os, sys
import thusly, thusly.api.storage.journal
thusly.api.storage.journal._LEAST_BETWEEN_CHECKPOINTS = 2_000
say = lambda *words: os.write(1, (" ".join(map(str, words)) + "\\n").encode())
program = thusly.parse(sys.argv[1])
say("started", 0)
kb = program.open(sys.argv[2])
kb.on("pay", lambda n: say("handled", n))
for n in itertools.count(int(sys.argv[3]), 3):
    kb.add_all("order", [(n,), (n + 1,), (n + 2,)])
    say("ordered", n)
    with kb.transaction():
        kb.add("left", n)
        kb.add("right", n)
    say("paired", n)
    kb.run()
    say("ran", n)
"""


def test_a_killed_writer_loses_no_call_and_repeats_at_most_one_handler(tmp_path):
    program, draw = thusly.parse(RULES), random.Random(1)
    for kill in range(int(os.environ.get("THUSLY_KILLS", "4"))):
        path = tmp_path / f"{kill // 10}.db"
        if kill % 10 == 0:
            handled = Counter()
        command = [sys.executable, "-c", WRITER, RULES, path, str(kill * 3_000_000)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
            lines = [writer.stdout.readline() for _ in range(draw.choice([1, 2, 20, 150]))]
            time.sleep(draw.random() / 50)
            assert writer.poll() is None
            writer.kill()
            lines += writer.stdout.readlines()
        said = [(word, int(n)) for word, n in map(str.split, lines)]
        with program.open(path) as kb:
            names = "order", "paid", "receipt", "left", "right"
            order, paid, receipt, left, right = ({n for (n,) in kb.facts(each)} for each in names)
            assert left == right and paid == receipt and order.isdisjoint(paid)
            assert all({n - n % 3 + at for at in range(3)} <= order | paid for n in order | paid)
            holders = {"ordered": order | paid, "paired": left, "ran": paid}
            assert all(n in holders[word] for word, n in said if word in holders)
            handled.update(n for word, n in said if word == "handled")
            assert paid <= handled.keys() and len(handled.keys() - paid) <= 1
            assert all(handled[n] == 1 for n in paid)
            # That one is to be repeated, by the next writer.
            handled = Counter({n: handled[n] for n in paid})
