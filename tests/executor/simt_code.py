"""Kernels of one SIMT body, from the lines of that body."""

import re

import ml_dtypes
import numpy as np

import ptodialect as pto

TYPES = {
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "!pto.hif8x2": np.uint8,
    "!pto.f4E2M1x2": np.uint8,
}
UB = "!pto.ptr<i32, ub>"


def dtype(type):
    return TYPES[re.sub(r"vector<\dx(.*)>", r"\1", type)]


def constants(text):
    """`%c3` is an index, and `%i3` an i32."""
    found = sorted(set(re.findall(r"%([ci])(\d+)\b", text)))
    return "\n".join(f"%{k}{n} = arith.constant {n} : {'index' if k == 'c' else 'i32'}" for k, n in found)


def expanded(text):
    """`LOAD %p[%i]` and `STORE %v, %p[%i]` are of i32, in ub if the pointer is `%ub`."""

    def typed(match):
        pointer = UB if "%ub[" in match[2] else "!pto.ptr<i32>"
        return f"pto.{match[1].lower()} {match[2]} : {pointer}{' ->' if match[1] == 'LOAD' else ','} i32"

    return re.sub(r"(LOAD|STORE) (.*\])", typed, text)


def kernel(body, threads=32, *, outer="LAUNCH", more="", **pointers):
    """`@k` launches the body, which has `%tid`, the same as an index in `%me`, and `%ub`.

    With `threads=None`, scalar code runs it once for each `%me` below `%n`.
    """
    types = {name: f"!pto.ptr<{type}>" for name, type in (pointers or {"out": "i32"}).items()}
    parameters = ", ".join(f"%{name}: {type}" for name, type in types.items())
    if threads is None:
        parameters += ", %n: index"
        outer, body = f"scf.for %me = %c0 to %n step %c1 {{\n{body}\n}}", ""
    x, y, z = threads if isinstance(threads, tuple) else (threads or 0, 1, 1)
    names = "".join(f"%{name}, " for name in types)
    signature = f"({', '.join(types.values())}, {UB}) -> ()"
    launch = f"pto.simt_launch @body<<<%i{x}, %i{y}, %i{z}>>>({names}%ub) : {signature}"
    outer = outer.replace("LAUNCH", launch)
    text = f"""module attributes {{pto.target_arch = "a5", pto.kernel_kind = #pto.kernel_kind<vector>}} {{
      func.func @k({parameters}) attributes {{pto.entry}} {{
        {constants(outer)}
        %zero = arith.constant 0 : i64
        %ub = pto.castptr %zero : i64 -> {UB}
        {outer}
        pto.barrier <PIPE_ALL>
        return
      }}
      func.func @body({parameters}, %ub: {UB}) attributes {{pto.simt_entry}} {{
        {constants(body)}
        %tid = pto.get_tid_x : i32
        %me = arith.index_cast %tid : i32 to index
        {body}
        return
      }}
      {more}
    }}"""
    return pto.parse(expanded(text))


def output(body, threads=32, size=None, **parts):
    """What a body leaves in `%out`, which starts as -1. A sanitized run must agree, and find nothing."""
    module, found = kernel(body, threads, **parts), []
    plain, checked = np.full((2, size or np.prod(threads)), -1, np.int32)
    pto.run(module, "k", [plain])
    pto.run(module, "k", [checked], sanitize=True, warn=found.append)
    assert not found and plain.tolist() == checked.tolist()
    return plain.tolist()


def findings(body, threads=64, *, sanitize=True, **parts):
    """The warnings of a run, and its error."""
    found, out = [], np.arange(256, dtype=np.int32)
    try:
        pto.run(kernel(body, threads, **parts), "k", [out], sanitize=sanitize, warn=found.append)
    except pto.Error as error:
        found += error.diagnostics
    return found


def mapped(line, types, *columns, simt=True):
    """`%r = line` of `%a`, `%b` and `%c`, on each row of the columns. The last type is the result's."""
    *sources, target = types
    count, lines = len(columns[0]), []
    for name, type in zip("abc", sources, strict=False):
        lines.append(f"%{name} = pto.load %p{name}[%me] : !pto.ptr<{type}> -> {type}")
    lines += [
        line if "%r =" in line else f"%r = {line}",
        f"pto.store %r, %pr[%me] : !pto.ptr<{target}>, {target}",
    ]
    pointers = {f"p{name}": type for name, type in zip("abc", sources, strict=False)}
    module = kernel("\n".join(lines), count if simt else None, **pointers, pr=target)
    lanes = int(target[7]) if target.startswith("vector") else 2 if "hif8x2" in target else None
    result = np.zeros((count, lanes) if lanes else count, dtype(target))
    arrays = [np.array(column, dtype(type)) for column, type in zip(columns, sources, strict=True)]
    pto.run(module, "k", [*arrays, result, *[count] * (not simt)])
    return result
