"""Holds "What stays compatible" in docs/embedding.md to the code, and the manual to that list."""

import argparse
import dataclasses
import inspect
import re
import tomllib
from importlib import import_module

import pytest

import ptodialect as pto
from commands import ROOT
from ptodialect.diagnostics import Edit, Inputs, Note
from ptodialect.executor.debugging.steps import Step, Value
from ptodialect.executor.kernel import Options
from ptodialect.universe import UNIVERSE
from ptodialect.verifiers.program import Program

SECTION = (ROOT / "docs/embedding.md").read_text(encoding="utf-8").partition("## What stays compatible")[2]
EXAMPLE = (ROOT / "docs/examples/vector_add.mlir").read_text()


def names_in(text):
    return re.findall(r"`([^`]+)`", text)


def table(heading):
    """The names in the last column, for each name in the first, of the table whose first column is this."""
    (rows,) = re.findall(rf"(?m)^\| {heading} \|.*\n\|-.*\n((?:\|.*\n)+)", SECTION)
    cells = [row.strip("| ").split(" | ") for row in rows.splitlines()]
    return {key: set(names_in(row[-1])) for row in cells for key in names_in(row[0]) or [row[0]]}


MODULES = table("module")
WHOLLY_PUBLIC = re.findall(r"(?m)^\| `([\w.]+)` \| all:", SECTION)


@pytest.mark.parametrize("name", MODULES)
def test_a_module_has_the_listed_names_and_exports_no_other(name):
    module = import_module(name)
    assert not [each for each in MODULES[name] if not hasattr(module, each)]
    if name not in WHOLLY_PUBLIC:
        assert set(getattr(module, "__all__", ())) <= MODULES[name]


def test_the_manual_uses_only_listed_names():
    used = set()
    for file in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("docs/examples/**/*.py")]:
        # What is written for contributors may use anything.
        text = "" if file.name == "architecture.md" else file.read_text(encoding="utf-8")
        text = text.partition("## Adding a property")[0]
        for module, names in re.findall(r"(?m)^ *from (ptodialect[\w.]*) import (.+)", text):
            used |= {f"{module}.{name}" for name in names.split(", ")}
        used |= set(re.findall(r"`(ptodialect(?:\.\w+){2,})", text))
    listed = {f"{module}.{name}" for module, names in MODULES.items() for name in names} | set(MODULES)
    assert "ptodialect.universe.register" in used
    assert not {name for name in used - listed if name.rpartition(".")[0] not in WHOLLY_PUBLIC}


def test_functions_and_their_parameters():
    def parameters(function):
        names = set(inspect.signature(function).parameters)
        return names - {"options"} | set(Options.__annotations__) if "options" in names else names

    exported = {name: getattr(pto, name) for name in pto.__all__}
    assert table("function") == {
        name: parameters(value) for name, value in exported.items() if not inspect.isclass(value)
    }


def test_objects_have_the_listed_attributes():
    listed = table("class")
    assert listed.pop("Diagnostic") == {field.name for field in dataclasses.fields(pto.Diagnostic)}
    for record in (Note, Inputs, Edit):
        assert listed.pop(record.__name__) == set(record._fields)
    for record in (Step, Value):
        assert listed.pop(record.__name__) <= {*dir(record), *record.__annotations__}
    module = pto.parse(EXAMPLE)
    for instance in (pto.Error([]), Program(module), pto.compile_kernel(module)):
        assert listed.pop(type(instance).__name__) <= set(dir(instance))
    assert not listed


def test_commands_and_their_options(monkeypatch):
    parsers = []
    monkeypatch.setattr(argparse.ArgumentParser, "print_help", lambda parser: parsers.append(parser))
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    for command in scripts:
        import_module(f"ptodialect.cli.{command.removeprefix('pto-')}.main").main(["--help"])

    def options(parser):
        spellings = {spelling for action in parser._actions for spelling in action.option_strings}
        # MLIR's options may also be written with one dash.
        return {each for each in spellings if f"-{each}" not in spellings} - {"-h", "--help", "--version"}

    assert table("command") == {parser.prog: options(parser) for parser in parsers}


def test_names_in_xdsls_tools():
    kinds = ("dialects", "frontends", "targets", "passes")
    assert table("kind") == {kind: set(getattr(UNIVERSE, f"all_{kind}")) for kind in kinds}

    passes = UNIVERSE.all_passes.items()
    options = {name: {field.name for field in dataclasses.fields(load())} for name, load in passes}
    assert table("pass") == {name: fields for name, fields in options.items() if fields}
