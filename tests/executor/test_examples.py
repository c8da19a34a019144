"""The multi-core examples of the manual give NumPy's results in any order of execution."""

import numpy as np
import pytest
from executor.snippets import failure, ramp, zeros

import ptodialect as pto
from commands import ROOT

SEEDS = range(6)


def example(name):
    return (ROOT / "docs" / "examples" / f"{name}.mlir").read_text()


def counters(words):
    return zeros(words, dtype=np.int32)


def barrier_mix():
    a, b, out = ramp(32, 32), ramp(32, 32).T.copy(), zeros(32, 32)
    return [a, b, out, zeros(1024), zeros(1024), counters(48)], out, (a + 1) @ b + 1


def barrier_aic():
    a, b, out = ramp(32, 32), ramp(32, 32).T.copy(), zeros(32, 32)
    return [a, b, out, counters(16)], out, a @ b


def barrier_aiv():
    a, out = ramp(4, 64), zeros(4, 64)
    return [a, out, zeros(256), counters(32)], out, np.roll(2 * a, -1, axis=0)


def is_right(module, entry, case, **options):
    args, out, expected = case()
    pto.run(module, entry, args, **options)
    return (out == expected).all()


@pytest.mark.parametrize("case", [barrier_mix, barrier_aic, barrier_aiv])
def test_with_their_barriers(case):
    module = pto.parse(example(case.__name__))
    assert all(is_right(module, "main", case, seed=seed, sanitize=seed % 2 == 0) for seed in SEEDS)


@pytest.mark.parametrize(
    ("case", "which"), [(barrier_mix, 0), (barrier_mix, 1), (barrier_aic, 0), (barrier_aiv, 0)]
)
def test_without_a_barrier(case, which):
    module = pto.parse(example(case.__name__))
    [op for op in module.walk() if op.name == "pto.syncall"][which].detach()
    assert not all(is_right(module, "main", case, seed=seed) for seed in SEEDS)
    for seed in SEEDS:
        assert failure(module, "main", case()[0], sanitize=True, seed=seed)[0].code == "core-race"


@pytest.mark.parametrize("blocks", [4, 16, 24, 48])
def test_spmd_add(blocks):
    def case():
        a, b, out = ramp(48, 64), ramp(3072).reshape(48, 64), zeros(48, 64)
        return [a, b, out], out, a + b

    module = pto.parse(example("spmd_add"))
    assert all(is_right(module, f"add_on_{blocks}", case, seed=seed, sanitize=True) for seed in SEEDS[:3])


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_parallel_for(seed):
    chunked, cyclic = counters(160), counters(160)
    pto.run(pto.parse(example("parallel_for")), "main", [chunked, cyclic], sanitize=True, seed=seed)
    assert (chunked == np.repeat(np.arange(10) // 3, 16)).all()
    assert (cyclic == np.repeat(np.arange(10) % 4, 16)).all()


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_async_put(seed):
    data, inboxes, signals = ramp(2, 256), zeros(2, 256), zeros(2, 1, dtype=np.int32)
    args = [[data[rank], inboxes[1 - rank], signals[1 - rank], zeros(64, dtype=np.int8)] for rank in (0, 1)]
    pto.run_ranks(pto.parse(example("async_put")), "async_put", args, sanitize=True, seed=seed)
    assert (inboxes == data[::-1]).all() and (signals == 1).all()


def test_collective_reduce():
    ranks, out = ramp(3, 256), zeros(256)
    pto.run(pto.parse(example("collective_reduce")), "collective_reduce", [*ranks, out], sanitize=True)
    assert (out == ranks.sum(axis=0)).all()
