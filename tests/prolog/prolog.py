"""Asking a Prolog program, with answers as text."""

import thusly


def start(text, **options):
    return thusly.parse(text, name="test.pl", warn=False, **options).start()


def answers(kb, goal, **options):
    """Each answer as the values of its variables, joined by spaces."""
    return [" ".join(map(thusly.show, each.values())) for each in kb.ask(goal, **options)]
