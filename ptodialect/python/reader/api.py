"""Read a kernel that is written in Python, without running it."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence
from contextlib import ExitStack
from contextvars import Context
from typing import Any, NoReturn

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp
from xdsl.ir import Block, OpResult, SSAValue

from ptodialect._xdsl import exact_name, set_exact_name
from ptodialect.diagnostics import Error, Note, Position, closest, error, hint
from ptodialect.ir.wording import counted
from ptodialect.parser.api import parse
from ptodialect.parser.errors import shortened
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.printers.python.variables import name_for
from ptodialect.python.builders.caller import interpreted_place, shown
from ptodialect.python.builders.control import Module
from ptodialect.python.builders.generic import refuse_unresolved
from ptodialect.python.builders.regions import Body, Scope
from ptodialect.python.builders.value import Value
from ptodialect.python.reader import subset
from ptodialect.python.reader.budget import TOO_DEEP, Budget
from ptodialect.python.reader.source import PythonSource, parse_python
from ptodialect.python.reader.subset import Api, LimitError, MistakeError, OutsideError

_ADVICE = "the file is read, never run; to use all of Python, pass --exec, or import it and take its `module`"
_MAIN_GUARD = ast.dump(ast.parse('__name__ == "__main__"', mode="eval").body)
_WORDS = {
    "ClassDef": "a class",
    "DictComp": "a comprehension",
    "For": "a Python loop (ops.for_ builds one that runs on the device)",
    "FunctionDef": "a Python function (ops.func builds a kernel)",
    "GeneratorExp": "a comprehension",
    "If": "a Python `if` (ops.if_ builds one that runs on the device)",
    "JoinedStr": "an f-string",
    "ListComp": "a comprehension",
    "While": "a Python loop (ops.while_ builds one that runs on the device)",
}
_MOST_SUGGESTED = 2000


def from_python(source: str | bytes, *, filename: str = "<string>") -> ModuleOp:
    """The module that this Python would bind to `module`. Raises `Error` at what is outside the subset."""
    if not isinstance(source, str | bytes):
        raise TypeError(f"from_python needs Python source as str or bytes, not {type(source).__name__}")
    text, tree = parse_python(source, filename)
    # In a context of its own, it adds nothing to a module that the caller is building.
    return Context().run(_Interpreter(text).run, tree)


def _is_past_a_limit(module: ModuleOp) -> bool:
    try:
        parse(to_mlir(module))
    except Error as fault:
        return fault.diagnostics[0].code == "input-limit"
    return False


class _Interpreter:
    def __init__(self, source: PythonSource) -> None:
        self._source = source
        self._names: dict[str, Any] = {}
        self._package_names: set[str] = set()
        self._budget = Budget(len(source.text))
        self._node: ast.stmt | ast.expr = ast.Pass(lineno=1, col_offset=0)
        self._deepest: ast.stmt | ast.expr | None = None

    def run(self, tree: ast.Module) -> ModuleOp:
        try:
            self._execute_all(tree.body)
        except Error:
            raise
        except OutsideError as fault:
            self._fail("python-subset", f"the reader does not take {fault}", hint(_ADVICE))
        except LimitError as fault:
            self._fail("input-limit", str(fault))
        except RecursionError:
            self._fail("input-limit", "this is nested too deeply to read")
        except OverflowError:
            self._fail("python-call", "this number is too large")
        except Exception as fault:
            # Python's operators and xDSL's attributes refuse with exceptions of many kinds.
            self._fail("python-call", shortened(str(fault) or type(fault).__name__, 600))
        return self._module()

    def _module(self) -> ModuleOp:
        module = self._names.get("module")
        if not isinstance(module, ModuleOp) or module.parent is not None:
            where = Position(self._source.name, 1, 1, self._source)
            advice = hint(
                "build it under `with ops.module() as module:`; --exec FILE:NAME takes another name"
            )
            raise Error(
                [error("python-subset", where, "the file binds no module to the name `module`", advice)]
            )
        refuse_unresolved(module)
        if self._deepest is not None and _is_past_a_limit(module):
            self._node = self._deepest
            self._fail("input-limit", TOO_DEEP)
        return module

    def _fail(self, code: str, message: str, *notes: Note) -> NoReturn:
        where = self._source.position(self._source.offset_of(self._node))
        raise Error([error(code, where, message, *notes)]) from None

    def _at(self, node: ast.stmt | ast.expr) -> None:
        """What happens next, happens here."""
        self._node = node
        interpreted_place.set((self._source, self._source.offset_of(node)))

    def _refuse(self, node: ast.stmt | ast.expr, what: str | None = None) -> NoReturn:
        self._at(node)
        sort = "statement" if isinstance(node, ast.stmt) else "expression"
        raise OutsideError(what or _WORDS.get(type(node).__name__, f"this kind of {sort}"))

    # Statements

    def _execute_all(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._node = statement
            self._execute(statement)

    def _execute(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                value = self._evaluate(node.value)
                for target in node.targets:
                    self._bind(target, value)
            case ast.Expr():
                self._evaluate(node.value)
            case ast.With():
                self._enter(node)
            case ast.AnnAssign(value=ast.expr() as expression):
                self._bind(node.target, self._evaluate(expression))
            case ast.AugAssign(target=ast.Name() as target):
                if isinstance(old := self._name(target), list):
                    self._refuse(node, "a change to a list")
                self._bind(target, self._operate(node, node.op, old, self._evaluate(node.value)))
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.If() if ast.dump(node.test) == _MAIN_GUARD:
                # As when the file is imported.
                self._execute_all(node.orelse)
            case ast.Pass():
                pass
            case _:
                self._refuse(node)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        origin = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else None
        for alias in node.names:
            is_renamed_module = origin is None and alias.name == "ptodialect.ops" and alias.asname
            if is_renamed_module or (origin, alias.name) == ("ptodialect", "ops"):
                self._names[alias.asname or alias.name] = Api()
            elif origin == "ptodialect.ops" and alias.name != "*":
                self._names[alias.asname or alias.name] = subset.member(Api(), alias.name)
            elif origin is None and alias.name == "ptodialect":
                # A kernel's file often needs it under the main guard. Anywhere else, its use is refused.
                self._names.pop(name := alias.asname or alias.name, None)
                self._package_names.add(name)
            elif origin != "__future__":
                self._refuse(node, "any import but `from ptodialect import ops`, or of names from it")

    def _enter(self, node: ast.With) -> None:
        with ExitStack() as stack:
            for item in node.items:
                manager = self._evaluate(item.context_expr)
                self._at(item.context_expr)
                if not isinstance(manager, Module | Scope | Body):
                    raise MistakeError(f"`with` needs an op with a region, or a block, not {shown(manager)}")
                entered = stack.enter_context(manager)
                if item.optional_vars is not None:
                    self._bind(item.optional_vars, entered)
            self._execute_all(node.body)

    def _bind(self, target: ast.expr, value: object) -> None:
        if isinstance(target, ast.Name):
            self._names[target.id] = value
            _name_after(target.id, value)
        elif not isinstance(target, ast.Tuple | ast.List):
            self._refuse(target, "an assignment to anything but a name")
        elif any(isinstance(part, ast.Starred) for part in target.elts):
            self._refuse(target, "a `*` among the names that are assigned to")
        elif isinstance(value, tuple | list) and len(value) == len(target.elts):
            for part, item in zip(target.elts, value, strict=True):
                self._bind(part, item)
        else:
            self._at(target)
            raise MistakeError(f"cannot unpack {shown(value)} into {counted(len(target.elts), 'name')}")

    # Expressions

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Name():
                return self._name(node)
            case ast.Attribute():
                owner = self._evaluate(node.value)
                self._at(node)
                return subset.member(owner, node.attr)
            case ast.Call():
                return self._call(node)
            case ast.Constant() if node.value is not ...:
                self._node = node
                return subset.bounded(node.value)
            case ast.List():
                return self._made(node, self._items(node.elts))
            case ast.Tuple():
                return self._made(node, tuple(self._items(node.elts)))
            case ast.Dict():
                return self._made(node, dict(map(self._entry, node.keys, node.values)))
            case ast.BinOp():
                return self._operate(node, node.op, self._evaluate(node.left), self._evaluate(node.right))
            case ast.UnaryOp():
                operand = self._evaluate(node.operand)
                self._at(node)
                return self._made(node, subset.UNARY[type(node.op)](operand))
            case ast.Subscript():
                return self._subscript(node)
            case ast.Compare() | ast.BoolOp() | ast.IfExp():
                return self._logic(node)
        self._refuse(node)

    def _made(self, node: ast.stmt | ast.expr, value: object) -> Any:
        self._node = node
        if self._budget.admit(subset.bounded(value)):
            self._deepest = node
        return value

    def _name(self, node: ast.Name) -> Any:
        name = node.id
        if name in self._names:
            return self._names[name]
        if name in self._package_names:
            self._refuse(node, f"a use of '{shortened(name)}' outside `if __name__ == \"__main__\":`")
        if name in subset.BUILTINS:
            return subset.BUILTINS[name]
        if hasattr(builtins, name) or (name.startswith("__") and name.endswith("__")):
            self._refuse(node, f"Python's own '{shortened(name)}'")
        self._at(node)
        meant = closest(name, [each for each in list(self._names)[-_MOST_SUGGESTED:] if len(each) < 100])
        advice = f"; did you mean '{meant}'?" if meant else ""
        raise MistakeError(f"the name '{shortened(name)}' is not defined{advice}")

    def _items(self, nodes: Sequence[ast.expr]) -> list[Any]:
        items = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                items.append(self._evaluate(node))
            elif isinstance(whole := self._evaluate(node.value), list | tuple):
                self._at(node)
                self._budget.spend([whole])
                items += whole
            else:
                self._refuse(node, "a `*` before anything but a list or a tuple")
        return items

    def _entry(self, key_node: ast.expr | None, value_node: ast.expr) -> tuple[str, Any]:
        if key_node is None or not isinstance(key := self._evaluate(key_node), str):
            self._refuse(key_node or value_node, "a dict with anything but strings for keys")
        return key, self._evaluate(value_node)

    def _call(self, node: ast.Call) -> Any:
        function, args, keywords = self._evaluate(node.func), self._items(node.args), {}
        for keyword in node.keywords:
            if keyword.arg is None or keyword.arg in keywords:
                self._refuse(keyword.value, "`**`, or a keyword that is given twice")
            keywords[keyword.arg] = self._evaluate(keyword.value)
        self._at(node)
        self._budget.spend([*args, *keywords.values()])
        subset.check_call(function, args, keywords)
        result = self._made(node, function(*args, **keywords))
        if isinstance(result, DenseIntOrFPElementsAttr):
            # One number may have filled megabytes.
            self._budget.spend([result])
        return result

    def _operate(self, node: ast.stmt | ast.expr, sort: ast.AST, lhs: object, rhs: object) -> Any:
        self._at(node)
        result = self._made(node, subset.compute(type(sort), lhs, rhs))
        self._budget.spend([result, *(side for side in (lhs, rhs) if isinstance(side, str))])
        return result

    def _subscript(self, node: ast.Subscript) -> Any:
        if isinstance(whole := self._evaluate(node.value), Value):
            parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            keys = tuple(map(self._slice, parts))
            self._at(node)
            self._budget.spend([whole])
            return whole[keys]
        key = None if isinstance(node.slice, ast.Slice) else self._evaluate(node.slice)
        if not isinstance(key, str if isinstance(whole, dict) else int) or type(whole) not in (
            list,
            tuple,
            dict,
        ):
            self._refuse(node, "any subscript but a value's, or one item of a list, a tuple or a dict")
        try:
            return whole[key]
        except LookupError:
            self._at(node)
            raise MistakeError(f"{shown(whole)} has no item {shown(key)}") from None

    def _slice(self, node: ast.expr) -> Any:
        if not isinstance(node, ast.Slice):
            return self._evaluate(node)
        return slice(*(part and self._evaluate(part) for part in (node.lower, node.upper, node.step)))

    def _logic(self, node: ast.Compare | ast.BoolOp | ast.IfExp) -> Any:
        if isinstance(node, ast.IfExp):
            return self._evaluate(node.body if self._holds(node, self._evaluate(node.test)) else node.orelse)
        if isinstance(node, ast.BoolOp):
            for part in node.values[:-1]:
                if self._holds(node, result := self._evaluate(part)) == isinstance(node.op, ast.Or):
                    return result
            return self._evaluate(node.values[-1])
        lhs = self._evaluate(node.left)
        for count, (sort, part) in enumerate(zip(node.ops, node.comparators, strict=True), 1):
            rhs = self._evaluate(part)
            result, lhs = self._operate(node, sort, lhs, rhs), rhs
            if count < len(node.ops) and not self._holds(node, result):
                break
        return result

    def _holds(self, node: ast.expr, condition: object) -> bool:
        self._at(node)
        return bool(condition)


def _all_results(bound: object) -> Sequence[SSAValue]:
    """The results of one op, if this tuple holds just those and they have no name yet."""
    first = bound[0] if isinstance(bound, tuple) and bound else None
    if not (isinstance(first, Value) and isinstance(first.ssa, OpResult) and exact_name(first.ssa) is None):
        return ()
    assert isinstance(bound, tuple)
    results = first.ssa.op.results
    is_whole = len(bound) == len(results) and all(
        getattr(bound[i], "ssa", None) is results[i] for i in (0, -1)
    )
    return results if is_whole else ()


def _name_after(variable: str, bound: object) -> None:
    """Name a value, a block or all the results of an op after the first variable that holds it."""
    if (name := name_for(variable)) is None:
        return
    named: Sequence[SSAValue | Block] = _all_results(bound)
    if isinstance(bound, Value | Body):
        named = [bound.ssa if isinstance(bound, Value) else bound.block]
    for each in named:
        if exact_name(each) is None:
            set_exact_name(each, name)
