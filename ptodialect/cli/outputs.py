"""Writes output files so that a failure leaves the old ones as they were."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from ptodialect.cli.status import CommandError
from ptodialect.cli.streams import write_stdout

STDOUT = "-"


def is_stdout(path: str) -> bool:
    return path in (STDOUT, "/dev/stdout", "/dev/fd/1")


def write_files(contents: Mapping[str, bytes]) -> None:
    """Write each path. No file is replaced until all of them are on the disk in full.

    A file keeps its mode, and a link still points where it did. A device or a pipe is written
    directly. Raises CommandError.
    """
    staged: dict[str, str] = {}
    try:
        for path, data in contents.items():
            if not _is_stream(path):
                with _writing(path):
                    folder = os.path.dirname(os.path.realpath(path))
                    staged[path] = os.path.join(folder, f".pto-{os.urandom(8).hex()}.tmp")
                    _stage(staged[path], path, data)
        for path, data in contents.items():
            if is_stdout(path):
                write_stdout(data)
            elif path not in staged:
                with _writing(path), open(path, "ab") as stream:
                    stream.write(data)
        for path, temporary in staged.items():
            with _writing(path):
                os.replace(temporary, os.path.realpath(path))
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                os.unlink(temporary)


def _is_stream(path: str) -> bool:
    # Even when a descriptor is open on a file, the shell goes on using that very file.
    if is_stdout(path) or path == "/dev/stderr" or path.startswith(("/dev/fd/", "/proc/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def _stage(temporary: str, path: str, data: bytes) -> None:
    try:
        old = os.stat(path)
    except FileNotFoundError:
        if not os.path.basename(path):  # An empty name, or a folder's.
            raise
        old = None
    if old is not None and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    with open(temporary, "xb") as file:
        if old is not None:
            if hasattr(os, "chown"):
                with suppress(OSError):  # Only root may give a file away.
                    os.chown(temporary, old.st_uid, old.st_gid)
            os.chmod(temporary, stat.S_IMODE(old.st_mode))
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror}") from None
