"""The reader takes a subset of Python, runs nothing, and stays within bounds."""

import codecs
import re
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ptodialect as pto
from ptodialect import ops
from ptodialect.python.reader.source import MAX_BYTES
from ptodialect.verifiers import catalog

HEAD = 'from ptodialect import ops\nwith ops.module() as module, ops.func("k", {"n": ops.index}) as k:\n'


def kernel(*lines):
    return HEAD + "".join(f"    {line}\n" for line in lines)


def refusal(source):
    with pytest.raises(pto.Error) as caught:
        pto.from_python(source, filename="k.py")
    (found,) = caught.value.diagnostics
    return found


@pytest.mark.parametrize(
    "expression",
    [
        "ROWS * 2 + 1",
        "2**10 // 3 % 7",
        "-ROWS >> 1",
        "~1 & 255 | 1 << 4",
        "SHAPE[-1]",
        "len([0] * 3 + [1])",
        "min(ROWS, 4) + max(SHAPE)",
        "4 if 1 < ROWS <= 16 and not False else 8",
        "int(ROWS / 3)",
        "0 or 5",
        "ops.tile_buf('vec', SHAPE, ops.f32).shape[0]",
        "{'a': 3}['a']",
        "len('a' + 'b')",
    ],
)
def test_constant_expressions(expression):
    source = "ROWS: int = 15\nROWS += 1\nSHAPE = (ROWS, 32)\n" + kernel(f"x = ops.constant({expression})")
    namespace = {}
    exec(source, namespace)
    expected = namespace["x"].ssa.op.value.value.data
    assert f"%x = arith.constant {expected} : index" in pto.to_mlir(pto.from_python(source))


def test_imports_docstrings_and_the_main_guard():
    module = pto.from_python(
        '"""A kernel."""\nfrom __future__ import annotations\nimport ptodialect.ops as o\n'
        "from ptodialect.ops import Pipe, barrier as fence\n"
        'with o.module() as module, o.func("k", []):\n    fence(Pipe.V)\n'
        'if __name__ == "__main__":\n    import numpy\n'
    )
    assert "pto.barrier <PIPE_V>" in pto.to_mlir(module)


def test_variables_name_values():
    lines = ["m = k.args[0]", "in_ = m + m", "again = in_", "_7 = again * m", "_ = m - m", "é = m & m"]
    text = pto.to_mlir(pto.from_python(kernel(*lines, 'pair = ops.operation("a.b", types=[ops.i1] * 2)')))
    assert re.findall(r"(%\S+) = ", text) == ["%in", "%7", "%0", "%1", "%pair:2"]
    assert "arith.muli %in, %n" in text


@pytest.mark.parametrize(
    ("line", "column", "words"),
    [
        ("import os", 5, "any import but"),
        ("from ptodialect import cli", 5, "any import but"),
        ("from ptodialect.ops import *", 5, "any import but"),
        ("for i in range(3): pass", 5, "a Python loop"),
        ("def f(): pass", 5, "a Python function"),
        ("if True: pass", 5, "ops.if_"),
        ("x = [i for i in (1,)]", 9, "a comprehension"),
        ("x = lambda: 1", 9, "this kind of expression"),
        ("x = f'{k}'", 9, "an f-string"),
        ("x = open('made', 'w')", 9, "Python's own 'open'"),
        ("x = __import__('os')", 9, "Python's own '__import__'"),
        ("x = ops.tadd.__globals__", 9, "the attribute '__globals__'"),
        ("x = k.args[0].ssa", 9, "the attribute 'ssa'"),
        ("x = k.op.parent", 9, "the attribute 'parent'"),
        ("x = ops.Pipe.V.upper", 9, "the attribute 'upper'"),
        ("x = ops.Value(1)", 9, "a call of the class Value"),
        ("x = ops.Pipe('A', 'b c')", 9, "Pipe on anything but"),
        ("x = '%9s' % 'a'", 9, "this operator"),
        ("x = [[1]] == [[1]]", 9, "this operator"),
        ("x = max([1], key=len)", 9, "max on anything but"),
        ("x = k.args[0:1]", 9, "any subscript but"),
        ("k.name = 1", 5, "an assignment to anything but a name"),
        ("ops.barrier(**{'pipe': 'V'})", 19, "`**`"),
    ],
)
def test_anything_else_is_refused_with_its_place_and_advice(line, column, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = refusal(kernel(line))
    assert (found.code, found.file, found.line, found.column) == ("python-subset", "k.py", 3, column)
    assert words in found.message
    assert "--exec" in found.notes[0].message
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("line", "column", "words"),
    [
        ("ops.TADD()", 5, "did you mean 'ops.tadd'?"),
        ("ops.my_tadd()", 5, "ops has no 'my_tadd'"),
        ("ops.__dict__", 5, "ops has no '__dict__'"),
        ("ops.arith.checked", 5, "ops.arith has no 'checked'"),
        ("ops.Pipe.MTE9", 5, "ops.Pipe has no 'MTE9'"),
        ("é = '矩'; ops.barrier(3)", 14, "pipe must be an ops.Pipe"),
        ("rows = 1; x = rowz", 19, "did you mean 'rows'?"),
        ("x = 1 // 0", 9, "by zero"),
        ("a, b = k.args", 5, "cannot unpack"),
        ("x = k.args[3]", 9, "has no item 3"),
        ("x = k.args[0] and 1", 9, "only known when the kernel runs"),
        ("with 3: pass", 10, "`with` needs an op with a region"),
        ("ops.f32()", 5, "cannot call f32"),
        ("ops.operation('a.b', ops.forward(ops.i1))", 5, "never resolved"),
    ],
)
def test_mistakes_are_reported_at_their_place(line, column, words):
    found = refusal(kernel(line))
    assert (found.code, found.line, found.column) == ("python-call", 3, column)
    assert words in found.message


def doubling(first, step, last="pass"):
    return kernel(f"a = {first}", *[f"a = {step}"] * 45, last)


@pytest.mark.parametrize(
    "source",
    [
        kernel("x = 9**9**9"),
        kernel("x = 1 << 10**12"),
        kernel("x = [0] * 10**10"),
        kernel("x = 'a' * 10**10"),
        doubling("3", "a * a"),
        doubling("'a'", "a + a"),
        doubling("[1]", "[*a, *a]"),
        doubling("[1]", "[a, a]", "ops.attr(a)"),
        doubling("ops.i1", "ops.tuple_type(a, a)"),
        doubling("ops.affine_dim(0)", "a + a"),
        doubling("k.args[0]", "ops.operation('a.b', types=[ops.tuple_type(a.type, a.type)])"),
        kernel("a = 1", *["a = [a]"] * 200),
        kernel("t = ops.tensor([1 << 22], ops.f32)", *["ops.dense(0, t)"] * 40),
        kernel("a = k", *["with a: a = ops.section_vector()"] * 200),
        kernel("x = " + "1 + " * 5000 + "1"),
        "#" * (MAX_BYTES + 1),
    ],
    ids=range(16),
)
def test_a_small_file_cannot_ask_for_much(source):
    assert refusal(source).code == "input-limit"


PLAIN = kernel("ops.barrier('V', attrs={'a': '矩阵'})  # 注释")


@pytest.mark.parametrize(
    "source",
    [
        "\ufeff" + PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("    ", "\t"),
        PLAIN.encode(),
        codecs.BOM_UTF8 + PLAIN.encode(),
        PLAIN.encode("utf-16"),
        PLAIN.encode() + '"文档"\nif __name__ == "__main__":\n    print("测试")\n'.encode("gbk"),
        "# coding: gbk\n" + PLAIN,
        ("#!/usr/bin/env python\n# -*- coding: gbk -*- 注释\n" + PLAIN).encode("gbk"),
        ("# coding: gbk\n" + PLAIN).encode("utf-8-sig"),
        "# 注释\n".encode("gbk") + PLAIN.encode(),
        PLAIN.encode() + "# 注释\n".encode("gbk"),
    ],
    ids=range(13),
)
def test_an_ordinary_file_gives_the_clean_files_module(source):
    assert pto.to_mlir(pto.from_python(source)) == pto.to_mlir(pto.from_python(PLAIN))


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        (kernel("x = ("), 3, "not valid Python"),
        (PLAIN.encode("gbk"), 3, "save the file as UTF-8"),
        (b"# coding: rot13\n", 1, "the encoding that it names"),
        (b"# coding: none\n", 1, "the encoding that it names"),
        (b"\x7fELF\0\0", 1, "binary file"),
        ("", 1, "binds no module"),
        ("module = 3", 1, "binds no module"),
    ],
)
def test_files_that_are_not_kernels(source, line, words):
    found = refusal(source)
    assert found.line == line
    assert words in found.message


def test_ops_point_at_their_lines(pto_opt, tmp_path):
    path = tmp_path / "k.py"
    path.write_text(kernel("t = ops.alloc_tile('vec', (8, 8), ops.f64)", "ops.tadd(t, t, t)"))
    status, _, err = pto_opt("--verify", path)
    assert status == 1
    assert f"{path}:4:5: error: pto.tadd" in err
    assert "ops.tadd(t, t, t)" in re.sub(r"\x1b\[[0-9;]*m", "", pto_opt("--verify", path, terminal=True).err)


def test_reading_adds_nothing_to_a_module_that_is_being_built():
    with ops.module() as outer:
        inner = pto.from_python(kernel("pass"))
    assert inner.parent is None
    assert outer.body.block.is_empty


@pytest.mark.parametrize("code", ["python-call", "python-subset"])
def test_the_examples_of_the_codes(code):
    wrong, right = re.findall(r"```python\n(.*?)```", catalog.page(code), re.S)
    assert refusal(wrong).code == code
    assert pto.verify(pto.from_python(right)) == []


def test_the_package_may_be_imported_for_the_main_guard_alone():
    source = f'import ptodialect as pto\n{HEAD}    pass\nif __name__ == "__main__":\n    pto.verify(module)\n'
    assert pto.from_python(source).ops.first.sym_name.data == "k"
    with pytest.raises(pto.Error, match=r"7:1: error: .* a use of 'pto' outside"):
        pto.from_python(f"{source}pto.verify(module)\n")


def test_an_overflow_is_put_plainly():
    with pytest.raises(pto.Error, match="1:5: error: this number is too large"):
        pto.from_python("x = 2.0**9999")


@pytest.mark.parametrize(
    ("make", "most"),
    [
        (lambda n: f"ops.partition_tensor_view([16] * {n}, ops.f32)", 256),
        (lambda n: f"ops.tensor([1] * {n}, ops.f32)", 256),
        (lambda n: f"ops.attr(10**{n}, type=ops.integer_type(4000))", 999),
        (lambda n: "[" * n + "]" * n, 50),
    ],
    ids=["view", "tensor", "integer", "depth"],
)
def test_what_is_read_is_within_the_limits_of_mlir_text(make, most):
    largest, too_large = (kernel(f"ops.barrier('V', attrs={{'a': {make(n)}}})") for n in (most, most + 1))
    text = pto.to_mlir(pto.from_python(largest))
    assert pto.to_mlir(pto.parse(text)) == text
    found = refusal(too_large)
    assert found.line == 3 and re.search("more than (256 dimensions|1000 digits|50 deep)", found.message)


def test_threads_read_at_once():
    class Yielding:
        """Garbage that hands over to another thread while a syntax tree is being made."""

        def __init__(self):
            self.cycle = self

        def __del__(self):
            time.sleep(0.001)

    def read(depth):
        Yielding()
        return pto.to_mlir(pto.from_python(PLAIN + f"x = {'[' * depth}{'1, ' * 500}{']' * depth}"))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(read, range(1, 25))) == {pto.to_mlir(pto.from_python(PLAIN))}


def test_running_printed_python_keeps_block_parameters():
    text = """func.func @k(%y: !pto.ptr<i32>, %__pypto_spmd_block_idx: i32) {
      %i = arith.index_cast %__pypto_spmd_block_idx : i32 to index
      pto.store_scalar %__pypto_spmd_block_idx, %y[%i] : !pto.ptr<i32>, i32
      return
    }"""
    exec(pto.to_python(pto.parse(text)), names := {})
    pto.run(names["module"], "k", [y := np.zeros(4, np.int32)], blocks=4)
    assert y.tolist() == [0, 1, 2, 3]
