"""Read MLIR text."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.utils.exceptions import ParseError

from ptodialect.diagnostics import Diagnostic, Error, Source, error
from ptodialect.ir.target import ARCH_ATTRIBUTE, Arch, sniff_arch
from ptodialect.ir.versions import Version, name_version
from ptodialect.parser.caches import Caches
from ptodialect.parser.core import Parser
from ptodialect.parser.errors import ReadError, place_of, shortened
from ptodialect.parser.names import Names
from ptodialect.parser.source import decode, normalize

if TYPE_CHECKING:
    from xdsl.context import Context

_caches: defaultdict[Arch, Caches] = defaultdict(Caches)


def parse(
    text: str | bytes,
    arch: str | None = None,
    filename: str = "<string>",
    *,
    ptoas: str | None = None,
    context: Context | None = None,
) -> ModuleOp:
    """Read a module, without verifying it. Raises `Error` at the first thing that cannot be read.

    `arch` is "a2", "a3" or "a5", and is stamped on the module; without it the module's own
    `pto.target_arch` decides. `ptoas` is the version of the compiler that the module is for, such as
    "0.74", and is stamped on it too. `context` supplies a host's own dialects.
    """
    return read_module(text, arch, filename, ptoas=ptoas, context=context)


def read_module(
    text: str | bytes,
    arch: str | None = None,
    filename: str = "<string>",
    *,
    ptoas: str | None = None,
    context: Context | None = None,
    cached: bool = True,
) -> ModuleOp:
    """`parse`, with a switch for the fast paths so that the two can be compared."""
    if not isinstance(text, str | bytes):
        raise TypeError(f"parse needs MLIR text as str or bytes, not {type(text).__name__}")
    asked = None if arch is None else Arch.chosen(arch)
    version = None if ptoas is None else Version.chosen(ptoas)
    source = Source(
        filename, decode(text, filename) if isinstance(text, bytes) else normalize(text, filename)
    )
    chosen = asked or sniff_arch(source.text)
    # What a name means in a host's context holds for that context alone.
    caches = None if not cached else _caches[chosen] if context is None else Caches()
    parser = None
    try:
        parser = Parser(Names(context), source, chosen, caches)
        module = parser.parse_module()
    except ParseError as fault:
        from ptodialect.parser.spellings import explained

        raise Error(explained(_diagnostic(fault, source), source, version)) from None
    except RecursionError:
        where = source.position(parser.pos if parser else 0)
        raise Error([error("input-limit", where, "this is nested too deeply to read")]) from None
    except Exception as fault:
        # xDSL's ops and attributes refuse bad text with exceptions of many kinds.
        message = f"cannot read this: {_plain(str(fault)) or type(fault).__name__}"
        raise Error([error("syntax", source.position(parser.pos if parser else 0), message)]) from fault
    if arch is not None:
        module.attributes[ARCH_ATTRIBUTE] = StringAttr(str(arch))
    if version is not None:
        name_version(module, version)
    return module


def _diagnostic(fault: ParseError, source: Source) -> Diagnostic:
    where = source.position(place_of(fault))
    if isinstance(fault, ReadError):
        return error(fault.code, where, fault.msg, *fault.notes)
    return error("syntax", where, _plain(fault.msg))


def _plain(message: str) -> str:
    """One of xDSL's messages in the style of ours."""
    line = shortened(message.strip().partition("\n")[0].rstrip(".!"), 600)
    return line[0].lower() + line[1:] if line.partition(" ")[0].istitle() else line
