"""The diagnostic codes. Each is a page in `codes/`: a summary, the reason, a wrong and a right example."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable


class Example(NamedTuple):
    text: str
    flags: tuple[str, ...]
    """What `pto-opt --verify` needs besides the file, from a first line `// flags: ...`."""


def _pages() -> "Traversable":
    from importlib.resources import files

    return files(__package__) / "codes"


@cache
def codes() -> tuple[str, ...]:
    return tuple(sorted(page.name[:-3] for page in _pages().iterdir() if page.name.endswith(".md")))


def page(code: str) -> str:
    return (_pages() / f"{code}.md").read_text(encoding="utf-8")


def summary(code: str) -> str:
    return page(code).partition("\n")[0].removeprefix("# ")


def example(code: str, heading: str, *, language: str = "mlir") -> Example | None:
    """The module under `Wrong` or `Right`. A code that no small text can draw has none."""
    found = re.search(rf"^## {heading}\n(?:(?!^## ).)*?^```{language}\n(.*?)^```", page(code), re.S | re.M)
    if found is None:
        return None
    flags = re.match(r"// flags: (.*)", found[1])
    return Example(found[1], tuple(flags[1].split()) if flags else ())
