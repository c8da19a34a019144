import pytest

from ptodialect.cli.opt.expectations import mismatches
from ptodialect.cli.opt.split import split
from ptodialect.diagnostics import Note, Position, Source, error, hint


def at(line):
    return Position("f", line, 1)


def check(text, *found):
    return [(d.line, d.message) for d in mismatches(Source("f", text), found)]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("op // expected-error {{has 3 (three)}}", 1),
        ("op // expected-error{{[rows]}} \r", 1),
        ("// expected-error @+2 {{has}}\n\nop", 3),
        ("op\n// expected-error@-1 {{has}}", 1),
        ("// expected-error @below {{has}}\n// expected-note @below {{pad}}\nop", 3),
        ("op\n// expected-note @above {{pad}}\n// expected-error @above {{has}}", 1),
        ("op // expected-error-re {{has {{[0-9]{1}}} (three) {{r.*s}}}}", 1),
        ("// An expected-error comment follows.\nop // expected-error {{}}", 2),
    ],
)
def test_an_expectation_is_met(text, line):
    assert check(text, error("rows", at(line), "has 3 (three) rows", hint("pad it"))) == []


@pytest.mark.parametrize(
    "comment", ["expected-warning {{bad}}", "expected-error {{b.d}}", "expected-error @+1 {{bad}}"]
)
def test_kind_text_and_line_must_all_match(comment):
    (_, first), (_, second) = check(f"op // {comment}", error("code", at(1), "bad"))
    assert first == "unexpected error: bad" and second.endswith("was not produced")


def test_each_comment_needs_a_diagnostic_of_its_own():
    text = "// expected-error @below {{bad}}\n// expected-error @below {{bad}}\nop"
    found = error("code", at(3), "bad")
    assert check(text, found) == [(2, 'expected error "bad" was not produced')]
    assert check(text, found, found) == []


def test_a_note_that_points_at_a_line_must_be_expected():
    found = error("code", at(2), "bad", Note("made here", at(1)))
    assert check("op\nop // expected-error {{bad}}", found) == [(1, "unexpected note: made here")]
    assert check("op // expected-note {{made}}\nop // expected-error {{bad}}", found) == []


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("expected-error @next {{bad}}", "malformed"),
        ("expected-error {{bad}", "malformed"),
        ("expected-error-re {{a {{(}}}}", "invalid regular expression"),
        ("expected-error-re {{a {{b}}", "invalid regular expression"),
        ("expected-error @below {{bad}}", "not produced"),
    ],
)
def test_a_faulty_comment_is_never_passed_over(comment, message):
    [(line, found)] = check(f"// {comment}")
    assert line == 1 and message in found


def test_only_a_whole_marker_line_splits():
    text = "a // -----\n// --------\n// -----\r\nb\n  // ----- \n// -----"
    parts = [(part.text, part.lines_before) for part in split(Source("f", text))]
    assert parts == [("a // -----\n// --------\n", 0), ("b\n", 3), ("", 5), ("", 6)]
