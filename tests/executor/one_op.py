"""Runs a single tile op on arrays."""

import numpy as np
from executor.snippets import Tile, kernel

import ptodialect as pto
from ptodialect.executor.elements import dtype_of
from ptodialect.ir.versions import Version, name_version

COLUMN = "blayout=col_major"
_NAMES = (
    "f16",
    "bf16",
    "f32",
    "f8E4M3FN",
    "f8E5M2",
    *(f"{s}{n}" for s in ("i", "ui") for n in (8, 16, 32, 64)),
)
_ELEMENTS = {dtype_of(name): name for name in _NAMES}


def of(element, values):
    return np.atleast_2d(np.array(values).astype(dtype_of(element)))


class T:
    """An operand: a vec tile that holds all of an array, valid or not, before the op and after it."""

    def __init__(self, array, *, valid=None, options=None, element=None):
        self.array = np.ascontiguousarray(array).copy()
        self.element = element or _ELEMENTS[array.dtype]
        self.valid, self.options = valid, options


def blank(element, rows, cols, fill=0, **options):
    return T(np.full((rows, cols), fill, dtype_of(element)), element=element, **options)


def run_op(text, *operands, arch="a5", ptoas=None):
    """In `text`, `{0}` is an operand and `{t0}` its type. A scalar is a (type, value) pair.

    Returns the operands' arrays afterwards.
    """
    parameters, before, after, args, fields, names = [], [], [], [], {}, []
    operands = [T(operand) if isinstance(operand, np.ndarray) else operand for operand in operands]
    # Lines must be whole 32-byte blocks. If any row is not, all grow, so that equal shapes stay equal.
    ragged = any(t.array[0].nbytes % 32 for t in operands if isinstance(t, T) and not t.options)
    start = 0
    for n, operand in enumerate(operands):
        if isinstance(operand, tuple):
            parameters.append(f"p{n}:{operand[0]}")
            name, type, value = f"%p{n}", *operand
        else:
            value, by_column = operand.array, operand.options == COLUMN
            shape = list(value.shape)
            if by_column or (ragged and not operand.options):
                shape[not by_column] += -shape[not by_column] % (32 if "f4" in operand.element else 64)
            where = {"element": operand.element, "addr": start}
            start += shape[0] * shape[1] * value.itemsize
            whole = Tile(*shape, valid=value.shape, options=COLUMN if by_column else None, **where)
            tile = Tile(*shape, valid=operand.valid or value.shape, options=operand.options, **where)
            parameters.append(f"p{n}:*{operand.element}")
            before += [whole, whole.load(f"%p{n}"), tile]
            after.append(whole.store(f"%p{n}"))
            name, type = tile.name, tile.type
        names.append(name)
        fields[f"t{n}"] = type
        args.append(value)
    module = kernel(" ".join(parameters), *before, text.format(*names, **fields), *after, arch=arch)
    if ptoas:
        name_version(module, Version.of(ptoas))
    pto.run(module, "k", args)
    return args


def apply(name, *operands, attributes="", inside=False, outs=1, **options):
    """An op in the usual syntax, whose last `outs` operands are its outputs. Returns those."""
    count = len(operands) - outs
    attributes = attributes and "{{" + attributes + "}}"

    def listed(places, extra=""):
        return f"{', '.join(f'{{{n}}}' for n in places)} {extra} : {', '.join(f'{{t{n}}}' for n in places)}"

    ins = listed(range(count), attributes * inside)
    text = f"pto.{name} ins({ins}) outs({listed(range(count, len(operands)))}) {attributes * (not inside)}"
    results = run_op(text, *operands, **options)[count:]
    return results[0] if outs == 1 else results


def same(got, want):
    np.testing.assert_array_equal(
        np.asarray(got, np.float64), np.broadcast_to(np.asarray(want, np.float64), got.shape)
    )
