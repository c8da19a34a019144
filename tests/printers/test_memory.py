"""The map that `pto-opt --emit memory` draws."""

import re

import pytest
from memory_snippets import TYPES, function


def lines(pto_opt, body, name="kernel"):
    _, out, _ = pto_opt("-", "--emit", "memory", stdin=TYPES + function(body, name))
    return [" ".join(re.sub("[█·]", "", line).split()) for line in out.splitlines()]


def test_tiles_overlaps_and_free_room(pto_opt):
    body = """%a = pto.alloc_tile addr = %at0 : !T
    %same = pto.alloc_tile addr = %at0 : !T
    %part = pto.alloc_tile addr = %at0 : !H
    %b = pto.alloc_tile addr = %at512 : !T
    %slots = pto.alloc_multi_tile addr = %at2048 : !M
    %past = pto.alloc_tile addr = %at196096 : !T
    %loose = pto.alloc_tile : !T"""
    assert lines(pto_opt, body) == [
        "@kernel on A2/A3",
        "vec: 4 KiB of 192 KiB taken, 188 KiB free, before 1 buffer of 1 KiB with no fixed address",
        "address bytes live at lines tile",
        "0 1024 %a 16x16xf32 and 1 more",
        "0 512 %part 8x16xf32, inside %a",
        "512 1024 %b 16x16xf32, overlaps %a",
        "1536 512 free",
        "2048 2048 %slots 2 of 16x16xf32",
        "4096 192000 free, 7.5 KiB of it the library's scratch area",
        "196096 1024 %past 16x16xf32, 512 B past the end",
        "? 1024 %loose 16x16xf32, placed by ptoas",
    ]


def test_lifetimes(pto_opt):
    body = """%a = pto.alloc_tile addr = %at0 : !T
    %b = pto.alloc_tile : !T
    fill %a : !T
    use %a
    fill %a : !T
    scf.for %i = %c0 to %n step %c1 {
      use %a
      fill %b : !T
      use %b
    }"""
    first = 1 + (TYPES + function(body)).split("\n").index("    pto.texpands ins(%one : f32) outs(%a : !T)")
    a, _, b = lines(pto_opt, body)[3:]
    assert a == f"0 1024 {first}-{first + 1}, {first + 2}-{first + 6} %a 16x16xf32"
    assert b == f"? 1024 {first + 5}-{first + 6} %b 16x16xf32, placed by ptoas"


def test_names_stay_text(pto_opt):
    ring = (
        '%r = pto.reserve_buffer {name = "[red]\\1B", size = 64, location = #pto.address_space<mat>, '
        "auto = false, base = 0} -> i32"
    )
    shown = "\n".join(lines(pto_opt, ring, '"[bold]\\1B"'))
    assert "@[bold]" in shown
    assert "reserved '[red]" in shown
    assert "\x1b" not in shown


def test_a_module_without_tiles(pto_opt):
    assert lines(pto_opt, "") == ["no function has an on-chip buffer"]


def slot(*steps):
    return "\n".join(
        [
            *(f"%n{n} = arith.constant {n} : index" for n in (0, 1, 2, 100, 1024)),
            "scf.for %i = %n0 to %n100 step %n1 {",
            *steps,
            "%bytes = arith.muli %slot, %n1024 : index",
            "%where = arith.index_cast %bytes : index to i64",
            "%t = pto.alloc_tile addr = %where : !T",
            "pto.tprint ins(%t : !T)\n}",
        ]
    )


@pytest.mark.parametrize("division", ["floordivsi", "divsi"])
def test_a_remainder_that_is_spelled_out_gives_a_double_buffer(pto_opt, division):
    whole = f"%k = arith.{division} %i, %n2 : index\n%whole = arith.muli %k, %n2 : index"
    assert lines(pto_opt, slot(whole, "%slot = arith.subi %i, %whole : index"))[3] == "0 2048 26 %t 16x16xf32"


def test_a_loose_bound_is_not_drawn_outside_the_memory(pto_opt):
    body = slot("%even = arith.andi %i, %n100 : index", "%slot = arith.subi %i, %even : index")
    assert lines(pto_opt, body)[-1] == "? 1024 25 %t 16x16xf32, address known at run time"
