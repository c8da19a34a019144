"""Rules that search a function or a module share their searches."""

from pathlib import Path

import pytest
from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

import ptodialect as pto
from ptodialect.ir.ops.reserved import ReserveBufferOp
from ptodialect.ir.rules.query_cache import cached_query, function_named, ops_in, unchanging

PAIR = (Path(__file__).parents[1] / "filecheck/ops/fixpipe.mlir").read_text().split("// -----")[0]
ALIASES, FUNCTIONS = PAIR[: PAIR.index("func.func")], PAIR[PAIR.index("func.func") :]


def pairs(count):
    renamed = (FUNCTIONS.replace("@cube", f"@c{i}").replace("@vector", f"@v{i}") for i in range(count))
    return pto.parse(ALIASES + "".join(renamed))


def reservations(count):
    line = '%b{0} = pto.reserve_buffer {{name = "b{0}", size = 32, location = <vec>, auto = true}} -> i32\n'
    return pto.parse("func.func @f() {\n" + "".join(map(line.format, range(count))) + "return\n}")


@pytest.mark.parametrize("build", [pairs, reservations])
def test_twice_the_ops_take_twice_the_visits(build, monkeypatch):
    visited, walk = [], Operation.walk
    monkeypatch.setattr(Operation, "walk", lambda op, **how: visited.append(op) or walk(op, **how))

    def visits(module):
        visited.clear()
        assert pto.verify(module, checks="ops") == []
        return len(visited)

    assert 0 < visits(build(40)) <= 2 * visits(build(20))


def test_a_change_is_seen_once_the_promise_has_ended():
    module = reservations(2)
    with unchanging():
        (second,) = ops_in(module, ReserveBufferOp, buffer_name="b1")
    second.detach()
    assert not ops_in(module, ReserveBufferOp, buffer_name="b1")
    assert len(ops_in(function_named(module, "f"), ReserveBufferOp)) == 1


def test_a_search_that_meets_a_malformed_op_is_not_repeated():
    calls = []

    @cached_query
    def search():
        calls.append(None)
        raise VerifyException("malformed")

    with unchanging():
        for _ in range(2):
            with pytest.raises(VerifyException, match="malformed"):
                search()
    assert len(calls) == 1
