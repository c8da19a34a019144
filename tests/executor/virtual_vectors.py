"""Vector scopes for the tests of `pto.vmi`, as in `vector_scope.py`.

In their text `vmi:load` is an op, `<64xf32>` a virtual vector and `<64xpred>` a mask.
"""

import re

import numpy as np
from executor import vector_scope
from executor.vector_scope import DTYPES

import ptodialect as pto

TRIPS, ROW = 4, 1024
_DTYPES = {**DTYPES, "pred": np.dtype(np.uint8), "!pto.bf16x2": np.dtype(np.uint32)}


def expanded(text):
    text = re.sub(r"(?<![\w.])<(\d+x(?:pred|b\d+)\b)", r"!pto.vmi.mask<\1", text)
    return re.sub(r"(?<![\w.])<(\d+x)", r"!pto.vmi.vreg<\1", text).replace("vmi:", "pto.vmi.")


def scope(body, size, **options):
    return vector_scope.scope(expanded(body), size, **options)


def run(body, image, **options):
    return vector_scope.run(expanded(body), image, **options)


def run_both_ways(body, image):
    return vector_scope.run_both_ways(expanded(body), image)


def _parts(type):
    lanes, element = type.split("x", 1)
    return int(lanes), _DTYPES[element]


def lanes(type, values):
    """The values, repeated to fill a vector of this type."""
    count, dtype = _parts(type)
    with np.errstate(all="ignore"):
        return np.resize(np.asarray(values).astype(dtype), count)


def _load(name, type, at):
    count, dtype = _parts(type)
    raw = f"<{count * dtype.itemsize}xi8>"
    yield f"{name}_raw = vmi:load %pi8[{at}] : P<i8> -> {raw}"
    if type.endswith("pred"):
        yield f"{name}_zero = vmi:broadcast %zero : i8 -> {raw}"
        yield f'{name} = vmi:cmpi "ne", {name}_raw, {name}_zero : {raw}, {raw} -> <{type}>'
    else:
        yield f"{name} = vmi:bitcast {name}_raw : {raw} -> <{type}>"


def _store(value, type, at):
    count, dtype = _parts(type)
    raw = f"<{count * dtype.itemsize}xi8>"
    if type.endswith("pred"):
        yield from (f"{at}_{bit} = vmi:broadcast %{bit} : i8 -> {raw}" for bit in ("one", "zero"))
        yield f"{at}_raw = vmi:select {value}, {at}_one, {at}_zero : <{type}>, {raw}, {raw} -> {raw}"
    else:
        yield f"{at}_raw = vmi:bitcast {value} : <{type}> -> {raw}"
    yield f"vmi:store {at}_raw, %pi8[{at}] : {raw}, P<i8>"


def apply(name, operands, results, properties=""):
    """One op's results. An operand is a type such as `8xf32` with its values, or a constant: "3 : i16".

    The op runs in a loop, on these operands and then on others, so a batch must give what steps do.
    """
    results = results.split()
    image = np.zeros((len(operands) + len(results), TRIPS, ROW), np.uint8)
    lines = [f"%at{n} = arith.addi %trip, %c{n * TRIPS * ROW} : index" for n in range(len(image))]
    types = []
    for number, operand in enumerate(operands):
        if isinstance(operand, str):
            lines.append(f"%x{number} = arith.constant {operand}")
            types.append(operand.split(": ")[1])
            continue
        values = lanes(*operand)
        rolled = [np.roll(values, trip * (number + 1)).view(np.uint8) for trip in range(TRIPS)]
        image[number, :, : values.nbytes] = rolled
        lines += _load(f"%x{number}", operand[0], f"%at{number}")
        types.append(f"<{operand[0]}>")
    lines.append(
        f'%y:{len(results)} = "vmi:{name}"({", ".join(f"%x{n}" for n in range(len(types)))}) '
        f"<{{{properties}}}> : ({', '.join(types)}) -> ({', '.join(f'<{type}>' for type in results)})"
    )
    for index, type in enumerate(results):
        lines += _store(f"%y#{index}", type, f"%at{len(operands) + index}")
    bits = "%zero = arith.constant 0 : i8\n%one = arith.constant 1 : i8"
    body = "\n".join([bits, f"scf.for %trip = %c0 to %c{TRIPS * ROW} step %c{ROW} {{", *lines, "}"])
    image, tally = run_both_ways(body, image)
    assert tally.batched == TRIPS
    shapes = map(_parts, results)
    return [
        row.view(dtype)[:count] for (count, dtype), row in zip(shapes, image[len(operands) :, 0], strict=True)
    ]


def problem(action):
    """The first diagnostic of what fails."""
    try:
        action()
    except pto.Error as error:
        return error.diagnostics[0]
    raise AssertionError("it ran")
