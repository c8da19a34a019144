"""The executor's speed, as ratios from one run on one thread.

    python tests/benchmarks/executor.py FOLDER

FOLDER holds, at any depth, the Qwen3 decode kernels for A3 that pypto generates: rmsnorm.pto,
softmax.pto, qk_matmul.pto and kv_proj.pto. Each is first checked against its NumPy version here.
"""

# ruff: noqa: E402
import os

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import argparse
import json
import sys
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from ml_dtypes import bfloat16 as bf16
from processes import cost_of, in_turn, report

import ptodialect as pto
from ptodialect.executor.api import compile_kernel

f32 = np.float32


def rounded_to_bf16(values):
    """These kernels convert with `ROUND`, which takes ties away from zero where `astype` does not."""
    words = values.view(np.uint32) + 0x8000
    words >>= 16
    return words.astype(np.uint16).view(bf16)


def rmsnorm(x, out, gamma):
    x, out = x.reshape(16, 8192), out.reshape(16, 8192)
    total = np.zeros(16, f32)
    for k in range(0, 8192, 512):
        chunk = x[:, k : k + 512].copy().astype(f32)
        chunk *= chunk
        total = total + chunk.sum(axis=1)
    scale = 1 / np.sqrt(total * f32(1 / 8192) + f32(1e-6))
    for k in range(0, 8192, 512):
        chunk = x[:, k : k + 512].copy().astype(f32)
        chunk *= scale[:, None]
        chunk *= gamma[k : k + 512].copy()
        out[:, k : k + 512] = rounded_to_bf16(chunk)


def softmax(sums, maxima, exps, scores, steps, length, block, _):
    exps, scores = exps.reshape(2048, 256), scores.reshape(2048, 256)
    for step in range(steps):
        valid = min(length - 256 * step, 256)
        for group in (2 * block, 2 * block + 1):
            row, cell = 256 * group + 16 * step, 128 * group + 8 * step
            tile = np.full((8, 256), -np.inf, f32)
            tile[:, :valid] = scores[row : row + 8, :valid]
            tile *= f32(128**-0.5)
            top = tile.max(axis=1)
            tile -= top[:, None]
            rounded = rounded_to_bf16(np.exp(tile, out=tile))
            total = rounded.astype(f32).sum(axis=1)
            exps[row : row + 8] = rounded
            maxima[cell : cell + 8] = top
            sums[cell : cell + 8] = total


def product(left, right, k):
    """One step of the cube unit. Each operand is extracted and widened in one copy, in its own order."""
    return left[:, k : k + 64].astype(f32) @ right[k : k + 64].astype(f32)


def qk_matmul(q, scores, keys, batch, steps, block, _):
    q, scores, keys = q.reshape(-1, 128), scores.reshape(-1, 256), keys.reshape(-1, 128)
    groups = (2 * block, 2 * block + 1)
    queries = [q[128 * batch + 16 * group :][:16].copy() for group in groups]
    for step in range(steps):
        for group, query in zip(groups, queries, strict=True):
            key = keys[32768 * batch + 4096 * group + 256 * step :][:256].copy().T
            acc = product(query, key, 0)
            acc += product(query, key, 64)
            scores[256 * group + 16 * step :][:16] = acc


def kv_proj(x, wk, wv, k_out, v_out, block, _):
    x, columns = x.reshape(16, 8192), slice(256 * block, 256 * block + 256)
    weights, sums = [w.reshape(8192, 1024) for w in (wk, wv)], np.zeros((2, 16, 256), f32)
    for k in range(0, 8192, 128):
        left = x[:, k : k + 128].copy()
        for weight, acc in zip(weights, sums, strict=True):
            right = weight[k : k + 128, columns].copy()
            acc += product(left, right, 0)
            acc += product(left, right, 64)
    k_out.reshape(16, 1024)[:, columns], v_out.reshape(16, 1024)[:, columns] = sums


def random(size, dtype):
    return np.resize(np.random.default_rng(size).uniform(-1, 1, min(size, 100_003)).astype(dtype), size)


def kernels():
    """Each kernel's NumPy version, its arguments, and for a cube kernel m, k and n."""
    yield rmsnorm, [random(131072, bf16), np.zeros(131072, bf16), random(8192, f32)], None
    outputs = [np.zeros(1024, f32), np.zeros(1024, f32), np.zeros(524288, bf16)]
    yield softmax, [*outputs, random(524288, f32), 2, 300, 1, 8], None
    arrays = [random(262144, bf16), np.zeros(524288, f32), random(1 << 26, bf16)]
    yield qk_matmul, [*arrays, 1, 1, 1, 4], (16, 128, 512)
    arrays = [random(131072, bf16), random(1 << 23, bf16), random(1 << 23, bf16)]
    yield kv_proj, [*arrays, np.zeros(16384, f32), np.zeros(16384, f32), 1, 4], (16, 8192, 512)


def best(*calls, seconds=1.5):
    """The least CPU time of each call. They take turns, so that a busy machine slows all alike."""
    times = [[] for _ in calls]
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times[0]) < 5:
        for call, taken in zip(calls, times, strict=True):
            call()
            start = time.thread_time()
            call()
            taken.append(time.thread_time() - start)
    return [min(taken) for taken in times]


def compiled(path):
    """The kernel, plain and sanitized."""
    module = pto.parse(path.read_text(), filename=str(path))
    return compile_kernel(module), compile_kernel(module, sanitize=True)


def kernel_times(paths):
    found = {}
    for by_hand, args, _ in kernels():
        name = by_hand.__name__
        runs = (partial(kernel, args) for kernel in compiled(paths[name]))
        found[name], found[f"{name} sanitized"] = best(*runs, seconds=0.5)
    return found


def calls(path, by_hand, args, size):
    plain, sanitized = compiled(path)
    outputs = [n for n, parameter in enumerate(plain.parameters) if parameter.written]
    expected = [arg.copy() if n in outputs else arg for n, arg in enumerate(args)]
    by_hand(*expected)
    plain(args)
    for n in outputs:
        np.testing.assert_allclose(args[n].astype(f32), expected[n].astype(f32), rtol=1e-2, atol=1e-3)
    ours, theirs, checked = best(lambda: plain(args), lambda: by_hand(*args), lambda: sanitized(args))
    report(f"{path.stem} against NumPy by hand", ours, theirs, 1.5)
    report(f"{path.stem} sanitized against plain", checked, ours, 10)
    if size:
        m, k, n = size
        a, b = random(m * k, bf16).reshape(m, k), random(k * n, bf16).reshape(k, n)
        pair = best(lambda: plain(args), lambda: a.astype(f32) @ b.astype(f32))
        report(f"{path.stem} against one float32 product", *pair, 4)


def start_up(path):
    commands = (["pto-run", path], [sys.executable, "-c", "import xdsl.parser, numpy"])
    runs = in_turn([partial(cost_of, command) for command in commands], 7)
    least = (min(run.cpu for run in side) for side in runs)
    report("pto-run on rmsnorm against importing xDSL and NumPy", *least, 1.6)


# Each block doubles its own rows. The barrier keeps every block resident until the end.
SPMD = """
!tile = !pto.tile_buf<vec, 32x256xf32>
!view = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<32x256xf32>
func.func @twice(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c256 = arith.constant 256 : index
  %from = pto.make_tensor_view %x, shape = [%rows, %c256], strides = [%c256, %c1] : !view
  %to = pto.make_tensor_view %y, shape = [%rows, %c256], strides = [%c256, %c1] : !view
  %tile = pto.alloc_tile : !tile
  pto.parallel_for %row = %c0 to %rows step %c32 {
    %src = pto.partition_view %from, offsets = [%row, %c0], sizes = [%c32, %c256] : !view -> !part
    %dst = pto.partition_view %to, offsets = [%row, %c0], sizes = [%c32, %c256] : !view -> !part
    pto.tload ins(%src : !part) outs(%tile : !tile)
    pto.tadd ins(%tile, %tile : !tile, !tile) outs(%tile : !tile)
    pto.tstore ins(%tile : !tile) outs(%dst : !part)
  }
  pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<aiv_only>
  return
}"""


def with_flags():
    """The kernels above have no flags and one block, so the sanitizer has no races to look for in them."""
    text = SPMD
    for op, src, dst in (("tadd", "MTE2", "V"), ("tstore", "V", "MTE3"), ("tload", "MTE3", "MTE2")):
        flag = f"[<PIPE_{src}>, <PIPE_{dst}>, <EVENT_ID0>]"
        text = text.replace(f"pto.{op} ", f"pto.set_flag{flag} pto.wait_flag{flag} pto.{op} ")
    plain, sanitized = (compile_kernel(pto.parse(text), sanitize=choice) for choice in (False, True))
    args = [np.ones(1024 * 256, f32), np.zeros(1024 * 256, f32), 1024]
    report(
        "4 blocks with flags, sanitized against plain",
        *best(lambda: sanitized(args, 4), lambda: plain(args, 4)),
        10,
    )


def twice(x, y, rows):
    for start in range(0, rows * 256, 32 * 256):
        tile = x[start : start + 32 * 256].copy()
        tile += tile
        y[start : start + 32 * 256] = tile


def scaling():
    module = pto.parse(SPMD)
    launches, by_hand, peaks = [], [], []
    for blocks in (48, 4):
        kernel, rows = compile_kernel(module), 64 * blocks
        args = [np.ones(rows * 256, f32), np.zeros(rows * 256, f32), rows]
        tracemalloc.start()
        kernel(args, blocks)
        peaks.append(tracemalloc.get_traced_memory()[1] / blocks)
        tracemalloc.stop()
        assert (args[1] == 2).all()
        launches.append(lambda kernel=kernel, args=args, blocks=blocks: kernel(args, blocks))
        by_hand.append(lambda args=args: twice(*args))
    many, few, many_by_hand, few_by_hand = best(*launches, *by_hand)
    report("time per block, 48 blocks against 4", many / 48, few / 4, 1.2)
    # Four blocks' arrays may stay in the processor's cache where 48's do not. Two controls show how much.
    report("the same for NumPy by hand", many_by_hand / 48, few_by_hand / 4, "none")
    x, y = np.ones((12, 256 * 256), f32), np.zeros((12, 256 * 256), f32)
    many, few = best(
        lambda: kernel([x, y, 12 * 256], 48),
        lambda: [kernel([*pair, 256], 4) for pair in zip(x, y, strict=True)],
    )
    report("48 blocks against 12 launches of 4 on as much data", many / 48, few / 48, 1.2)
    report("memory per resident block, 48 against 4", *peaks, 1.2, "MB", 1e-6)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", action="store_true", help="only print the four kernels' seconds, as JSON")
    options = parser.parse_args()
    folder = options.folder
    paths = {path.stem: path for path in folder.rglob("*.pto")}
    if missing := {"rmsnorm", "softmax", "qk_matmul", "kv_proj"} - paths.keys():
        parser.error(f"{folder} has no {min(missing)}.pto")
    if options.times:
        print(json.dumps(kernel_times(paths)))
        return
    for by_hand, args, size in kernels():
        calls(paths[by_hand.__name__], by_hand, args, size)
    with_flags()
    scaling()
    start_up(paths["rmsnorm"])


if __name__ == "__main__":
    main()
