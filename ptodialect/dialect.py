"""The dialect's ops (`TAddOp`), types (`TileBufType`), attributes (`PipeAttr`) and enums (`Pipe`).

`Op` is the base of every op, and `PTO` is the xDSL `Dialect`. A class is loaded when it is first named.
`dialect.pyi` lists them all for type checkers; `python -m ptodialect.python.builders.stub` writes that file.
"""

from typing import Any as _Any

from ptodialect.diagnostics import closest as _closest
from ptodialect.ir import dialect as _dialect


def __getattr__(name: str) -> _Any:
    if name == "__all__":
        return __dir__()
    if name == "PTO":
        return _dialect.pto_dialect()
    if name.startswith("_") or (found := _dialect.find_class(name)) is None:
        meant = None if name.startswith("_") else _closest(name, __dir__())
        advice = f"; did you mean '{meant}'?" if meant else ""
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}{advice}")
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return sorted(["PTO", *_dialect.class_names()])
