import pytest

import ptodialect as pto
from ptodialect import ops


class Kernel:
    """An open function with a parameter of each common type."""

    def __init__(self, module, function):
        self.module = module
        self.p, self.n, self.i, self.b, self.x, self.c, self.u = function.args

    def lines(self):
        return [line.strip() for line in pto.to_mlir(self.module).splitlines()[2:-2]]


@pytest.fixture
def k():
    params = {
        "p": ops.ptr(ops.f16),
        "n": ops.index,
        "i": ops.i32,
        "b": ops.i8,
        "x": ops.f32,
        "c": ops.i1,
        "u": ops.ui32,
    }
    with ops.module(arch="a3") as module, ops.func("k", params) as function:
        yield Kernel(module, function)
