"""The reference that `pto-opt --explain` prints and the manual holds, made from the declarations.

`python -m ptodialect.cli.reference docs` rewrites the manual's copy.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from inspect import cleandoc
from itertools import groupby
from pathlib import Path
from typing import Any

from ptodialect.ir.declaration import Declaration
from ptodialect.ir.dialect import all_ops, find_op
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.fields import Arity, Field, Operand, Property, Result
from ptodialect.ir.op import Op
from ptodialect.ir.ops.base import MEMREF_OPERANDS, VectorOp
from ptodialect.ir.properties import Cases
from ptodialect.ir.rules.terms import Rule
from ptodialect.ir.syntax.template import spelled_out
from ptodialect.ir.wording import either, shown
from ptodialect.python.builders.names import op_named
from ptodialect.python.builders.stub import python_signature
from ptodialect.verifiers import catalog

_GENERATED = "<!-- Written by `python -m ptodialect.cli.reference docs`. -->"
_ROLES = {
    AccessMode.NONE: "operand",
    AccessMode.READ: "read",
    AccessMode.WRITE: "written",
    AccessMode.READ | AccessMode.WRITE: "read and written",
    AccessMode.WRITE | AccessMode.SCRATCH: "scratch",
}
_LEGEND = """\
In a syntax line, `%x` is an operand, `#x` an attribute, `^x` a region, `type(x)` a type, `types` the types of
the operands before it, and `[? ?]` encloses what may be left out. A rule passes when a fact that it needs is
unknown, such as a `?` extent or an absent operand. The line that begins with `ops.` is the op's builder
in [Python](../python.md), which also takes `attrs=` and `loc=`.
`pto-opt --explain pto.tadd` prints one entry."""


def explain(name: str) -> str | None:
    """The entry of an op, by its name in MLIR or Python, or the page of a diagnostic code; Markdown."""
    if name in catalog.codes():
        return _code_entry(name)
    op = find_op(name) or find_op(op_named(name.removeprefix("ops.")) or f"pto.{name}")
    return None if op is None else _op_entry(op)


def _code_entry(code: str) -> str:
    _, _, body = catalog.page(code).partition("\n")
    body = re.sub(r"(?m)^## (.*)", r"**\1**", body)
    return f"## {code}\n\n{catalog.summary(code).rstrip('.')}.\n\n{body.strip()}\n"


def _escaped(text: object) -> str:
    return re.sub(r"([|<*])", r"\\\1", str(text))


def _row(field: Field[Any]) -> tuple[object, ...]:
    prefix = {Arity.ONE: "", Arity.OPTIONAL: "optional ", Arity.VARIADIC: "variadic "}[field.arity]
    if isinstance(field, Property):
        kind = field.kind
        cases = dict.fromkeys(case for enum in kind.enums for case in enum) if isinstance(kind, Cases) else ()
        default = "" if field.default is None else f"; default {shown(field.default)}"
        role = f"{prefix}attribute{' (an extension)' if field.extension else ''}"
        return role, f"{either(cases) if cases else kind}{default}"
    if isinstance(field, Operand):
        role = _ROLES[field.access] + ("" if field.only is None else f" when {field.only}")
        role += "" if field.clobbered is None else f", and scratch when {field.clobbered}"
        return f"{prefix}operand" + (f", {role}" if field.access else ""), field.kind
    if isinstance(field, Result):
        return f"{prefix}result" + (
            "" if field.view_of is None else f", a view of {field.view_of}"
        ), field.kind
    return "region", ""


def _fields(declaration: Declaration) -> Iterator[str]:
    yield "| field | role | takes |\n|---|---|---|"
    for field in declaration.fields.values():
        yield f"| `{field}` | {' | '.join(map(_escaped, _row(field)))} |"


def _facts(op: type[Op]) -> Iterator[str]:
    # The executor brings NumPy, which the rest of the reference does not need.
    from ptodialect.executor.api import support

    if op.extension is not False:
        condition = f" when {op.extension}" if isinstance(op.extension, Rule) else ""
        yield f"An extension{condition}: ptoas does not read it."
    history = (change for change in op.declaration().history if change is not MEMREF_OPERANDS)
    yield from dict.fromkeys(f"{change.subject('The op')} {change}." for change in history)
    if op.runs_on is not None:
        yield f"Pipe: {op.runs_on}."
    if op.affinity is not None:
        yield f"Core: {op.affinity}."
    if issubclass(op, VectorOp):
        yield from (f"When {stages.when}, it takes these steps: {stages}." for stages in op.stages)
        yield from (f"{touches}." for touches in op.touches)
    for apart in op.apart:
        condition = "" if apart.only is None else f" when {apart.only}"
        safe = apart.same_start_is_safe
        condition += "" if safe is False else ", unless both start at one address"
        condition += f" and {safe}" if isinstance(safe, Rule) else ""
        yield f"{apart.output} must not overlap {either(apart.inputs)}{condition}."
    if op.in_place is not None:
        yield "{} must be the same bytes as {}.".format(*op.in_place)
    if remark := support(op):
        yield f"Executor: {remark.rstrip('.')}."


def _listed(rules: Iterable[Rule]) -> str:
    return "\n".join(f"{'  ' * depth}- {_escaped(text)}" for rule in rules for depth, text in rule.outline())


def _op_entry(op: type[Op]) -> str:
    declaration = op.declaration()
    spelled = [f"{op.name}{spelled_out(declaration, template)}" for template in op.forms().templates]
    # Forms that differ only in their commas are shown once.
    forms = list({re.sub(r"[, ]", "", form): form for form in reversed(spelled)}.values())
    forms.sort(key=spelled.index)
    sections = (
        f"## {op.name}",
        cleandoc(op.__doc__ or ""),
        "\n".join(("```text", *forms, "```")) if forms else "Written in the generic form only.",
        f"```py\n{python_signature(op)}\n```",
        "\n".join(_fields(declaration)) if declaration.fields else "",
        _listed(declaration.rules),
        "The device's library also demands:" if declaration.library else "",
        _listed(declaration.library),
        _escaped(" ".join(_facts(op))),
    )
    return "\n\n".join(filter(None, sections)) + "\n"


def _family_page(op: type[Op]) -> str:
    return op.__module__.removeprefix("ptodialect.ir.").removeprefix("ops.").replace(".", "-") + ".md"


def pages() -> dict[str, str]:
    """Every generated page, by its path in the manual."""
    written, index = {}, ["# Op reference", _GENERATED, _LEGEND]
    for micro, level in groupby(all_ops(), lambda op: op.micro):
        index.append("## Micro-ops" if micro else "## Tile level")
        rows = ["| family | ops |", "|---|---|"]
        for path, group in groupby(level, _family_page):
            ops = list(group)
            title = (sys.modules[ops[0].__module__].__doc__ or "").partition("\n")[0].rstrip(".")
            written[f"ops/{path}"] = "\n".join((f"# {title}\n\n{_GENERATED}\n", *map(_op_entry, ops)))
            names = " ".join(f"`{op.name.removeprefix('pto.')}`" for op in ops)
            rows.append(f"| [{title}]({path}) | {names} |")
        index.append("\n".join(rows))
    codes = catalog.codes()
    table = "\n".join(f"| [{code}](#{code}) | {_escaped(catalog.summary(code))} |" for code in codes)
    head = f"# Diagnostic codes\n\n{_GENERATED}\n\n| code | meaning |\n|---|---|\n{table}\n"
    written["codes.md"] = "\n".join((head, *map(_code_entry, codes)))
    return written | {"ops/README.md": "\n\n".join(index) + "\n"}


def _write(manual: Path) -> None:
    current = pages()
    (manual / "ops").mkdir(exist_ok=True)
    for stale in (manual / "ops").glob("*.md"):
        stale.unlink()
    for path, text in current.items():
        (manual / path).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "codes.md").is_file():
        sys.exit("usage: python -m ptodialect.cli.reference DOCS_FOLDER")
    _write(Path(sys.argv[1]))
