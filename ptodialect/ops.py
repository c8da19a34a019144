"""Everything that a kernel written in Python needs: a builder for each op, types, enums and control flow.

`ops.pyi` lists it all for editors; `python -m ptodialect.python.builders.stub` writes that file.
"""

from typing import Any as _Any

from ptodialect.python.builders import namespace as _namespace


def __getattr__(name: str) -> _Any:
    if name == "__all__":
        return _namespace.names()
    if name.startswith("_") or (value := _namespace.lookup(name)) is None:
        advice = "" if name.startswith("_") else _namespace.advice_on(name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}{advice}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return _namespace.names()
