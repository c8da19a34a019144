"""The three kernels in Python are clean, and give NumPy's results under the sanitizer."""

import numpy as np
import pytest

from commands import ROOT, run

RANDOM = np.random.default_rng(0)


def normal(*shape, dtype=np.float16):
    return RANDOM.standard_normal(shape).astype(dtype)


def softmax(x):
    weights = np.exp(x - x.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


@pytest.fixture
def computed(tmp_path):
    """Runs an example on these arguments, and gives the array `result`."""

    def compute(name, result, blocks=1, *, with_passes, **arguments):
        kernel = ["--exec", str(ROOT / f"docs/examples/{name}.py")]
        if with_passes:
            placed = str(tmp_path / "placed.pto")
            passes = ["-p", "pto-plan-memory,pto-insert-sync"]
            assert run("pto-opt", *kernel, *passes, "--strict", "-o", placed) == (0, "", "")
            kernel = [placed]
        else:
            assert run("pto-opt", *kernel, "--verify", "--strict") == (0, "", "")
        arrays = {key: each for key, each in arguments.items() if isinstance(each, np.ndarray)}
        np.savez(tmp_path / "in.npz", **arrays)
        numbers = [f"{key}={each}" for key, each in arguments.items() if key not in arrays]
        options = ["--sanitize", "-q", "--blocks", str(blocks), "-o", str(tmp_path / "out.npz")]
        assert run("pto-run", *kernel, str(tmp_path / "in.npz"), *numbers, *options) == (0, "", "")
        return np.load(tmp_path / "out.npz")[result]

    return compute


@pytest.mark.parametrize(("m", "n", "k", "with_passes"), [(100, 72, 300, True), (3, 130, 70, False)])
def test_gemm(computed, m, n, k, with_passes):
    a, b = normal(m, k), normal(k, n)
    c = computed(
        "gemm", "c", 2, with_passes=with_passes, a=a, b=b, c=np.zeros((m, n), np.float32), m=m, n=n, k=k
    )
    np.testing.assert_allclose(c, a.astype(float) @ b.astype(float), atol=1e-4)


@pytest.mark.parametrize(("rows", "cols", "with_passes"), [(53, 300, True), (1, 5, False)])
def test_softmax(computed, rows, cols, with_passes):
    x = normal(rows, cols, dtype=np.float32) * 5 - 200
    out = computed(
        "softmax", "out", 3, with_passes=with_passes, x=x, out=np.zeros_like(x), rows=rows, cols=cols
    )
    np.testing.assert_allclose(out, softmax(x.astype(float)), rtol=1e-5)


@pytest.mark.parametrize("with_passes", [True, False])
def test_attention(computed, with_passes):
    q, k, v = normal(32, 64), normal(320, 64), normal(320, 64)
    buffers = {"out": np.zeros((32, 64), np.float32), "ring": np.zeros(16384, np.float32)}
    out = computed("attention", "out", with_passes=with_passes, q=q, k=k, v=v, **buffers, keys=len(k))
    np.testing.assert_allclose(out, softmax(q.astype(float) @ k.astype(float).T / 8) @ v, atol=1e-3)
