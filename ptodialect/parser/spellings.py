"""Spellings of other versions of ptoas and MLIR, and what ptoas 0.60 reads in their place."""

import re

from ptodialect.diagnostics import Note, hint

_REMOVED = "this op belongs to an older ptoas; write "
# Each pattern is sought in the line that could not be read.
_ADVICE = {
    r"pto\.pointer_cast\b": _REMOVED + "pto.alloc_tile with `addr = %address`",
    r"pto\.bind_tile\b": _REMOVED + "pto.alloc_tile with `valid_row` and `valid_col`",
    r"pto\.materialize_tile\b": _REMOVED + "pto.alloc_tile",
    r"pto\.declare_tile_memref\b": _REMOVED + "pto.declare_tile",
    r"pto\.slot_marker\b": _REMOVED + "pto.multi_tile_get",
    r"pto\.make_tensor_view .*\]\s*strides": "ptoas 0.60 needs a comma: `shape = [...], strides = [...]`",
    r"pto\.tci ins\([^:)]*\{": "since ptoas 0.45 the attributes come last: `outs(...) {descending = false}`",
    r"arith\.maxf\b": "MLIR 19 calls it arith.maximumf",
    r"arith\.minf\b": "MLIR 19 calls it arith.minimumf",
    r"arith\.trunci .*\boverflow<": "MLIR 19 has no overflow flags on arith.trunci; leave them out",
    r"scf\.for unsigned\b": "MLIR 19 has only signed loops; leave out `unsigned`",
}
_LONGEST_LINE = 2000


def advice_on(line: str) -> list[Note]:
    code = line[:_LONGEST_LINE].partition("//")[0]
    return [hint(advice) for pattern, advice in _ADVICE.items() if re.search(pattern, code)]
