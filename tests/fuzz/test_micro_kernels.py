"""The kernels of micro-ops reach what their properties are about."""

import inspect
from collections import defaultdict
from itertools import cycle, islice
from random import Random

import pytest

from ptodialect.executor.machine.batches import batching
from ptodialect.fuzz import micro_programs
from ptodialect.fuzz.properties.micro import micro_kernels_agree
from ptodialect.fuzz.runnable.evaluator.micro import COLLECTIVES, MICRO_MEANINGS
from ptodialect.fuzz.runnable.micro.kernels import FAMILIES, generate


def kernels(family, count):
    return (generate(Random(seed).choice, family) for seed in range(count))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_agrees_with_the_evaluator(family):
    for program in kernels(family, 3):
        micro_kernels_agree.check(program.case())


def test_every_op_that_the_evaluator_knows_is_generated():
    unused, decks, random = {*MICRO_MEANINGS, *COLLECTIVES}, defaultdict(list), Random(0)

    def pick(choices):
        """Names and builders are drawn without replacement, which reaches them all sooner."""
        if not (isinstance(choices[0], str) or inspect.isroutine(choices[0])):
            return random.choice(choices)
        deck = decks[tuple(choices)]
        deck += [] if deck else random.sample(choices, len(choices))
        return deck.pop()

    for family in islice(cycle(FAMILIES), 150 * len(FAMILIES)):
        if unused:
            unused -= {op.name for op in generate(pick, family).module.walk()}
    assert not unused


@pytest.mark.parametrize("family", ["registers", "vmi"])
def test_some_loops_are_batched_and_others_must_step(family):
    with batching(fewest=2) as tally:
        for program in kernels(family, 12):
            program.run()
    assert tally.batched and tally.stepped


def test_most_results_are_pinned_down():
    """An open result agrees with anything."""
    stored = [
        each.memory for family in FAMILIES for p in kernels(family, 3) for each in p.evaluate().arguments
    ]
    open_bytes = sum(slack == float("inf") for memory in stored for _, _, slack in memory.loose.values())
    assert open_bytes < sum(len(memory.data) for memory in stored) / 20


def test_an_unknown_family_is_refused():
    with pytest.raises(ValueError, match="a family is one of registers, vmi"):
        micro_programs("vector")
