"""What a kernel leaves for people and their tools, other than text."""

from typing import Any

import numpy as np

from ptodialect.executor.faults import by, invalid
from ptodialect.executor.machine.memory import View
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.ir.elements import bytes_of, element_set, name_of
from ptodialect.ir.enums import BLayout, SLayout
from ptodialect.ir.ops.debug import DUMP_ELEMENTS, DUMP_HEADER_BYTES

_MAGIC, _VERSION, _DYNAMIC = int.from_bytes(b"PTD0", "little"), 1, 2**32 - 1
_WORD_BYTES = 4


def _header(op: Any) -> bytes:
    tile = op.src.type
    element = name_of(tile.element)
    code = next(n for n, words in enumerate(DUMP_ELEMENTS, 1) if element in element_set(words))
    valid = (_DYNAMIC if extent is None else extent for extent in tile.valid)
    words = [
        _MAGIC,
        _VERSION,
        bytes_of(element),
        code,
        len(tile.shape),
        *tile.shape,
        *valid,
        DUMP_HEADER_BYTES,
    ]
    return np.array(words, "<u4").tobytes().ljust(DUMP_HEADER_BYTES, b"\0")


def _other_layout(op: Any) -> str | None:
    in_rows = (op.src.type.blayout, op.src.type.slayout) == (BLayout.ROW_MAJOR, SLayout.NONE_BOX)
    return None if in_rows else "a dump of a tile that does not lie in rows is not modelled"


@semantics(
    "pto.tdump", given={"header": _header}, refuse=_other_layout, note="Refused unless `src` lies in rows."
)
def tdump(src: Tile, dst: View, header: bytes) -> None:
    if dst.shape[-2:] != (src.rows, src.cols):
        raise invalid(f"its view is {by(dst.shape)}, and the valid region is {by((src.rows, src.cols))}")
    if dst.strides[-2:] != (src.cols, 1):
        raise invalid(f"a dump has no gaps, but this view has the strides {list(dst.strides)}")
    if dst.offset % _WORD_BYTES:
        raise invalid(f"a dump begins at a multiple of {_WORD_BYTES} bytes, not at byte {dst.offset}")
    dst.buffer.check_writable()
    dump = header + src.valid.tobytes()
    dst.bytes(len(dump))[...] = np.frombuffer(dump, np.uint8)


@semantics(
    "emitc.verbatim",
    role="view",
    refuse=lambda op: None if op.is_comment else "its C++ is more than a comment",
    note="Refused unless its text is a `//` comment.",
)
def verbatim() -> None:
    """A comment does nothing."""
