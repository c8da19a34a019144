"""Every code's page shows a module that draws the code and one that is clean."""

import json
import re

import pytest

from commands import ROOT
from ptodialect.verifiers import catalog

WITH_EXAMPLES = [code for code in catalog.codes() if catalog.example(code, "Wrong")]


def drawn(pto_opt, example):
    _, out, _ = pto_opt("--verify", "-", "--diagnostics-format", "json", *example.flags, stdin=example.text)
    return [json.loads(line)["code"] for line in out.splitlines()]


@pytest.mark.parametrize("code", WITH_EXAMPLES)
def test_the_wrong_example_draws_its_code(pto_opt, code):
    assert code in drawn(pto_opt, catalog.example(code, "Wrong"))


@pytest.mark.parametrize("code", WITH_EXAMPLES)
def test_the_right_example_is_clean(pto_opt, code):
    example = catalog.example(code, "Right")
    assert pto_opt("--verify", "-", "--strict", *example.flags, stdin=example.text) == (0, "", "")


def test_every_code_in_the_source_has_a_page():
    used = {
        code
        for folder in ("ptodialect", "verifiers", "printers")
        for path in (ROOT / folder).rglob("*.py")
        for code in re.findall(
            r'(?:\berror\(|\bwarning\(|\bcode=)\s*"([a-z]+(?:-[a-z]+)*)"', path.read_text()
        )
    }
    assert "not-in-ptoas" in used
    assert used - set(catalog.codes()) == set()
