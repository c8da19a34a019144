"""Read a kernel that is written in Python, without running it."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence
from contextlib import ExitStack
from contextvars import Context
from typing import Any, NamedTuple, NoReturn

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp
from xdsl.ir import Attribute, OpResult
from xdsl.parser import ForwardDeclaredValue

from ptodialect._xdsl import exact_name, set_exact_name
from ptodialect.builders.affine import Affine
from ptodialect.builders.caller import interpreted_place, shown
from ptodialect.builders.control import Module
from ptodialect.builders.regions import Body, Scope
from ptodialect.builders.value import Value
from ptodialect.diagnostics import Error, Note, Position, closest, error, hint
from ptodialect.ir.cases import Case
from ptodialect.parser.errors import shortened
from ptodialect.parser.limits import MAX_ALIAS_EXPANSION, MAX_ATTRIBUTE_DEPTH
from ptodialect.printers.python import subset
from ptodialect.printers.python.source import PythonSource, parse_python
from ptodialect.printers.python.subset import Api, LimitError, MistakeError, OutsideError
from ptodialect.printers.python.variables import name_for

_ADVICE = "the file is read, never run; to use all of Python, import the file instead and take its `module`"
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
# What one item of a Python list counts for, in characters of MLIR: it is converted anew at each use.
_ITEM_SIZE = 128
_MAX_DEPTH = MAX_ATTRIBUTE_DEPTH + 10


class _Sized(NamedTuple):
    """A value, and its size with every name in it expanded: a small file must not build a huge module."""

    value: Any
    size: int = 1
    depth: int = 0


def from_python(source: str | bytes, *, filename: str = "<string>") -> ModuleOp:
    """The module that this Python would bind to `module`. Raises `Error` at what is outside the subset."""
    if not isinstance(source, str | bytes):
        raise TypeError(f"from_python needs Python source as str or bytes, not {type(source).__name__}")
    text, tree = parse_python(source, filename)
    # In a context of its own, it adds nothing to a module that the caller is building.
    return Context().run(_Interpreter(text).run, tree)


class _Interpreter:
    def __init__(self, source: PythonSource) -> None:
        self._source = source
        self._names: dict[str, _Sized] = {}
        self._budget = MAX_ALIAS_EXPANSION + _ITEM_SIZE * len(source.text)
        self._node: ast.stmt | ast.expr = ast.Pass(lineno=1, col_offset=0)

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
        except Exception as fault:
            # Python's operators and xDSL's attributes refuse with exceptions of many kinds.
            self._fail("python-call", shortened(str(fault) or type(fault).__name__, 600))
        return self._module()

    def _module(self) -> ModuleOp:
        module = self._names.get("module", _Sized(None)).value
        if not isinstance(module, ModuleOp) or module.parent is not None:
            where = Position(self._source.name, 1, 1, self._source)
            advice = hint("build it under `with ops.module() as module:`")
            raise Error(
                [error("python-subset", where, "the file binds no module to the name `module`", advice)]
            )
        for op in module.walk():
            if any(isinstance(operand, ForwardDeclaredValue) for operand in op.operands):
                raise Error([error("python-call", op, "this op uses an ops.forward that is never resolved")])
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

    def _spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise LimitError(f"names and constants expand to more than {MAX_ALIAS_EXPANSION >> 20} MB")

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
                old = self._name(target)
                if isinstance(old.value, list):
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
            value: Any
            if (origin, alias.name) == ("ptodialect", "ops") or (
                origin is None and alias.name == "ptodialect.ops" and alias.asname
            ):
                value = Api()
            elif origin == "ptodialect.ops" and alias.name != "*":
                value = subset.member(Api(), alias.name)
            elif origin == "__future__":
                continue
            else:
                self._refuse(node, "any import but `from ptodialect import ops`, or of names from it")
            self._names[alias.asname or alias.name] = _Sized(value)

    def _enter(self, node: ast.With) -> None:
        with ExitStack() as stack:
            for item in node.items:
                manager = self._evaluate(item.context_expr).value
                self._at(item.context_expr)
                if not isinstance(manager, Module | Scope | Body):
                    raise MistakeError(f"`with` needs an op with a region, or a block, not {shown(manager)}")
                entered = stack.enter_context(manager)
                if item.optional_vars is not None:
                    self._bind(item.optional_vars, _Sized(entered))
            self._execute_all(node.body)

    def _bind(self, target: ast.expr, sized: _Sized) -> None:
        value = sized.value
        if isinstance(target, ast.Name):
            self._names[target.id] = sized
            _name_after(target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            if not isinstance(value, tuple | list) or len(value) != len(target.elts):
                self._at(target)
                raise MistakeError(f"cannot unpack {shown(value)} into {len(target.elts)} names")
            for part, item in zip(target.elts, value, strict=True):
                self._bind(part, _part_of(sized, item))
        else:
            self._refuse(target, "an assignment to anything but a name")

    # Expressions

    def _evaluate(self, node: ast.expr) -> _Sized:
        match node:
            case ast.Name():
                return self._name(node)
            case ast.Attribute():
                owner = self._evaluate(node.value)
                self._at(node)
                found = _part_of(owner, subset.member(owner.value, node.attr))
                self._spend(found.size)
                return found
            case ast.Call():
                return self._call(node)
            case ast.Constant() if node.value is not ...:
                self._node = node
                return _measured(subset.bounded(node.value))
            case ast.List() | ast.Tuple():
                items = self._items(node.elts)
                return _collected(
                    (list if isinstance(node, ast.List) else tuple)(each.value for each in items), items
                )
            case ast.Dict():
                return self._dictionary(node)
            case ast.BinOp():
                return self._operate(node, node.op, self._evaluate(node.left), self._evaluate(node.right))
            case ast.UnaryOp():
                operand = self._evaluate(node.operand)
                self._at(node)
                return _part_of(operand, subset.UNARY[type(node.op)](operand.value))
            case ast.Subscript():
                return self._subscript(node)
            case ast.Compare() | ast.BoolOp() | ast.IfExp():
                return self._logic(node)
        self._refuse(node)

    def _name(self, node: ast.Name) -> _Sized:
        self._node = node
        if (found := self._names.get(node.id)) is not None:
            self._spend(found.size)
            return found
        if node.id in subset.BUILTINS:
            return _Sized(subset.BUILTINS[node.id])
        if node.id in dir(builtins) or (node.id.startswith("__") and node.id.endswith("__")):
            self._refuse(node, f"Python's own '{shortened(node.id)}'")
        meant = closest(node.id, list(self._names)[-2000:])
        raise MistakeError(
            f"the name '{shortened(node.id)}' is not defined" + f"; did you mean '{meant}'?" * bool(meant)
        )

    def _items(self, nodes: Sequence[ast.expr]) -> list[_Sized]:
        items = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                items.append(self._evaluate(node))
            elif isinstance((whole := self._evaluate(node.value)).value, list | tuple):
                share = whole._replace(size=whole.size // (len(whole.value) or 1) + 1)
                items += [share._replace(value=item) for item in whole.value]
            else:
                self._refuse(node, "a `*` before anything but a list or a tuple")
        return items

    def _dictionary(self, node: ast.Dict) -> _Sized:
        entries, parts = {}, []
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            if key_node is None or not isinstance((key := self._evaluate(key_node)).value, str):
                self._refuse(key_node or value_node, "a dict with anything but strings for keys")
            value = self._evaluate(value_node)
            entries[key.value] = value.value
            parts += [key, value]
        return _collected(entries, parts)

    def _call(self, node: ast.Call) -> _Sized:
        function = self._evaluate(node.func).value
        args = self._items(node.args)
        keywords = {}
        for keyword in node.keywords:
            if keyword.arg is None or keyword.arg in keywords:
                self._refuse(keyword.value, "`**`, or a keyword that is given twice")
            keywords[keyword.arg] = self._evaluate(keyword.value)
        self._at(node)
        if not callable(function):
            raise MistakeError(f"cannot call {shown(function)}")
        is_builtin = any(function is each for each in subset.BUILTINS.values())
        is_enum = isinstance(function, type) and issubclass(function, Case)
        if (is_builtin or is_enum) and (keywords or not all(map(_is_simple, (each.value for each in args)))):
            self._refuse(
                node, f"{function.__name__} on anything but numbers, short strings and lists of them"
            )
        if isinstance(function, type) and not (is_builtin or is_enum):
            self._refuse(node, f"a call of the class {function.__name__}")
        result = function(
            *(each.value for each in args), **{key: each.value for key, each in keywords.items()}
        )
        return self._result(subset.bounded(result), [*args, *keywords.values()])

    def _result(self, value: Any, parts: Sequence[_Sized]) -> _Sized:
        """Types, attributes and affine expressions hold what they were made of."""
        if not isinstance(value, Attribute | Affine):
            return _measured(value)
        size = 8 + sum(_converted_size(part) for part in parts)
        if isinstance(value, DenseIntOrFPElementsAttr):
            self._spend(4 * len(value.data.data))
            size += len(value.data.data) // 64
        depth = max(
            (part.depth + (not isinstance(part.value, list | tuple | dict)) for part in parts), default=1
        )
        return _checked(_Sized(value, size, 0 if isinstance(value, Affine) else depth))

    def _operate(self, node: ast.stmt | ast.expr, sort: ast.AST, lhs: _Sized, rhs: _Sized) -> _Sized:
        self._at(node)
        value = subset.compute(type(sort), lhs.value, rhs.value)
        if not isinstance(value, list | tuple):
            return self._result(value, [lhs, rhs])
        size = lhs.size + rhs.size
        if isinstance(sort, ast.Mult):
            size *= max(rhs.value if isinstance(rhs.value, int) else lhs.value, 1)
        self._spend(size)
        return _Sized(value, size, max(lhs.depth, rhs.depth))

    def _subscript(self, node: ast.Subscript) -> _Sized:
        whole, key = self._evaluate(node.value), self._evaluate(node.slice).value
        self._at(node)
        if not isinstance(key, str if isinstance(whole.value, dict) else int) or not isinstance(
            whole.value, list | tuple | dict
        ):
            self._refuse(node, "any subscript but one item of a list, a tuple or a dict")
        try:
            return _part_of(whole, whole.value[key])
        except LookupError:
            raise MistakeError(f"{shown(whole.value)} has no item {shown(key)}") from None

    def _logic(self, node: ast.Compare | ast.BoolOp | ast.IfExp) -> _Sized:
        if isinstance(node, ast.IfExp):
            return self._evaluate(node.body if self._holds(node, self._evaluate(node.test)) else node.orelse)
        if isinstance(node, ast.BoolOp):
            for part in node.values[:-1]:
                if self._holds(node, result := self._evaluate(part)) == isinstance(node.op, ast.Or):
                    return result
            return self._evaluate(node.values[-1])
        lhs = self._evaluate(node.left)
        for count, (sort, part) in enumerate(zip(node.ops, node.comparators, strict=True), 1):
            result = self._operate(node, sort, lhs, lhs := self._evaluate(part))
            if count < len(node.ops) and not self._holds(node, result):
                break
        return result

    def _holds(self, node: ast.expr, condition: _Sized) -> bool:
        self._at(node)
        return bool(condition.value)


def _is_simple(value: Any, *, is_nested: bool = False) -> bool:
    if isinstance(value, list | tuple) and not is_nested:
        return all(_is_simple(item, is_nested=True) for item in value)
    return isinstance(value, int | float | Value) or (isinstance(value, str) and len(value) < 1000)


def _checked(sized: _Sized) -> _Sized:
    if sized.depth > _MAX_DEPTH:
        raise LimitError(f"lists, types and attributes are nested more than {MAX_ATTRIBUTE_DEPTH} deep")
    return sized


def _measured(value: Any) -> _Sized:
    return _Sized(value, len(value) + 1 if isinstance(value, str | bytes) else 1)


def _collected(value: Any, items: Sequence[_Sized]) -> _Sized:
    size = sum(each.size + _ITEM_SIZE for each in items)
    return _checked(_Sized(value, size, 1 + max((each.depth for each in items), default=0)))


def _converted_size(part: _Sized) -> int:
    """Once a list is part of an attribute, its own items are not converted again."""
    is_collection = isinstance(part.value, list | tuple | dict)
    return max(part.size - (_ITEM_SIZE - 4) * len(part.value), 1) if is_collection else part.size


def _part_of(whole: _Sized, part: Any) -> _Sized:
    """Something within `whole`, or made from it."""
    return (
        whole._replace(value=part)
        if isinstance(part, Attribute | Affine | list | tuple | dict)
        else _measured(part)
    )


def _name_after(variable: str, bound: object) -> None:
    """Name a value, a block or all the results of an op after the first variable that holds it."""
    named: Sequence[Any] = ()
    if isinstance(bound, Value | Body):
        named = [bound.ssa if isinstance(bound, Value) else bound.block]
    elif (
        isinstance(bound, tuple)
        and bound
        and isinstance(bound[0], Value)
        and isinstance(bound[0].ssa, OpResult)
    ):
        results = bound[0].ssa.op.results
        if exact_name(results[0]) is None and [getattr(each, "ssa", None) for each in bound] == [*results]:
            named = results
    for each in named:
        if exact_name(each) is None:
            set_exact_name(each, name_for(variable))
