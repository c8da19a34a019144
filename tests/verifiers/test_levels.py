"""What `--pto-level` adds: addresses, reserved buffers and entry functions."""

import pytest

import ptodialect as pto

TILE = "!pto.tile_buf<vec, 8x8xf32>"
PAIR = f"!pto.multi_tile_buf<{TILE}, count=2>"
PLANNED = ("level1", "level2")
PLACED = ("level3",)


def reserve(settings):
    return f'%b = pto.reserve_buffer {{name = "a", size = 1024, location = <vec>, {settings}}} -> i32'


def accepting_levels(text, arch="a3"):
    module = pto.parse(text, arch=arch)
    assert pto.verify(module, checks="ops") == []
    found = {level: pto.verify(module, checks="ops", level=level) for level in (*PLANNED, *PLACED)}
    assert {diagnostic.code for each in found.values() for diagnostic in each} <= {"pto-level"}
    return tuple(level for level, diagnostics in found.items() if not diagnostics)


@pytest.mark.parametrize(
    ("op", "arch", "levels"),
    [
        (f"%t = pto.alloc_tile : {TILE}", "a3", PLANNED),
        (f"%t = pto.alloc_tile addr = %addr : {TILE}", "a3", PLACED),
        (f"%t = pto.alloc_multi_tile : {PAIR}", "a3", PLANNED),
        (f"%t = pto.alloc_multi_tile addr = %addr : {PAIR}", "a3", PLACED),
        (f"%t = pto.alloc_multi_tile {{pto.multi_buffer_addrs = array<i64: 0, 256>}} : {PAIR}", "a3", ()),
        (f"%t = pto.tassign %tile, %addr : {TILE} -> {TILE}", "a3", PLACED),
        (reserve("auto = true"), "a3", PLANNED),
        (reserve("auto = true, base = 0"), "a3", ()),
        (reserve("auto = false, base = 32"), "a3", ()),
        (reserve("auto = false, base = 195584"), "a3", PLACED),
        (reserve("auto = false, base = 195840"), "a3", ()),
        (reserve("auto = false, base = 252928"), "a5", PLACED),
        (reserve("auto = false, base = 253184"), "a5", ()),
    ],
)
def test_who_places_buffers(op, arch, levels):
    assert accepting_levels(f"func.func @f(%addr: i64, %tile: {TILE}) {{\n{op}\nreturn\n}}", arch) == levels


@pytest.mark.parametrize(
    "text",
    [
        "func.func private @f() attributes {pto.entry}",
        "func.func @f(%x: i32) -> i32 attributes {pto.kernel} { return %x : i32 }",
        "module { module { func.func @f(%s: !pto.struct<f32>) { return } } }",
        'func.func @f() attributes {pto.auto_sync_tail_hint = "barrier_al"} { return }',
        """func.func @f(%c: i1) {
          %s = pto.declare_struct -> !pto.struct<f32>
          %t = arith.select %c, %s, %s : !pto.struct<f32>
          return
        }""",
        """func.func @f(%n: index) {
          %c0 = arith.constant 0 : index
          scf.for %i = %c0 to %n step %c0 {}
          return
        }""",
    ],
)
def test_refused_at_every_level(text):
    assert accepting_levels(text) == ()


def test_a_good_entry_passes_at_every_level():
    text = """func.func @f() attributes {pto.entry, pto.auto_sync_tail_hint = "MTE3_to_S_event0"} {
      %s = pto.declare_struct -> !pto.struct<f32>
      return
    }"""
    assert accepting_levels(text) == (*PLANNED, *PLACED)
