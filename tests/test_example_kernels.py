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


@pytest.fixture(params=["as written", "compiled"])
def computed(tmp_path, request):
    """Runs an example on these arguments, and gives the array `result`."""

    def compute(name, result, blocks=1, **arguments):
        kernel, checks = ["--exec", str(ROOT / f"docs/examples/{name}.py")], []
        if request.param == "compiled":
            placed = str(tmp_path / "placed.pto")
            assert run("pto-opt", *kernel, "-p", "pto-plan-memory,pto-insert-sync", "-o", placed) == (
                0,
                "",
                "",
            )
            kernel, checks = [placed], ["--pto-level", "level3", "--sync", "manual"]
        assert run("pto-opt", *kernel, "--verify", "--strict", *checks) == (0, "", "")
        arrays = {key: each for key, each in arguments.items() if isinstance(each, np.ndarray)}
        np.savez(tmp_path / "in.npz", **arrays)
        numbers = [f"{key}={each}" for key, each in arguments.items() if key not in arrays]
        options = ["--sanitize", "-q", "--blocks", str(blocks), "-o", str(tmp_path / "out.npz")]
        assert run("pto-run", *kernel, str(tmp_path / "in.npz"), *numbers, *options) == (0, "", "")
        return np.load(tmp_path / "out.npz")[result]

    return compute


@pytest.mark.parametrize(("m", "n", "k"), [(100, 72, 300), (3, 130, 70)])
def test_gemm(computed, m, n, k):
    a, b = normal(m, k), normal(k, n)
    c = computed("gemm", "c", 2, a=a, b=b, c=np.zeros((m, n), np.float32), m=m, n=n, k=k)
    np.testing.assert_allclose(c, a.astype(float) @ b.astype(float), atol=1e-4)


@pytest.mark.parametrize(("rows", "cols"), [(53, 300), (1, 5)])
def test_softmax(computed, rows, cols):
    x = normal(rows, cols, dtype=np.float32) * 5 - 200
    out = computed("softmax", "out", 3, x=x, out=np.zeros_like(x), rows=rows, cols=cols)
    np.testing.assert_allclose(out, softmax(x.astype(float)), rtol=1e-5)


def test_attention(computed):
    q, k, v = normal(32, 64), normal(320, 64), normal(320, 64)
    buffers = {"out": np.zeros((32, 64), np.float32), "ring": np.zeros(16384, np.float32)}
    out = computed("attention", "out", q=q, k=k, v=v, **buffers, keys=len(k))
    np.testing.assert_allclose(out, softmax(q.astype(float) @ k.astype(float).T / 8) @ v, atol=1e-3)
