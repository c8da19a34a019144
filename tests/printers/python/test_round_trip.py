"""Printed Python gives the module back, whether it is read or run."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from xdsl.context import Context
from xdsl.dialects.test import Test

import ptodialect as pto
from commands import ROOT
from ptodialect import ops
from ptodialect._xdsl import set_exact_name
from ptodialect.ir.dialect import op_names
from ptodialect.parser.limits import MAX_REGION_DEPTH
from ptodialect.python.builders.names import op_named

PARTS = Path(__file__).with_name("everything.mlir").read_text(encoding="utf-8").split("// -----")
FAMILIES = sorted((ROOT / "tests" / "filecheck").glob("*/**/*.mlir"))
EXAMPLES = sorted((ROOT / "docs" / "examples").glob("*.mlir"))


def nameless(module):
    for op in module.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        for named in (*op.results, *blocks, *(arg for block in blocks for arg in block.args)):
            set_exact_name(named, None)
    return pto.to_mlir(module, generic=True)


def round_trip(module):
    """The source, once it has been shown to build the module both ways. The module loses its names."""
    source = pto.to_python(module)
    assert pto.to_python(module) == source
    read = pto.from_python(source)
    assert pto.to_python(read) == source
    for generic in (False, True):
        assert pto.to_mlir(read, generic=generic) == pto.to_mlir(module, generic=generic)
    namespace = {}
    exec(compile(source, "printed.py", "exec"), namespace)
    assert nameless(namespace["module"]) == nameless(module)
    return source


@pytest.mark.parametrize("part", range(len(PARTS)))
def test_whatever_the_parser_reads(part):
    module = pto.parse(PARTS[part])
    assert not re.search(r"[!#]pto[.<]|\"pto\.(tadd|barrier|yield)\"", round_trip(module))
    round_trip(module)


def test_the_ops_of_every_family():
    """Each op's first valid use in the tests of the ops themselves goes through its own builder."""
    waiting = set(op_names())
    for path in (*EXAMPLES, *FAMILIES):
        for text in path.read_text(encoding="utf-8", errors="replace").split("// -----"):
            if "expected-error" in text or waiting.isdisjoint(re.findall(r"pto\.[\w.]+", text)):
                continue
            try:
                module = pto.parse(text)
            except pto.Error:
                continue
            if not pto.verify(module, checks="ops", ignore=["not-in-ptoas"]):
                generic = re.findall(r"ops\.operation\(\s*ops\.(\w+)", round_trip(module))
                waiting -= {op.name for op in module.walk()} - set(map(op_named, generic))
    assert sorted(waiting) == []


def barrier(operands, core_type):
    types = {
        "gm": "!pto.partition_tensor_view<64xi32>",
        "ub": "!pto.tile_buf<vec, 1x64xi32>",
        "l1": "!pto.tile_buf<mat, 1x64xi32>",
        "used": "i32",
    }
    values, kinds = ", ".join(f"%{name}" for name in operands), ", ".join(types[name] for name in operands)
    module = pto.parse(f"""
        func.func @k({", ".join(f"%{name}: {type}" for name, type in types.items())}) {{
          pto.syncall({values} : {kinds})
            mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<{core_type}>
          return
        }}""")
    assert not pto.verify(module, checks="ops", ignore=["not-in-ptoas"])
    return " ".join(round_trip(module).split())


def test_the_soft_barrier_of_vector_cores():
    source = barrier(["gm", "ub", "used"], "aiv_only")
    assert "SyncCoreType.AIV_ONLY, gm_workspace=gm, scratch=ub, used_cores=used" in source


def test_the_soft_barrier_of_cube_cores():
    source = barrier(["gm", "l1", "used"], "aic_only")
    assert "SyncCoreType.AIC_ONLY, gm_workspace=gm, scratch=l1, used_cores=used" in source


def test_the_soft_barrier_of_both():
    source = barrier(["gm", "ub", "l1"], "mix")
    assert "SyncCoreType.MIX, gm_workspace=gm, scratch=ub, scratch_l1=l1" in source


def nest(depth):
    opened = "".join(
        f"%r{n} = scf.for %i{n} = %c to %c step %c iter_args(%a{n} = %c) -> index {{\n"
        f"%x{n} = arith.addi %i{n}, %c : index\n"
        for n in range(depth)
    )
    closed = "".join(
        f"%y = arith.addi %x{n}, %a{n} : index\nscf.yield %y : index\n}}\n" for n in reversed(range(depth))
    )
    return f"func.func @f{depth}(%c: index) {{\n{opened}{closed}return\n}}\n"


def test_nesting_to_the_parsers_limit():
    module = pto.parse(f"module {{ {nest(MAX_REGION_DEPTH - 2)} {nest(30)} }}")
    assert not pto.verify(module, checks="ops")
    round_trip(module)


def test_regions_that_hold_nothing_but_each_other():
    round_trip(pto.parse("module {" * MAX_REGION_DEPTH + "}" * MAX_REGION_DEPTH))


@pytest.mark.parametrize("frame", ["[{}]", "{{a = {}}}", "tuple<{}>", "({}) -> ()"])
def test_attributes_nested_to_the_parsers_limit(frame):
    text = "i32"
    for _ in range(48):
        text = frame.format(text)
    round_trip(pto.parse(f'"test.op"() {{a = {text}}} : () -> ()'))


def test_aliases_are_not_multiplied_out():
    aliases = "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(16))
    source = pto.to_python(pto.parse(f'#a0 = "x"\n{aliases}"test.op"() {{a = #a16}} : () -> ()'))
    assert len(source) < 2000


def test_a_large_constant_is_written_as_bytes():
    numbers = ", ".join(map(str, range(5000)))
    source = round_trip(pto.parse(f"%0 = arith.constant dense<[{numbers}]> : tensor<5000xi16>"))
    assert max(map(len, source.splitlines())) <= 120


def test_what_a_person_would_have_written():
    module = pto.parse("""
        module attributes {pto.target_arch = "a3"} {
          func.func @k(%src: !pto.ptr<f32>, %n: index)
              attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
            %c0 = arith.constant 0 : index
            %c8 = arith.constant 8 : index
            %tenth = arith.constant 0.1 : f32
            %in = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32>
            %out = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32>
            scf.for %i = %c0 to %n step %c8 {
              %0 = arith.addi %i, %c8 : index
              %full = arith.cmpi sle, %0, %n : index
              scf.if %full {
                pto.tmuls ins(%in, %tenth : !pto.tile_buf<vec, 8x8xf32>, f32)
                  outs(%out : !pto.tile_buf<vec, 8x8xf32>)
                pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
              }
            }
            return
          }
        }""")
    assert round_trip(module) == EXPECTED


EXPECTED = """\
from ptodialect import ops

with ops.module(arch="a3") as module, ops.func("k", [ops.ptr(ops.f32), ops.index], kind="vector") as k:
    src, n = k.args
    c0, c8 = ops.constants(0, 8)
    tenth = ops.constant(0.1)
    in_ = ops.alloc_tile("vec", (8, 8), ops.f32)
    out = ops.alloc_tile("vec", (8, 8), ops.f32)
    with ops.for_(0, n, step=8) as loop:
        i = loop.induction_var
        full = i + 8 <= n
        with ops.if_(full):
            ops.tmuls(in_, tenth, out)
            ops.set_flag(ops.Pipe.V, ops.Pipe.MTE3, 0)
"""


def test_printed_kernels_pass_ruff(tmp_path):
    ruff = shutil.which("ruff") or shutil.which("ruff", path=Path(sys.executable).parent)
    if ruff is None:
        pytest.skip("ruff is not installed")
    texts = [*PARTS, nest(40), *(path.read_text() for path in EXAMPLES)]
    for number, text in enumerate(texts):
        (tmp_path / f"kernel{number}.py").write_text(pto.to_python(pto.parse(text)), encoding="utf-8")
    done = subprocess.run(
        [ruff, "check", "--isolated", "--no-cache", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_an_op_of_a_hosts_dialect_is_refused_by_name():
    context = Context()
    context.load_dialect(Test)
    with pytest.raises(pto.Error, match=r"2:1: error: Python has no spelling for the op test\.op"):
        pto.to_python(pto.parse('\n"test.op"() : () -> ()', context=context))


def test_a_value_from_outside_the_module_is_refused():
    with ops.module():
        outside = ops.constant(1)
        with ops.module() as inner:
            ops.operation("test.use", outside)
    with pytest.raises(pto.Error, match="uses a value from outside the module"):
        pto.to_python(inner)


def stored(name, marker):
    return Path(__file__).with_name(name).read_text(encoding="utf-8").split(marker)


RELEASED = list(
    zip(stored("released.py.txt", "# -----\n"), stored("released.mlir", "// -----\n"), strict=True)
)


@pytest.mark.parametrize(("source", "text"), RELEASED, ids=range(len(RELEASED)))
def test_python_that_an_earlier_release_printed(source, text):
    """Both files are that release's output. Never print them again."""
    module, namespace = pto.parse(text), {}
    assert pto.to_mlir(pto.from_python(source)) == pto.to_mlir(module)
    exec(source, namespace)
    assert nameless(namespace["module"]) == nameless(module)


def statements(body):
    """The Python for these ops, in a function of a few parameters."""
    params = "%p: !pto.ptr<f32>, %v: !pto.tensor_view<?x?xf32>, %t: !pto.tile_buf<vec, 8x8xf32>"
    source = round_trip(pto.parse(f"func.func @k({params}, %a: index, %b: index) {{\n{body}\nreturn }}"))
    return [line.strip() for line in source.partition("k.args\n")[2].splitlines()]


def arith(*ops):
    """`%0 = addi %a %b` for short, on indices."""
    lines = (re.sub(r"= (\w+) (%\w+) ", r"= arith.\1 \2, ", op) for op in ops)
    return "".join(f"{line} : index\n".replace("= constant", "= arith.constant") for line in lines)


WINDOW = "%w = pto.partition_view %v, offsets = [{}], sizes = [{}] : !pto.tensor_view<?x?xf32>"
VIEW = "%w = pto.make_tensor_view %p, shape = [%a, %b], strides = [{}] : !pto.tensor_view<?x?xf32>"
SHORT_FORMS = [
    (arith("%0 = addi %a %b", "%x = muli %0 %a"), ["x = (a + b) * a"]),
    (arith("%0 = subi %a %b", "%x = subi %a %0"), ["x = a - (a - b)"]),
    (arith("%0 = andi %a %b", "%1 = addi %a %b", "%x = ori %0 %1"), ["x = (a & b) | (a + b)"]),
    # Python would build the two in the other order.
    (arith("%0 = addi %a %b", "%1 = subi %a %b", "%x = muli %1 %0"), ["_0 = a + b", "x = (a - b) * _0"]),
    # Without its name, %1 would print as %0.
    (arith("%1 = addi %a %b", "%x = muli %1 %a"), ["_1 = a + b", "x = _1 * a"]),
    (arith("%0 = addi %a %b", "%x = muli %0 %0"), ["_0 = a + b", "x = _0 * _0"]),
    (arith("%c2 = constant 2", "%x = muli %c2 %a"), ["x = 2 * a"]),
    (arith("%c2 = constant 2", "%x = muli %c2 %c2"), ["c2 = ops.constant(2)", "x = c2 * 2"]),
    (arith("%c0 = constant 0", "%x = floordivsi %a %c0"), ["c0 = ops.constant(0)", "x = a // c0"]),
    (
        arith("%c2 = constant 2") + "%x = arith.cmpi slt, %c2, %a : index",
        ["c2 = ops.constant(2)", "x = c2 < a"],
    ),
    (
        arith("%c2 = constant 2", "%c2_0 = constant 2", "%x = muli %a %c2_0"),
        ["c2, c2_0 = ops.constants(2, 2)", "x = a * c2_0"],
    ),
    (
        arith("%c8 = constant 8", "%c0 = constant 0") + WINDOW.format("%a, %c0", "%c8, %b"),
        ["w = v[a : a + 8, :b]"],
    ),
    (
        arith("%0 = addi %a %b") + WINDOW.format("%0, %a", "%b, %b"),
        ["w = ops.partition_view(v, offsets=[a + b, a], sizes=[b, b])"],
    ),
    (arith("%c1 = constant 1") + VIEW.format("%b, %c1"), ["w = ops.make_tensor_view(p, shape=[a, b])"]),
    # As a number, the 1 would give the view a layout.
    (
        arith("%c1 = constant 1") + VIEW.format("%c1, %a"),
        ["c1 = ops.constant(1)", "w = ops.make_tensor_view(p, shape=[a, b], strides=[c1, a])"],
    ),
    (
        arith("%c4 = constant 4", "%c0 = constant 0")
        + "%w = pto.subview %t[%c4, %c0] sizes [4, 8] : !pto.tile_buf<vec, 8x8xf32>",
        ["w = t[4:8, :8]"],
    ),
    (
        arith("%c8 = constant 8")
        + "%w = pto.alloc_tile valid_row = %a valid_col = %c8 : !pto.tile_buf<vec, 8x8xf32, valid=?x?>",
        ['w = ops.alloc_tile("vec", (8, 8), ops.f32, valid=(a, None))'],
    ),
    ("pto.set_flag_dyn[<PIPE_V>, <PIPE_S>, %a]", ["ops.set_flag(ops.Pipe.V, ops.Pipe.S, a)"]),
]


@pytest.mark.parametrize(("body", "expected"), SHORT_FORMS, ids=[lines[-1] for _, lines in SHORT_FORMS])
def test_a_short_form_is_used_where_it_builds_the_same(body, expected):
    assert statements(body) == expected


def test_long_names_are_wrapped_within_the_width():
    view, window = "%" + "v" * 70, "%" + "w" * 70
    body = VIEW.format("%b, %a").replace("%w", view) + "\n" + WINDOW.format("%a, %a", "%b, %b")
    assert statements(body.replace("%w =", f"{window} =").replace("%v,", f"{view},"))[-3:] == [
        f"{window[1:]} = (",
        f"{view[1:]}[a : a + b, a : a + b]",
        ")",
    ]


def test_zeros_of_both_signs_stay_apart():
    with ops.module() as module, ops.func("k", [ops.f32]) as kernel:
        (kernel.args[0] + 0.0) * -0.0
    assert "(_v0 + 0.0) * -0.0" in round_trip(module)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_python_is_about_as_long_as_mlir(path):
    module = pto.parse(path.read_text(encoding="utf-8"))
    lines = pto.to_python(module).splitlines()
    assert len(lines) <= 1.3 * len(pto.to_mlir(module).splitlines())
    assert max(map(len, lines)) <= 120
