"""--exec: run a Python file, and take the module that it builds."""

from __future__ import annotations

import linecache
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import replace
from types import ModuleType
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from ptodialect.diagnostics import Error, Note, Position, Source, closest, error, hint
from ptodialect.parser.errors import shortened
from ptodialect.python.builders.caller import python_position, shown
from ptodialect.python.builders.generic import refuse_unresolved
from ptodialect.python.reader.source import parse_python

_CODE = "python-exec"
# Not `__main__`: what a file does as a script is left alone, as when it is imported.
_MODULE_NAME = "__kernel__"
_MOST_CALLERS = 8


def run_python(text: str, filename: str, name: str | None) -> ModuleOp:
    """The file's `module`, or what it binds to `name`, which is called if it is a function."""
    source, tree = parse_python(text, filename)
    name = name or "module"
    with _as_a_module(source) as names:
        try:
            exec(compile(tree, filename, "exec", dont_inherit=True), names)
            found = names[name]() if callable(names.get(name)) else names.get(name)
        except (Exception, SystemExit) as fault:
            raise _as_diagnostics(fault, source) from None
    start = Position(filename, 1, 1, source)
    if name not in names:
        modules = [key for key, value in names.items() if isinstance(value, ModuleOp)]
        meant = closest(name, names) or next(iter(modules), "NAME")
        advice = hint(f"{filename}:{meant} takes another variable, or calls a function")
        raise Error([error(_CODE, start, f"the file does not bind the name '{name}'", advice)])
    if not isinstance(found, ModuleOp) or found.parent is not None:
        what = f"{name}() returned" if callable(names[name]) else f"{name} is"
        advice = hint("build one under `with ops.module() as module:`")
        raise Error([error(_CODE, start, f"{what} {shown(found)}, not a module of its own", advice)])
    refuse_unresolved(found)
    return found


@contextmanager
def _as_a_module(source: Source) -> Iterator[dict[str, Any]]:
    """Its neighbours can be imported, and are forgotten afterwards: the next file may have others."""
    module, folder = ModuleType(_MODULE_NAME), os.path.dirname(os.path.realpath(source.name))
    module.__file__ = os.path.abspath(source.name)
    lines = [line + "\n" for line in source.text.split("\n")]
    linecache.cache[source.name] = (len(source.text), None, lines, source.name)
    known, path, argv = set(sys.modules), sys.path, sys.argv
    sys.modules[_MODULE_NAME], sys.path, sys.argv = module, [folder, *path], [source.name]
    try:
        # What it prints must not end up in the kernel's text.
        with redirect_stdout(sys.stderr), chdir(os.curdir):
            yield vars(module)
    finally:
        sys.path, sys.argv = path, argv
        for name in sys.modules.keys() - known:
            file = vars(sys.modules[name]).get("__file__") if sys.modules[name] else None
            if name == _MODULE_NAME or (file and file.startswith(folder) and _is_users(name, file)):
                del sys.modules[name]


def _is_users(module: str, file: str) -> bool:
    libraries = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
    return module.partition(".")[0] != "ptodialect" and not file.startswith((*libraries, "<"))


def _calls(fault: BaseException) -> list[Position]:
    """The user's own lines on the way to an exception, the innermost first."""
    frames = zip(
        traceback.walk_tb(fault.__traceback__), traceback.extract_tb(fault.__traceback__), strict=False
    )
    places = [
        (summary.filename, summary.lineno or 1, summary.colno or 0)
        for (frame, _), summary in frames
        if (module := frame.f_globals.get("__name__", "")) == _MODULE_NAME
        or _is_users(module, summary.filename)
    ]
    return [
        python_position(Source(file, "".join(linecache.getlines(file))), line, column)
        for file, line, column in list(dict.fromkeys(reversed(places)))[: _MOST_CALLERS + 1]
    ]


def _as_diagnostics(fault: BaseException, source: Source) -> Error:
    where, *callers = _calls(fault) or [Position(source.name, getattr(fault, "lineno", None) or 1, 1, source)]
    notes = [Note("called from here", place) for place in callers]
    if isinstance(fault, Error):
        return Error(replace(each, notes=(*each.notes, *notes)) for each in fault.diagnostics)
    said = "".join(traceback.format_exception_only(fault)).strip()
    return Error([error(_CODE, where, shortened(said, 2000), *notes)])
