"""Races that depend on how many slots a ring has. The sanitizer is the second opinion."""

import pytest
from executor.snippets import Tile, flag, op
from executor.test_pipes import PAIR, arguments, free, pair, pop, times_b

import ptodialect as pto


def repeated(count, *body):
    bound = f"%times = arith.constant {count} : index"
    return [bound, "scf.for %i = %c0 to %times step %c1 {", *body, "}"]


def pushing(count):
    """A product that is pushed so often, and a load over one of its factors."""
    a = Tile(16, 16, space="mat")
    (*loads, left, right, product), acc = times_b(a)
    start = [a, a.load("%a"), *loads, flag("MTE2", "MTE1"), left, right, flag("MTE1", "M"), product]
    push = f"pto.tpush_to_aiv({acc.name} : {acc.type}) {{split = 1}}"
    return [*start, flag("M", "FIX"), *repeated(count, push)], a.load("%a")


def popping(count, *, ordered):
    half, result = Tile(8, 32), Tile(8, 32)
    work = [pop(half, 1), flag("MTE2", "V"), op("tabs", half, result), "pto.barrier <PIPE_V>"]
    return [result, *repeated(count, *work, *[flag("V", "MTE2")] * ordered, free(1))]


def races(program):
    """By the verifier, and by the sanitizer."""
    found = [each for each in pto.verify(program) if each.code in ("pipe-race", "not-checked")]
    seen = []
    try:
        pto.run(program, PAIR, arguments(), sanitize=True)
    except pto.Error as error:
        seen = error.diagnostics
    return [[(each.code, each.severity, each.op.name) for each in side] for side in (found, seen)]


@pytest.mark.parametrize("arch", ["a3", "a5"])
@pytest.mark.parametrize("slots", [1, 2, 8])
@pytest.mark.parametrize("more", [0, 1, 100])
def test_a_push_into_a_full_ring_holds_the_core_on_a3(arch, slots, more):
    cube, reload = pushing(slots + more)
    vector = popping(slots + more, ordered=True)
    program = pair([*cube, reload], vector, arch=arch, settings=f", slot_num = {slots}")
    expected = [] if more and arch == "a3" else [("pipe-race", "error", "pto.tload")]
    assert races(program) == [expected, expected]


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("slots", [1, 2, 8])
@pytest.mark.parametrize("more", [0, 1, 100])
def test_a_pop_that_copies_may_overwrite_a_tile_that_is_still_read(ordered, slots, more):
    cube, _ = pushing(slots + more)
    program = pair(cube, popping(slots + more, ordered=ordered), settings=f", slot_num = {slots}")
    expected = [("pipe-race", "error", "pto.tpop_from_aic")] if more and not ordered else []
    assert races(program) == [expected, expected]
