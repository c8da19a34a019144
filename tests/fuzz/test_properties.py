"""The quick profile: one seeded round of every property, and every saved failure again."""

from pathlib import Path

import pytest

from ptodialect.fuzz.case import load
from ptodialect.fuzz.properties import all_properties
from ptodialect.fuzz.rounds import run_round

SAVED = sorted(Path(__file__).with_name("found").glob("*.mlir"))


@pytest.mark.parametrize("name", all_properties())
def test_property(name):
    if failure := run_round(all_properties()[name], seed=0):
        failure.error.add_note(repr(failure.case))
        raise failure.error


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_what_once_failed(path):
    name, case = load(path.read_bytes())
    all_properties()[name].check(case)
