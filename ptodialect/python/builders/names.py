"""The Python names of the dialect's ops, types and attributes."""

from functools import cache
from keyword import iskeyword

from xdsl.ir import Operation

from ptodialect.ir.dialect import find_op, op_names
from ptodialect.ir.standard.lookup import find_standard_op


def python_name(name: str) -> str:
    """`pto.tmatmul.acc` is `tmatmul_acc`, and `pto.yield` is `yield_`. `constant` builds `arith`'s."""
    bare = name.removeprefix("pto.").replace(".", "_")
    return "pto_constant" if bare == "constant" else bare + "_" * iskeyword(bare)


@cache
def ops_by_python_name() -> dict[str, str]:
    return {python_name(name): name for name in op_names()}


def op_named(name: str) -> str | None:
    """The op that a builder of this name builds."""
    return ops_by_python_name().get(name)


def known_op(name: str) -> type[Operation] | None:
    """The class of a PTO op or a standard one."""
    return find_op(name) or find_standard_op(name)
