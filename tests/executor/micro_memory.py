"""Kernels of micro-ops that work on memory, written without their types.

`%ub_64_f32` is a pointer to byte 64 of ub, and so on for the other memories. The arrays are given by name.
"""

import re

import numpy as np
from executor.snippets import function, module

import ptodialect as pto

_POINTER = re.compile(r"%(ub|l1|l0a|l0b|l0c|bt|fb)_(\d+)_(\w+)")
_CONSTANTS = {"c": "index", "i": "i32", "a": "i64", "f": "f32"}
_OWN_TYPES = {"hif8": "!pto.hif8", "fp4": "!pto.f4E2M1x2"}
_ELEMENTS = {"f": "f", "i": "i", "u": "ui"}
_PRELUDE = {"%no": "false", "%yes": "true", "%h3": "3.0 : f16", "%s5": "5 : i16"}


def _pointer_type(match):
    return f"!pto.ptr<{_OWN_TYPES.get(match[3], match[3])}, {match[1]}>"


def build(text, arch="a5", kind=None, **arrays):
    """A bare integer is an i64. A line that starts with `pto.` and has no colon gets its operands' types."""
    elements = {name: f"{_ELEMENTS[a.dtype.kind]}{a.itemsize * 8}" for name, a in arrays.items()}

    def type_of(name):
        if match := _POINTER.fullmatch(name):
            return _pointer_type(match)
        if name in _PRELUDE:
            return _PRELUDE[name].partition(" : ")[2] or "i1"
        return f"!pto.ptr<{elements[name[1:]]}>" if name[1:] in elements else _CONSTANTS[name[1]]

    def typed(line):
        head, brace, attributes = line.partition("{")
        if not line.startswith("pto.") or ":" in head or "<" in head or "%" not in _numbered(head):
            return line
        head = _numbered(head)
        types = [type_of(name) for name in re.findall(r"%[-\w]+", head)]
        return f"{head}{brace}{attributes} : {_type_list(head, types)}"

    body = "\n".join(typed(line.strip()) for line in text.splitlines())
    pointers = {
        m[0]: f"{m[0]} = pto.castptr %a{m[2]} : i64 -> {_pointer_type(m)}" for m in _POINTER.finditer(body)
    }
    prelude = [f"{name} = arith.constant {value}" for name, value in _PRELUDE.items()]
    parameters = " ".join(f"{name}:*{element}" for name, element in elements.items())
    return module(function(parameters, *prelude, *pointers.values(), body, kind=kind), arch=arch)


def _numbered(text):
    return re.sub(r"(?<=[ (])(-?\d+)\b", r"%a\1", text)


def _type_list(head, types):
    """Some forms repeat their keywords among the types."""
    if "_frac" in head:
        layout, mode = ", ".join(["i64"] * (len(types) - 10)), re.search(r"\w\w2nz", head)[0]
        groups = "dst_group i64, i64, i64, i64, ctrl i64, i1"
        return f"{types[0]}, {types[1]}, {mode}, shape i64, i64, src_layout({layout}), {groups}"
    for clause in re.finditer(r" (loop|pad)\(", head):
        position = head.count("%", 0, clause.start())
        types[position] = f"{clause[1]} {types[position]}"
    return ", ".join(types)


def run(text, arch="a5", sanitize=False, **arrays):
    pto.run(build(text, arch, **arrays), "k", list(arrays.values()), sanitize=sanitize)


def load(name, memory, array, element=None):
    """Copy an array's bytes to a place in ub or l1, such as `ub_64`."""
    element = element or f"{_ELEMENTS[array.dtype.kind]}{array.itemsize * 8}"
    cache = "0, " * memory.startswith("ub")
    return f"pto.mte_gm_{memory[:2]} %{name}, %{memory}_{element}, {cache}{array.nbytes} nburst(1, 0, 0)\n"


def store(memory, name, array):
    """Copy bytes of ub or l1 to an array."""
    element, text = f"{_ELEMENTS[array.dtype.kind]}{array.itemsize * 8}", ""
    if memory.startswith("l1"):
        text = (
            f"pto.mte_l1_ub %{memory}_{element}, %ub_65536_{element}, {array.nbytes // 32} nburst(1, 0, 0)\n"
        )
        memory = "ub_65536"
    return text + f"pto.mte_ub_gm %{memory}_{element}, %{name}, {array.nbytes} nburst(1, 0, 0)\n"


def nz(matrix):
    """A matrix's bytes as fractals: for each 32 bytes of a row, all the rows in turn."""
    rows = np.ascontiguousarray(matrix).view(np.uint8)
    return rows.reshape(len(rows), -1, 32).swapaxes(0, 1).ravel()
