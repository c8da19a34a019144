"""An op is checked for the architecture that its file was read for."""

import pytest
from xdsl.dialects.builtin import ModuleOp, StringAttr

import ptodialect as pto
from ptodialect.ir import target
from ptodialect.ir.target import Arch, arch_of, sniff_arch

FUNCTION = "func.func private @f()\n"
A5 = 'module attributes {pto.target_arch = "a5"} {}\n'


@pytest.mark.parametrize(
    ("text", "arch"),
    [
        (FUNCTION, Arch.A3),
        (FUNCTION + A5, Arch.A5),
        (A5 + FUNCTION, Arch.A5),
        (FUNCTION + A5.replace("{pto", "{my.a = #my.url<a://b>, pto"), Arch.A5),
        (f"{FUNCTION}// #my.a<b> {A5}", Arch.A3),
        (f"module {{ {FUNCTION} }} module {{ module {{}} {A5} }}", Arch.A5),
        (FUNCTION + A5.replace("a5", "a2a3") + A5, Arch.A3),
        (FUNCTION + 'func.func private @g() attributes {pto.target_arch = "a5"}', Arch.A5),
    ],
)
def test_an_op_in_no_marked_module_has_the_architecture_that_the_file_names_first(text, arch):
    function = next(op for op in pto.parse(text).walk() if op.name == "func.func")
    assert (sniff_arch(text), arch_of(function)) == (arch, arch)


def test_the_answer_follows_changes_to_the_module():
    module = pto.parse(FUNCTION)
    function = module.ops.first
    assert arch_of(function) is Arch.A3
    module.body.block.add_op(sibling := ModuleOp([], {"pto.target_arch": StringAttr("a5")}))
    assert arch_of(function) is Arch.A5
    sibling.detach()
    assert arch_of(function) is Arch.A3


def test_the_file_is_searched_once_for_all_its_ops(monkeypatch):
    searches = []
    monkeypatch.setattr(target, "_first_to_name_arch", searches.append)
    module = pto.parse("".join(FUNCTION.replace("@f", f"@f{n}") for n in range(5)))
    assert {arch_of(op) for op in module.ops} == {Arch.A3}
    assert searches == [module]


@pytest.mark.parametrize(("mark", "errors"), [("", 1), ('attributes {pto.target_arch = "a5"}', 0)])
def test_a_nested_module_with_no_target_is_checked_as_a3_too(mark, errors):
    tile = "!pto.tile_buf<vec, 8x32xi32>"
    function = f"""func.func @f(%a: {tile}, %s: i32, %b: {tile}) {{
      pto.tands ins(%a, %s : {tile}, i32) outs(%b : {tile})
      return
    }}"""
    found = pto.verify(pto.parse(A5.replace("{}", f"{{ module {mark} {{ {function} }} {function} }}")), "ops")
    assert [(d.line, "names no target" in d.notes[0].message) for d in found] == [(2, True)] * errors
