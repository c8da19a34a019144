"""Which architecture a text, a module or an op is meant for."""

import re
from enum import StrEnum

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.parser import AttrParser

ARCH_ATTRIBUTE = "pto.target_arch"
ARCH_NAMES = ("a2", "a3", "a5")
ARCH_WORDS = (*ARCH_NAMES, "a2a3")
"""What a module may state: pypto writes the last."""

_A5_DEVICES = ("Ascend950", "Ascend910_95")
_ARCH_IN_TEXT = re.compile(r'pto\.target_arch"?\s*=\s*"(\w+)"')
_STRING = r'"(?:[^"\\]|\\.)*+"?'
# Between the brackets of an unknown dialect's attribute or type, `//` begins no comment.
_BODY = rf'[#!][\w.$]++<(?:->|{_STRING}|[^<>"])*+>'
_CODE_OF_LINE = re.compile(rf'(?:{_BODY}|[^"/]|{_STRING}|/(?!/))*+')
ENTRY_MARKS = ("pto.entry", "pto.kernel", "hacc.entry", "pto.aicore")
"""The attributes that make a function a kernel's entry."""


class Arch(StrEnum):
    """A2 and A3 have the same rules, so `A3` stands for both."""

    A3 = "a3"
    A5 = "a5"

    @property
    def label(self) -> str:
        return "A5" if self is Arch.A5 else "A2/A3"

    @property
    def other(self) -> "Arch":
        return Arch.A3 if self is Arch.A5 else Arch.A5

    @staticmethod
    def named(name: str) -> "Arch":
        """Like ptoas, take every name but `a5` (pypto writes `a2a3`) for A3."""
        return Arch.A5 if name.lower() == "a5" else Arch.A3

    @staticmethod
    def chosen(name: str) -> "Arch":
        """The architecture that a caller asks for, where a wrong name is a mistake."""
        if name not in ARCH_NAMES:
            raise ValueError(f"arch is 'a2', 'a3' or 'a5', not {name!r}")
        return Arch.named(name)


def sniff_arch(text: str) -> Arch:
    """The first architecture that the text names outside a comment. Types need it before they are read."""
    start = 0
    while match := _ARCH_IN_TEXT.search(text, start):
        code = _CODE_OF_LINE.match(text, text.rfind("\n", 0, match.start()) + 1, match.end())
        if code and code.end() == match.end():
            return Arch.named(match[1])
        start = text.find("\n", match.end()) + 1 or len(text)
    return Arch.A3


def arch_of_parser(parser: AttrParser) -> Arch:
    """Our parser is told its architecture; a host's stock parser learns it from its text, once."""
    state = vars(parser)
    if "pto_arch" not in state:
        state["pto_arch"] = sniff_arch(parser.lexer.input.content)
    arch: Arch = state["pto_arch"]
    return arch


def _stated(op: Operation) -> Arch | None:
    device = op.attributes.get("pto.device-spec")
    if isinstance(device, StringAttr) and device.data.startswith(_A5_DEVICES):
        return Arch.A5
    name = op.attributes.get(ARCH_ATTRIBUTE)
    return Arch.named(name.data) if isinstance(name, StringAttr) else None


def is_also_a3(module: ModuleOp) -> bool:
    """ptoas verifies a file twice: for the file's target, then by what each op's nearest module states."""
    return module.parent is not None and _stated(module) is None and arch_of(module) is Arch.A5


def _first_to_name_arch(module: Operation) -> Operation | None:
    """The first module or function within `module` that names an architecture."""
    stack = [iter([module])]
    while stack:
        if (op := next(stack[-1], None)) is None:
            stack.pop()
        elif isinstance(op.attributes.get(ARCH_ATTRIBUTE), StringAttr):
            return op
        elif isinstance(op, ModuleOp):
            stack.append(each for region in op.regions for block in region.blocks for each in block.ops)
    return None


def _arch_of_file(root: ModuleOp, *, afresh: bool) -> Arch:
    """Every op of a file may ask, so the search is kept until the ops at the top level change at an end.

    Asking about the root itself, as each verification does first, always searches again.
    """
    block = root.regions[0].first_block if root.regions else None
    ends = block and (block.first_op, block.last_op)
    known_ends, holder = vars(root).get("_pto_arch_holder", ((), None))
    if afresh or known_ends != ends or (holder is not None and not root.is_ancestor(holder)):
        holder = _first_to_name_arch(root)
        vars(root)["_pto_arch_holder"] = ends, holder
    name = holder and holder.attributes.get(ARCH_ATTRIBUTE)
    return Arch.named(name.data) if isinstance(name, StringAttr) else Arch.A3


def arch_of(op: Operation) -> Arch:
    """What the nearest module states; failing that, what the file names first; failing that, A3."""
    current = op
    while True:
        if isinstance(current, ModuleOp) and (arch := _stated(current)):
            return arch
        if (parent := current.parent_op()) is None:
            break
        current = parent
    return _arch_of_file(current, afresh=current is op) if isinstance(current, ModuleOp) else Arch.A3
