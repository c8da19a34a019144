"""From a path on the command line to a module."""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import ptodialect as pto
from ptodialect.cli.status import CommandError
from ptodialect.diagnostics import copy_position

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

STDIN = "-"
_SUFFIXES = (".mlir", ".pto")
_IMPORTS_BUILDERS = re.compile(rb"ptodialect(?:\.| import [\w, ]{0,80}\b)ops\b")


def display_name(path: str) -> str:
    return "<stdin>" if path == STDIN else path


def read_bytes(path: str) -> bytes:
    """The content of a file or of standard input. Raises OSError."""
    from ptodialect.parser.limits import MAX_BYTES

    # One byte past the limit is enough to refuse a huge file or an endless pipe.
    if path != STDIN:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    if sys.stdin is None:
        raise OSError(errno.EBADF, "standard input is closed")
    return sys.stdin.buffer.read(MAX_BYTES + 1)


def read_text(path: str) -> str:
    """The text of a file or of standard input. Raises OSError, or pto.Error if it is not text."""
    if is_python(path):
        from ptodialect.python.reader.source import python_text

        return python_text(read_bytes(path), path)
    from ptodialect.parser.source import decode

    return decode(read_bytes(path), display_name(path))


def is_python(path: str) -> bool:
    return path.lower().endswith(".py")


def split_target(argument: str) -> tuple[str, str | None]:
    """The file and the name in `kernel.py:NAME`, as --exec takes it."""
    path, _, name = argument.rpartition(":")
    return (path, name) if is_python(path) and name.isidentifier() else (argument, None)


def parse_text(
    text: str,
    filename: str,
    *,
    arch: str | None = None,
    ptoas: str | None = None,
    run: bool = False,
    name: str | None = None,
) -> ModuleOp:
    """Read Python if the file's name ends in `.py`, and otherwise MLIR. With `run`, Python is executed."""
    if not is_python(filename):
        return pto.parse(text, arch=arch, filename=filename, ptoas=ptoas)
    if run:
        from ptodialect.cli.execution import run_python

        built = run_python(text, filename, name)
    else:
        built = pto.from_python(text, filename=filename)
    if ptoas is not None:
        from ptodialect.ir.versions import Version, name_version

        name_version(built, Version.chosen(ptoas))
    if arch is None:
        return built
    # The architecture decides some types, and only the MLIR reader applies it to them.
    module = pto.parse(pto.to_mlir(built, generic=True), arch=arch, filename=filename)
    for old, new in zip(built.walk(), module.walk(), strict=True):
        copy_position(old, new)
    return module


def load_module(
    path: str, *, arch: str | None = None, ptoas: str | None = None, run: bool = False
) -> ModuleOp:
    """The unverified module in a file. Raises CommandError or pto.Error."""
    path, name = split_target(path) if run else (path, None)
    try:
        text = read_text(path)
    except OSError as error:
        raise CommandError(f"cannot read {display_name(path)}: {error.strerror}") from None
    return parse_text(text, display_name(path), arch=arch, ptoas=ptoas, run=run, name=name)


def is_same_file(path: str, other: str) -> bool:
    """Whether an input, which may be standard input, is the regular file `other` under any name."""
    try:
        given = os.fstat(sys.stdin.fileno()) if path == STDIN else os.stat(path)
        return os.path.isfile(other) and os.path.samestat(given, os.stat(other))
    except (OSError, ValueError, AttributeError):
        return False


def is_folder(path: str) -> bool:
    return path != STDIN and os.path.isdir(path)


def expand(paths: Iterable[str]) -> list[str]:
    """Each file once, with every folder replaced by the kernels under it, in sorted order.

    A folder that holds none, or cannot be listed, stays in the list, to be reported in its turn.
    """
    files: dict[str, str] = {}
    for path in paths:
        for file in (is_folder(path) and sorted(_files_under(path, _SUFFIXES))) or [path]:
            files.setdefault(file if file == STDIN or ".." in file else os.path.abspath(file), file)
    return list(files.values())


def python_kernels_under(paths: Iterable[str], checked: Iterable[str]) -> Iterator[str]:
    """The Python files that import our builders, and that the walk of these folders passes over."""
    seen = set(map(os.path.abspath, checked))
    for file in (file for path in filter(is_folder, paths) for file in _files_under(path, (".py",))):
        with suppress(OSError):
            if os.path.abspath(file) not in seen and _IMPORTS_BUILDERS.search(read_bytes(file)):
                seen.add(os.path.abspath(file))
                yield file


def _files_under(root: str, suffixes: tuple[str, ...]) -> Iterator[str]:
    folders = [root]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            yield folder
            continue
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            # A broken link is reported, but opening a named pipe would wait forever.
            elif entry.name.lower().endswith(suffixes) and (
                os.path.isfile(entry.path) or not os.path.exists(entry.path)
            ):
                yield entry.path


def why_unreadable(path: str, error: OSError) -> str:
    if is_folder(path) and os.access(path, os.R_OK | os.X_OK):
        return f"this folder holds no {' or '.join(_SUFFIXES)} file"
    return f"cannot read this {'folder' if is_folder(path) else 'file'}: {error.strerror}"
