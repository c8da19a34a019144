"""What pto-opt does with one file: read, verify, transform, print."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import ptodialect as pto
from ptodialect.cli.entry import describe_bug
from ptodialect.cli.inputs import display_name, is_python, parse_text, read_text, split_target, why_unreadable
from ptodialect.cli.opt.options import Options
from ptodialect.cli.opt.split import MARKER, Part, split
from ptodialect.cli.status import BAD_CALL, INTERNAL_ERROR, INVALID_INPUT, OK, CommandError
from ptodialect.cli.streams import encode, is_terminal, render
from ptodialect.diagnostics import Diagnostic, Note, Position, Source, error
from ptodialect.printers.plain import printable, printable_lines

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from ptodialect.printers.mlir.comments import Comments


class Outcome(NamedTuple):
    """All that comes of a file. It holds no IR, so it can cross between processes."""

    status: int
    diagnostics: list[Diagnostic]
    output: bytes = b""
    complete: bool = False
    """Whether every part of the file is in the output."""
    bug: str = ""
    fixed: int = 0
    """How many fixes were written."""
    unchecked: Mapping[str, int] = {}
    """How many functions were not checked for races, by the reason. Counted only for a terminal."""


def process_file(path: str, options: Options) -> Outcome:
    """No fault of the file's, or of ours on that file, escapes to stop the others."""
    if options.run:
        path, target = split_target(path)
        options = options._replace(target=target)
    name = display_name(path)
    try:
        try:
            if options.fix and not is_python(path):
                from ptodialect.cli.opt.fixing import fix_file

                return fix_file(path, options, lambda source: _process_source(source, options))
            text = read_text(path)
        except OSError as reason:
            return Outcome(
                BAD_CALL, [error("unreadable", Position(name, 0, 0), why_unreadable(path, reason))]
            )
        except pto.Error as refusal:
            return Outcome(INVALID_INPUT, list(refusal.diagnostics))
        return _process_source(Source(name, text), options)
    except CommandError:
        raise
    except MemoryError:
        return Outcome(BAD_CALL, [error("unreadable", Position(name, 0, 0), "out of memory")])
    except Exception as bug:
        return Outcome(INTERNAL_ERROR, [], bug=f"{printable(name)}: {describe_bug(bug)}")


def _process_source(source: Source, options: Options) -> Outcome:
    if options.in_place and options.emit is not None:
        from ptodialect.cli.opt.overwriting import refuse_loss

        refuse_loss(source, options.emit)
    found: list[Diagnostic] = []
    outputs: list[bytes | None] = []
    unchecked: Counter[str] = Counter()
    for part in split(source) if options.split else [Part(source, source.text, 0)]:
        diagnostics, output = _process_part(part, options, unchecked)
        found += (replace(diagnostic, op=None) for diagnostic in diagnostics)
        outputs.append(output)
    if options.expectations:
        from ptodialect.cli.opt.expectations import mismatches

        found = mismatches(source, found)
    status = INVALID_INPUT if _fails(found, options) else OK
    separator = MARKER.replace("//", "#") if options.emit in ("python", "numpy") else MARKER
    joined = encode(separator + "\n").join(output for output in outputs if output is not None)
    return Outcome(status, found, joined, complete=None not in outputs, unchecked=unchecked)


def _process_part(
    part: Part, options: Options, unchecked: Counter[str]
) -> tuple[list[Diagnostic], bytes | None]:
    try:
        module = parse_text(
            part.text,
            part.source.name,
            arch=options.arch,
            ptoas=options.ptoas,
            run=options.run,
            name=options.target,
        )
    except pto.Error as refusal:
        return [part.locate(diagnostic) for diagnostic in refusal.diagnostics], None
    part.locate_ops(module)
    comments = _comments(module, part, options)
    # The level is what ptoas will compile the result at, which a pass may be there to reach.
    found = _verify(module, options._replace(level=None) if options.passes else options)
    if options.emit is None and is_terminal(sys.stderr):
        unchecked += _unchecked(module, found, options)
    try:
        if options.passes:
            found = _transform(module, found, options)
        if options.emit is None or (_fails(found, options) and not _still_drawable(module, options)):
            return found, None
        return found, _emit(module, comments, options)
    except pto.Error as refusal:
        return [*found, *refusal.diagnostics], None


def _comments(module: ModuleOp, part: Part, options: Options) -> Comments | None:
    """Only a file that is written over keeps them: on standard output, a CHECK line would match itself."""
    if not options.in_place or options.emit == "python":
        return None
    from ptodialect.printers.mlir.comments import Comments

    return Comments(module, part.text, part.lines_before)


def _verify(module: ModuleOp, options: Options) -> list[Diagnostic]:
    return pto.verify(
        module,
        options.checks,
        ignore=options.ignore,
        level=options.level,
        blocks=options.blocks,
        sync=options.sync,
        cores=options.cores,
    )


def _unchecked(module: ModuleOp, found: list[Diagnostic], options: Options) -> Counter[str]:
    from ptodialect.verifiers.coverage import unchecked_for_races

    stopped = None
    if options.checks == "ops":
        stopped = "--checks ops leaves that out"
    elif _has_error(found) and _has_error(_verify(module, options._replace(checks="ops"))):
        stopped = "an op has an error"
    return unchecked_for_races(module, options.sync, stopped)


def _has_error(found: list[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in found)


def _fails(found: list[Diagnostic], options: Options) -> bool:
    return bool(found) if options.strict else _has_error(found)


def _still_drawable(module: ModuleOp, options: Options) -> bool:
    """The reports are wanted most when tiles overflow or pipes race, so those errors do not stop them."""
    return options.emit in ("memory", "sync") and not _has_error(pto.verify(module, "ops"))


def _transform(module: ModuleOp, found: list[Diagnostic], options: Options) -> list[Diagnostic]:
    """Run passes while the module is free of errors; returns what is true of it in the end."""
    from ptodialect.cli.opt.passes import apply_pass

    for module_pass in options.passes:
        if _has_error(found):
            break
        try:
            apply_pass(module_pass, module)
        except pto.Error as refusal:
            return list(refusal.diagnostics)
        is_last = module_pass is options.passes[-1]
        blame = Note(f"this appeared when the pass {module_pass.name} had run")
        found = [
            replace(new, notes=(*new.notes, blame)) if new.severity == "error" else new
            for new in _verify(module, options if is_last else options._replace(level=None))
        ]
    return found


def _emit(module: ModuleOp, comments: Comments | None, options: Options) -> bytes:
    if options.emit == "memory":
        from ptodialect.printers.memory import memory_map

        return render(memory_map(module), for_stdout=options.to_stdout)
    if options.emit == "sync":
        from ptodialect.printers.sync import sync_report

        return render(sync_report(module), for_stdout=options.to_stdout)
    if options.emit == "numpy":
        from ptodialect.executor.api import to_numpy

        return _python(to_numpy(module), options)
    if options.emit == "python":
        return _python(pto.to_python(module), options)
    text = (comments or pto).to_mlir(module, generic=options.emit == "generic")
    # The body of an unknown dialect's attribute is printed as it was read.
    return _lines(printable_lines(text) if _is_shown(options) else text)


def _is_shown(options: Options) -> bool:
    return options.to_stdout and sys.stdout is not None and sys.stdout.isatty()


def _python(source: str, options: Options) -> bytes:
    if not (options.to_stdout and is_terminal(sys.stdout)):
        return _lines(printable_lines(source) if _is_shown(options) else source)
    from ptodialect.printers.terminal import highlight_python

    return render(highlight_python(source), wrap=False)


def _lines(text: str) -> bytes:
    return encode(text if text.endswith("\n") else text + "\n")
