"""Vector scopes for the tests of micro-ops, as functions from one image of the unified buffer to the next.

In their text `V<f32>` is a register, `P<f32>` a pointer, `%pf32` one to byte 0, `M32` a mask and `%all32` a
full one. `%h8` is an i16 constant, and the others are as in `snippets.py`.
"""

import re

import ml_dtypes
import numpy as np
from executor.snippets import Tile, flag, function, module

import ptodialect as pto
from ptodialect.executor.machine.batches import batching

DTYPES = {
    **{f"{sign}{bits}": np.dtype(f"int{bits}") for sign in ("i", "si") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32)},
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32)},
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f8E4M3FN": np.dtype(ml_dtypes.float8_e4m3fn),
    "!pto.hif8": np.dtype(np.uint8),
    "!pto.f4E2M1x2": np.dtype(np.uint8),
}


def expanded(text):
    text = re.sub(r"\bV<(.+?)>", lambda m: f"!pto.vreg<{256 // DTYPES[m[1]].itemsize}x{m[1]}>", text)
    text = re.sub(r"\bP<(.+?)>", r"!pto.ptr<\1, ub>", text)
    return re.sub(r"\bM(8|16|32)\b", r"!pto.mask<b\1>", text)


def scope(body, size, *, after=""):
    """The first `size` bytes come in, the body runs, and they go out again."""

    def declared(pattern, line):
        return "\n".join(line.format(name) for name in sorted(set(re.findall(pattern, body + after))))

    tile = Tile(1, size, "i8", addr=0)
    text = function(
        "image:*i8",
        tile,
        declared(r"%p((?:s?i|ui|b?f)\d+)\b", "%p{0} = pto.castptr %a0 : i64 -> P<{0}>"),
        declared(r"%h(-?\d+)\b", "%h{0} = arith.constant {0} : i16"),
        tile.load("%image"),
        flag("MTE2", "V"),
        "pto.vecscope {",
        declared(r"%all(\d+)\b", '%all{0} = pto.pset_b{0} "PAT_ALL" : M{0}'),
        body,
        "}",
        after,
        flag("V", "MTE3"),
        tile.store("%image"),
        "pto.barrier <PIPE_ALL>",
        kind="vector",
    )
    return module(expanded(text), arch="a5")


def run(kernel, image, **options):
    """The image afterwards, in its own type. `kernel` may be the body of a scope."""
    if isinstance(kernel, str):
        kernel = scope(kernel, image.nbytes)
    image = image.copy()
    pto.run(kernel, "k", [image.reshape(-1).view(np.int8)], **options)
    return image


def run_both_ways(body, image, **limits):
    """The image afterwards, which steps and batches must agree on; and the tally of the batched run."""
    kernel = scope(body, image.nbytes)
    with batching(most=0):
        stepped = run(kernel, image)
    with batching(**limits) as tally:
        batched = run(kernel, image)
    assert batched.tobytes() == stepped.tobytes()
    return batched, tally


class Lanes:
    """A register of the named type, or with `M8` and its kin a mask. The values repeat to fill it."""

    def __init__(self, type, values):
        self.type = type
        if type.startswith("M"):
            flags = np.zeros(256, bool)
            flags[:: int(type[1:]) // 8] = np.resize(values, 2048 // int(type[1:]))
            self.bytes = np.resize(np.packbits(flags, bitorder="little"), 256)
        else:
            dtype = DTYPES[type]
            with np.errstate(all="ignore"):
                self.bytes = np.resize(np.asarray(values).astype(dtype), 256 // dtype.itemsize).view(np.uint8)


def _type(name):
    return name if name.startswith("M") else f"V<{name}>"


def apply(name, operands, results, **properties):
    """One op's results, each as lanes of its type or as 256 flags.

    An operand is `Lanes`, or a constant such as "3 : i16". The op runs in a loop, on these operands and then
    on others, so this also shows that a batch gives what steps do.
    """
    trips, results = 4, results.split()
    image = np.zeros((len(operands) + len(results), trips, 256), np.uint8)
    lines, types = [], []
    for number, operand in enumerate(operands):
        at = f"%at{number} = arith.addi %trip, %c{number * image[0].size} : index"
        if isinstance(operand, str):
            lines.append(f"%x{number} = arith.constant {operand}")
            types.append(operand.split(": ")[1])
            continue
        image[number] = [np.roll(operand.bytes, 8 * trip * (number + 1)) for trip in range(trips)]
        types.append(_type(operand.type))
        if operand.type.startswith("M"):
            lines += [at, f'%x{number} = pto.plds %pi8[%at{number}], "NORM" : P<i8>, index -> {types[-1]}']
        else:
            load = f"%raw{number} = pto.vlds %pi8[%at{number}] : P<i8> -> V<i8>"
            lines += [at, load, f"%x{number} = pto.vbitcast %raw{number} : V<i8> -> {types[-1]}"]
    given = ", ".join(f'{key} = "{value}"' for key, value in properties.items())
    lines.append(
        f'%y:{len(results)} = "pto.{name}"({", ".join(f"%x{n}" for n in range(len(types)))}) <{{{given}}}> '
        f": ({', '.join(types)}) -> ({', '.join(map(_type, results))})"
    )
    for index, type in enumerate(results):
        lines.append(f"%to{index} = arith.addi %trip, %c{(len(operands) + index) * image[0].size} : index")
        if type.startswith("M"):
            lines.append(f'pto.psts %y#{index}, %pi8[%to{index}], "NORM" : {type}, P<i8>, index')
        else:
            lines.append(f"%z{index} = pto.vbitcast %y#{index} : V<{type}> -> V<i8>")
            lines.append(f"pto.vsts %z{index}, %pi8[%to{index}], %all8 : V<i8>, P<i8>, M8")
    body = "\n".join([f"scf.for %trip = %c0 to %c{image[0].size} step %c256 {{", *lines, "}"])
    image, tally = run_both_ways(body, image)
    assert tally.batched == trips
    return [
        np.unpackbits(row[:32], bitorder="little") if type.startswith("M") else row.view(DTYPES[type])
        for type, row in zip(results, image[len(operands) :, 0], strict=True)
    ]
