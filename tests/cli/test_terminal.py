import pytest
from rich.cells import cell_len

from ptodialect.diagnostics import Note, Position, Source, error, hint
from ptodialect.printers.terminal import draw, highlight_python


def drawn(text, token, *notes, message="bad", width=60):
    place = Source("k.mlir", text).position(text.index(token))
    return draw(error("code", place, message, *notes), width).plain


def test_layout():
    text = "%a = first\n" + "\n" * 8 + "\tpto.second %a\r\n"
    made = Note("made here", Source("k.mlir", text).position(0))
    assert drawn(text, "pto.second", made, hint("swap them")).split("\n") == [
        "error[code]: bad",
        "  --> k.mlir:10:2",
        "   |",
        "10 |     pto.second %a",
        "   |     ^^^^^^^^^^",
        "note: made here",
        "  --> k.mlir:1:1",
        "   |",
        " 1 | %a = first",
        "   | ^^",
        "   = help: swap them",
    ]


@pytest.mark.parametrize("filler", ["x ", "宽 ", "\t", "\x1b "])
@pytest.mark.parametrize(("before", "after"), [(0, 500), (500, 0), (500, 500), (15, 15)])
def test_an_excerpt_is_cut_to_fit_with_the_caret_under_its_token(filler, before, after):
    *_, line, carets = drawn(filler * before + "%here " + filler * after, "%here").split("\n")
    assert cell_len(line) <= 60
    assert carets.endswith(" ^^^^^") and carets.index("^") == cell_len(line[: line.index("%here")])


def test_a_position_without_a_source_has_no_excerpt():
    assert draw(error("code", Position("gone", 0, 0), "bad"), 60).plain == "error[code]: bad\n --> gone"


def test_users_text_stays_text():
    hostile = "[red]a[/b] :smile: \x1b]0;title\x07 \x9b \u202e"
    shown = drawn("op " + hostile, "op", hint(hostile), message=hostile, width=200)
    assert shown.count(r"[red]a[/b] :smile: \x1b]0;title\x07 \x9b \u202e") == 3


def test_highlighting_changes_no_text():
    source = 'with f("[b]") as x:\n    y = ' + "1 + " * 80 + "1"
    text = highlight_python(source + "\n")
    assert text.plain == source and text.spans


@pytest.mark.parametrize("emit", ["mlir", "generic", "python"])
def test_an_escape_in_a_foreign_attribute_does_not_reach_the_terminal(pto_opt, emit):
    text = 'module attributes {my.a = #my.b<"\x1b[2J">} {}'
    status, out, _ = pto_opt("-", "--emit", emit, stdin=text, terminal=True)
    assert status == 0 and "\x1b[2J" not in out
    assert "\x1b[2J" in pto_opt("-", stdin=text).out
