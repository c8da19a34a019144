"""-o onto the input: what a person wrote is kept, or the write is refused."""

from __future__ import annotations

import ast
import io
import tokenize

import ptodialect as pto
from ptodialect.cli.inputs import is_python
from ptodialect.cli.status import CommandError
from ptodialect.diagnostics import Source

_FORMS = {
    "python": "Python",
    "numpy": "its NumPy source",
    "memory": "its memory map",
    "sync": "a list of its flags",
}


def refuse_loss(source: Source, emit: str) -> None:
    """Raises CommandError unless this form can stand in the source's place. MLIR keeps its comments."""
    if emit not in (("python",) if is_python(source.name) else ("mlir", "generic")):
        loss = f"replace the kernel by {_FORMS.get(emit, 'MLIR')}"
    elif emit == "python" and (written := _written_by_hand(source)):
        loss = f"lose {written}"
    else:
        return
    raise CommandError(f"writing over {source.name} would {loss}; give -o another file")


def _written_by_hand(source: Source) -> str | None:
    """What printing the module again would not give back, layout aside."""
    from ptodialect.python.reader.source import parse_python

    try:
        again = pto.to_python(pto.from_python(source.text, filename=source.name))
    except pto.Error:
        return None  # The run reports it, and writes nothing.
    read, tree = parse_python(source.text, source.name)
    for token in tokenize.generate_tokens(io.StringIO(read.text).readline):
        if token.type == tokenize.COMMENT:
            return f"the comment in line {token.start[0]}"
    kept = set(map(ast.dump, parse_python(again, source.name)[1].body))
    for statement in tree.body:
        if ast.dump(statement) not in kept:
            return f"the code from line {statement.lineno} on, as it is written"
    return None
