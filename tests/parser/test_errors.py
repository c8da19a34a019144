import re

import pytest

import ptodialect as pto

HEAD = "func.func @f(%a: i32, %c: i1, %i: index, %p: !pto.ptr<f32>) {\n"


def refusal(text):
    with pytest.raises(pto.Error) as raised:
        pto.parse(text)
    assert raised.value.__cause__ is None
    (found,) = raised.value.diagnostics
    return found


# `‸` marks where the error belongs.
@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("%x = arith.addi %a ‸%a : i32", "syntax", "expected ',', found '%a'"),
        ("%x = arith.addi %a, %a‸ // no type\n\n// at all", "syntax", "expected ':', found 'return'"),
        ("%x = ‸arith.adi %a, %a : i32", "unknown-op", "did you mean 'arith.addi'"),
        ("‸pto.tlaod", "unknown-op", "did you mean 'pto.tload'"),
        ("‸tload", "unknown-op", "did you mean 'pto.tload'"),
        ('‸"pto.nothing"() : () -> ()', "unknown-op", "unknown op 'pto.nothing'"),
        ('‸"scf.nothing"() : () -> ()', "unknown-op", "unknown op"),
        ("‸mine.op %a", "unknown-op", "generic form"),
        ('%x = ‸"pto.pointer_cast"() : () -> i32', "old-spelling", "write pto.alloc_tile"),
        ("%v = ‸pto.make_tensor_view %p, shape = [%i] strides = [%i]", "old-spelling", "no comma"),
        ("scf.if %c { ‸call @f() : () -> () }", "unknown-op", "did you mean 'func.call'"),
        ("%x = arith.addi %a, ‸%aa : i32", "value-name", "did you mean '%a'"),
        ("scf.if %c { %y = arith.constant true }\nscf.if ‸%y {}", "value-name", "ends with its region"),
        ("‸%a = arith.constant 1 : i32", "value-name", "already defined"),
        ("%x = arith.addi ‸%a#1, %a : i32", "value-name", "no result #1"),
        ("%x = arith.addi ‸%a, %a : i64", "value-type", "used as i64, but its type is i32"),
        ("%x = arith.addi ‸%a, %i : index", "value-type", "arith.index_cast %a : i32 to index"),
        ("scf.if %y {}\n‸%y = arith.constant 1 : i8", "value-type", "used as i1"),
        ("‸%x, %y = arith.constant true", "syntax", "has 1 result, but 2 named"),
        ("cf.br ‸^gone\n^other:", "syntax", "not defined"),
        ("cf.br ^b\n^b: cf.br ^b\n‸^b:", "syntax", "already defined"),
        ("cf.br ‸^ b", "syntax", "expected a name"),
        ("%x = arith.cmpi ‸sltt, %a, %a : i32", "syntax", "did you mean 'slt'"),
        ("%x = arith.constant ‸" + "9" * 5000, "input-limit", "1000 digits"),
        ("%x = arith.constant ‸²", "syntax", "unexpected character"),
        ("‸\x1b[31m", "syntax", "U+001B"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_in_a_function(body, code, words):
    marked = f"{HEAD}{body}\nreturn\n}}\n"
    found = refusal(marked.replace("‸", ""))
    before = marked[: marked.index("‸")].split("\n")
    assert (found.code, found.line, found.column) == (code, len(before), len(before[-1]) + 1)
    assert words in " ".join([found.message, *(note.message for note in found.notes)])


@pytest.mark.parametrize(
    ("attribute", "words"),
    [
        ("256 : i8", "does not fit"),
        ("128 : si8", "does not fit"),
        ("-129 : i8", "does not fit"),
        ("-1 : ui8", "does not fit"),
        ("9223372036854775808 : index", "does not fit"),
        ("-0 : i32", "-0"),
        ("1 : f32", "floating-point literal"),
        ("1.0 : i32", "needs an integer"),
        ("0x10000 : f16", "more bits"),
        ("-0x1 : f32", "no minus"),
        ("i99999999999", "at most"),
        ("f4E2M1FN", "expected an attribute"),
        ("tensor<99999999999999999999xf32>", "64 bits"),
        ("vector<0xf32>", "positive"),
        ("memref<4xnone>", "cannot hold"),
        ("memref<4xf32, strided<[1, 1]>>", "2 dimensions"),
        ("dense<[1, 2]> : vector<3xi8>", "shape"),
        ("dense<[[1], 2]> : vector<2xi8>", "differ in shape"),
        ("dense<1> : tensor<?xi8>", "static shape"),
        ('dense<"0x0102"> : vector<3xi8>', "2 bytes"),
        ("array<i8: 300>", "does not fit"),
        ("{a, a}", "twice"),
        ('"open', "not closed"),
        ('"\\q"', "unknown escape"),
        ("#missing", "not defined"),
        ("!pto.tile_buff<vec, 1x8xf32>", "unknown type"),
        ("#pto.nothing", "unknown attribute"),
        ("#pto.round_mode ROUND", "expected '<'"),
        ("#mine.a<(]>", "expected ')'"),
        ("[" * 100000, "nested more than 50"),
        ("tuple<" * 100000, "nested more than 50"),
        ("dense<" + "[" * 100000, "nested more than 50"),
        ("loc(" + '"a"(' * 100000, "nested more than 50"),
        ("tensor<" + "1x" * 100000 + "f32>", "more than 256 dimensions"),
        ("vector<" + "[2] x " * 257 + "f32>", "more than 256 dimensions"),
        ("!pto.tensor_view<" + "?x0x" * 129 + "f32>", "more than 256 dimensions"),
        (f"{10**1000:#x} : i4000", "more than 1000 digits"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_in_an_attribute(attribute, words):
    found = refusal(f"\nmodule attributes {{a.b = {attribute}}} {{\n}}")
    assert words in found.message
    assert found.line == 2 and len(found.message) < 200


def test_regions_nest_up_to_the_limit():
    def nest(depth):
        return HEAD + "scf.if %c {\n" * (depth - 1) + "}\n" * (depth - 1) + "return\n}"

    module = pto.parse(nest(100))
    assert pto.verify(module, "ops") == []
    assert pto.to_mlir(module).count("scf.if") == pto.to_mlir(module, generic=True).count("scf.if") == 99
    assert (refusal(nest(100000)).code, refusal(nest(101)).line) == ("input-limit", 101)


def test_aliases_cannot_grow_without_bound():
    doubling = "#a0 = [1]\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(40))
    deepening = "#a0 = [1]\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(1000))
    assert "expand" in refusal(doubling).message
    assert "nested" in refusal(deepening).message
    assert "not defined" in refusal("module {} loc(#gone)").message
    assert "not a location" in refusal("module {} loc(#one)\n#one = 1").message


def test_every_truncation_gives_one_located_error():
    text = (
        HEAD + '%x = arith.constant {a = "s", b = dense<[1]> : vector<1xi8>} 1 : i8 loc("f":1:2)\nreturn\n}'
    )
    for cut in re.finditer(r"\b|\W", text[:-1]):
        if cut.end() >= len(HEAD):
            assert 1 <= refusal(text[: cut.end()]).line <= 3


def test_wrong_arguments():
    with pytest.raises(ValueError, match="'a7'"):
        pto.parse("", arch="a7")
    with pytest.raises(TypeError, match="NoneType"):
        pto.parse(None)
