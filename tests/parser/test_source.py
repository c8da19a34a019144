import codecs

import pytest

import ptodialect as pto
from ptodialect.parser import source
from ptodialect.parser.source import decode

CLEAN = '// 注释\nmodule attributes {a.b = "中"} {\n\tmodule {\n\t}\n}\n'


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16-le"),
    ],
)
def test_ordinary_files_give_the_clean_text(data):
    assert decode(data, "k.pto") == CLEAN
    assert pto.to_mlir(pto.parse(data)) == pto.to_mlir(pto.parse(CLEAN))


def test_a_comment_in_another_encoding_keeps_its_bytes():
    data = CLEAN.encode().replace("注释".encode(), "注释".encode("gbk"))
    assert decode(data, "k.pto").encode("utf-8", "surrogateescape") == data
    assert pto.to_mlir(pto.parse(data)) == pto.to_mlir(pto.parse(CLEAN))


def test_text_that_was_decoded_elsewhere_is_cleaned_too():
    assert pto.to_mlir(pto.parse("\ufeff" + CLEAN.replace("\n", "\r\n"))) == pto.to_mlir(pto.parse(CLEAN))


def test_bytes_in_a_string_are_kept():
    module = pto.parse(b'module attributes {a.b = "\xd6\xd0\r//"} {} loc("\xff":1:2)')
    assert pto.to_mlir(module) == 'module attributes {a.b = "\\D6\\D0\\0D//"} {\n} loc("\\FF":1:2)\n'


@pytest.mark.parametrize("data", [b"", b"\n", b"// only a comment", b"\0"])
def test_an_empty_file_is_an_empty_module(data):
    assert pto.to_mlir(pto.parse(data)) == "module {\n}\n"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"PTOBC\0\0\0", "PTO bytecode"),
        (b"ML\xefR\x0d", "MLIR bytecode"),
        (b"\x7fELF\x02\x01\x01\0\0\0", "binary file"),
        (CLEAN.encode("utf-16")[:-1], "UTF-16"),
        ("\x1b[1mmodule {} // 注释".encode(), r"U\+001B"),
        (b"module \xff{}", "not UTF-8"),
    ],
)
def test_other_files_are_named(data, words):
    with pytest.raises(pto.Error, match=words) as raised:
        pto.parse(data, filename="k.pto")
    assert [(d.file, d.line) for d in raised.value.diagnostics] == [("k.pto", 1)]


def test_size_limit(monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1 << 20)
    for text in (" " * (2 << 20), b" " * (2 << 20)):
        with pytest.raises(pto.Error, match="larger than 1 MB"):
            pto.parse(text)
