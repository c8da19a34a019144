"""Whole modules: solved ops, standard ops and unknown ones, within functions and nested control flow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar, cast

from hypothesis import strategies as st
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    FunctionType,
    IndexType,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
    VectorType,
    f32,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from ptodialect._xdsl import set_exact_name
from ptodialect.fuzz import values
from ptodialect.fuzz.comparison import blocks_of, values_in
from ptodialect.fuzz.ops import candidates, op_classes
from ptodialect.fuzz.showing import noted
from ptodialect.fuzz.single_op.candidate import Candidate
from ptodialect.fuzz.single_op.samples import pool
from ptodialect.fuzz.single_op.search import simplest
from ptodialect.fuzz.spellings import value_names, words
from ptodialect.ir.declaration import SEGMENTS
from ptodialect.ir.dialect import find_op
from ptodialect.ir.op import Op
from ptodialect.ir.rules.terms import Constant
from ptodialect.ir.standard.lookup import find_standard_op, unregistered_op
from ptodialect.ir.target import ARCH_ATTRIBUTE, Arch
from ptodialect.ir.versions import VERSION_ATTRIBUTE
from ptodialect.standard.declaration import create, inherent_names

T = TypeVar("T")

_MOST_STATEMENTS = 14
_DEEPEST = 3
_INDEX = IndexType()
_SPELLINGS = {Arch.A3: ("a3", None, "a2", "a2a3"), Arch.A5: ("a5",)}
_UNKNOWN_OPS = ("my.op", "my.nested.op", "my.op with a space")
_OVERFLOW = "#arith.overflow<none>, #arith.overflow<nsw>, #arith.overflow<nsw, nuw>"
_FAST_MATH = "#arith.fastmath<none>, #arith.fastmath<fast>, #arith.fastmath<nnan,ninf>"
_INTEGERS, _FLOATS = "i32, index, i1, i64, vector<2xi8>", "f32, bf16, f64, vector<2xf16>"
# Ops whose operands and result have one type: names, operand count, types, and a property's values.
_UNIFORM = (
    ("arith.addi arith.subi arith.muli arith.shli", 2, _INTEGERS, ("overflowFlags", _OVERFLOW)),
    ("arith.andi arith.xori arith.divsi arith.remui arith.floordivsi arith.maxsi", 2, _INTEGERS, None),
    ("arith.addf arith.divf arith.remf arith.maximumf math.powf", 2, _FLOATS, ("fastmath", _FAST_MATH)),
    ("arith.negf math.sqrt math.exp", 1, _FLOATS, ("fastmath", _FAST_MATH)),
)
_CASTS = {
    "arith.index_cast": "i64, index",
    "arith.index_castui": "index, i32",
    "arith.extsi": "i1, i32",
    "arith.trunci": "i64, i32",
    "arith.sitofp": "i32, f32",
    "arith.truncf": "f32, bf16",
    "arith.bitcast": "f32, i32",
    "builtin.unrealized_conversion_cast": "index, !pto.ptr<f32>",
}


def _make(
    name: str,
    operands: Sequence[SSAValue] = (),
    results: Sequence[Attribute] = (),
    *,
    successors: Sequence[Block] = (),
    regions: Sequence[Region] = (),
    **properties: Attribute,
) -> Operation:
    kind = find_op(name) or find_standard_op(name) or unregistered_op(name)
    return create(
        kind, properties, {}, operands=operands, result_types=results, successors=successors, regions=regions
    )


def _segments(*groups: Sequence[SSAValue]) -> dict[str, Any]:
    return {SEGMENTS: DenseArrayBase.from_list(i32, [len(group) for group in groups])}


def _context_of(op: type[Op]) -> set[type]:
    """The kinds of term by which an op's rules see past its own types and properties."""
    rules = op.declaration().contextual_rules
    return {type(term) for rule in rules for term in rule.walk() if not term.local}


class _Composer:
    """Draws one module. Nothing is filtered: a value that is needed and missing becomes an argument."""

    def __init__(self, draw: st.DrawFn, arch: Arch, solved: st.SearchStrategy[Candidate]) -> None:
        self.draw, self.solved = draw, solved
        # A newer type would date the module, and its version may lack the other ops. Solved ops bring those.
        self.types = values.types(arch=arch).map(lambda t: i32 if getattr(t, "newer_form", None) else t)
        self.attributes = values.attributes(arch=arch)
        self.module = ModuleOp([])
        self.functions: dict[str, FunctionType] = {}
        self.statements_left = _MOST_STATEMENTS
        self.depth = 0
        self.entry = self.block = Block()
        self.visible: list[SSAValue] = []

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.draw(_indices(len(choices)))]

    def one_in(self, count: int) -> bool:
        return self.pick(range(count)) == count - 1

    def repeat(self, action: Callable[[], None], most: int, *, least: int = 0) -> None:
        # As an element of a list, the draws of one action can be shrunk away together.
        self.draw(st.lists(st.none().map(lambda _: action()), min_size=least, max_size=most))

    def some_types(self) -> list[Attribute]:
        return self.draw(st.lists(st.sampled_from((i32, f32, _INDEX)) | self.types, max_size=2))

    def value(self, type: Attribute, *, fresh: bool = False) -> SSAValue:
        known = [value for value in (*self.visible[::-1], *self.entry.args) if value.type == type]
        found = None if fresh else self.pick([*known, None])
        return found or self.entry.insert_arg(type, len(self.entry.args))

    def values(self, types: Iterable[Attribute]) -> list[SSAValue]:
        return [self.value(type) for type in types]

    def add(self, op: Operation) -> Operation:
        self.block.add_op(op)
        self.visible += op.results
        return op

    # Functions and regions

    def function(self) -> None:
        name = self.draw(st.just("f") | words)
        while name in self.functions:
            name += "_"
        results = self.some_types()
        self.entry = self.block = Block()
        self.visible = []
        body = Region(self.entry)
        self.statements()
        self.repeat(self.branch, 2)
        self.add(_make("func.return", self.values(results)))
        self.functions[name] = type = FunctionType.from_lists(self.entry.arg_types, results)
        function = _make("func.func", regions=[body], sym_name=StringAttr(name), function_type=type)
        if self.one_in(4):
            function.properties["sym_visibility"] = StringAttr("private")
        if self.entry.args and self.one_in(4):
            marks = [{"my.mark": self.draw(self.attributes)}, *[{}] * (len(self.entry.args) - 1)]
            function.properties["arg_attrs"] = ArrayAttr(map(DictionaryAttr, marks))
        self.module.body.block.add_op(function)

    def branch(self) -> None:
        """End the block and begin the next, to which every path leads, some by a detour or a loop."""
        region = cast(Region, self.block.parent)
        after, side = Block(arg_types=self.some_types()), Block(arg_types=self.some_types())
        onward = self.values(after.arg_types)
        if (shape := self.pick(("straight", "detour", "loop", "switch"))) == "straight":
            self.add(_make("cf.br", onward, successors=[after]))
            region.add_block(after)
        else:
            if shape == "switch":
                self.switch(onward, after, side)
            else:
                self.either(onward, after, side)
            # With `after` first, what it uses from a later branch's detour is defined further down the text.
            region.add_block(self.pick(([side, after], [after, side])))
            visible, self.block = self.visible, side
            self.visible = [*visible, *side.args]
            self.statements(least=0)
            onward = self.values(after.arg_types)
            if shape == "loop":
                self.either(onward, after, side)
            else:
                self.add(_make("cf.br", onward, successors=[after]))
            self.visible = visible
        self.block = after
        self.visible += after.args
        self.statements(least=0)

    def either(self, onward: list[SSAValue], after: Block, side: Block) -> None:
        groups = [self.value(i1)], onward, self.values(side.arg_types)
        operands = [value for group in groups for value in group]
        self.add(_make("cf.cond_br", operands, successors=[after, side], **_segments(*groups)))

    def switch(self, onward: list[SSAValue], after: Block, side: Block) -> None:
        groups = [self.value(i32)], onward, self.values(side.arg_types)
        cases = DenseIntOrFPElementsAttr.from_list(VectorType(i32, [1]), [self.pick((0, 7, -1))])
        properties: dict[str, Any] = _segments(*groups) | {
            "case_values": cases,
            "case_operand_segments": DenseArrayBase.from_list(i32, [len(groups[2])]),
        }
        operands = [value for group in groups for value in group]
        self.add(_make("cf.switch", operands, successors=[after, side], **properties))

    def region(
        self, arguments: Sequence[Attribute] = (), end: str | None = None, gives: Sequence[Attribute] = ()
    ) -> Region:
        outer = self.block, self.visible
        region = Region(block := Block(arg_types=arguments))
        self.block, self.visible = block, [*self.visible, *block.args]
        self.depth += 1
        self.statements(least=0)
        self.depth -= 1
        if end:
            self.add(_make(end, self.values(gives)))
        self.block, self.visible = outer
        return region

    # Statements

    def statements(self, least: int = 1) -> None:
        self.repeat(self.statement, 6 if self.block is self.entry else 3, least=least)

    def statement(self) -> None:
        if not self.statements_left:
            return
        self.statements_left -= 1
        plain = (self.constant, *[self.solved_op] * 5, self.again, self.arithmetic, self.unknown, self.call)
        nested = (self.for_, self.if_, self.while_, self.other_region)
        self.pick((*plain, *nested) if self.depth < _DEEPEST else plain)()

    def constant(self) -> None:
        scalars = st.sampled_from((_INDEX, i32, i1, i64)) | values.float_types
        value: Any = self.draw(scalars.flatmap(values.constants) | values.dense_constants())
        self.add(_make("arith.constant", (), [value.type], value=value))

    def solved_op(self) -> None:
        candidate = self.draw(self.solved)
        module, op = candidate.build()
        context = _context_of(candidate.op)
        if VERSION_ATTRIBUTE in module.attributes:
            # A newer form keeps a module of its own, since its version may lack the others.
            self.module.body.block.add_op(module)
            return
        if candidate.context or op.regions or candidate.op.structure or context - {Constant}:
            # Its rules look around it, so it brings the surroundings that it was solved in.
            self.module.body.block.add_op(module)
            return
        operands = [
            self.value(value.type, fresh=bool(context))
            if isinstance(value, BlockArgument)
            else self.add(cast(Operation, value.owner).clone()).results[0]
            for value in op.operands
        ]
        self.add(op.clone(dict(zip(op.operands, operands, strict=True))))

    def again(self) -> None:
        """The last op once more, as generated kernels repeat themselves and the fast paths count on."""
        if (last := self.block.last_op) is not None and not last.regions:
            keeps_operands = isinstance(last, Op) and _context_of(type(last))
            copy = last.clone()
            copy.operands = last.operands if keeps_operands else self.values(last.operand_types)
            self.add(copy)

    def arithmetic(self) -> None:
        if (form := self.pick(("uniform", "cast", "compare", "select"))) == "uniform":
            names, count, types, flags = self.pick(_UNIFORM)
            type = self.pick(pool(types))
            properties: Any = {flags[0]: self.pick(pool(flags[1]))} if flags else {}
            self.add(_make(self.pick(names.split()), self.values([type] * count), [type], **properties))
        elif form == "cast":
            name = self.pick(list(_CASTS))
            source, target = pool(_CASTS[name])
            self.add(_make(name, [self.value(source)], [target]))
        elif form == "compare":
            name, type, predicates = self.pick((("arith.cmpi", _INDEX, 10), ("arith.cmpf", f32, 16)))
            predicate = IntegerAttr(self.pick(range(predicates)), i64)
            self.add(_make(name, self.values([type, type]), [i1], predicate=predicate))
        else:
            type = self.draw(self.types)
            self.add(_make("arith.select", self.values([i1, type, type]), [type]))

    def unknown(self) -> None:
        op = _make(self.pick(_UNKNOWN_OPS), self.values(self.some_types()), self.some_types())
        op.properties |= self.draw(st.dictionaries(words, self.attributes, max_size=1))
        self.add(op)

    def call(self) -> None:
        if self.functions:
            name, type = self.pick(list(self.functions.items()))
            self.add(
                _make("func.call", self.values(type.inputs), type.outputs.data, callee=SymbolRefAttr(name))
            )

    def positive(self, type: Any) -> SSAValue:
        return self.add(_make("arith.constant", (), [type], value=IntegerAttr(1, type))).results[0]

    def for_(self) -> None:
        counter, carried = self.pick((_INDEX, i32)), self.some_types()
        operands = [*self.values([counter, counter]), self.positive(counter), *self.values(carried)]
        self.add(
            _make(
                "scf.for", operands, carried, regions=[self.region([counter, *carried], "scf.yield", carried)]
            )
        )

    def if_(self) -> None:
        condition, results = self.value(i1), self.some_types()
        regions = [self.region((), "scf.yield", results)]
        has_else = bool(results) or self.one_in(2)
        regions.append(self.region((), "scf.yield", results) if has_else else Region())
        self.add(_make("scf.if", [condition], results, regions=regions))

    def while_(self) -> None:
        carried, results = self.some_types(), self.some_types()
        operands = self.values(carried)
        before = self.region(carried, "scf.condition", [i1, *results])
        self.add(
            _make(
                "scf.while", operands, results, regions=[before, self.region(results, "scf.yield", carried)]
            )
        )

    def other_region(self) -> None:
        name = self.pick(
            ("pto.section.vector", "pto.section.cube", "pto.parallel_for", "scf.execute_region", "my.op")
        )
        if name == "pto.parallel_for":
            operands = [*self.values([_INDEX, _INDEX]), self.positive(_INDEX)]
            self.add(_make(name, operands, regions=[self.region([_INDEX])]))
        elif name == "scf.execute_region":
            results = self.some_types()
            self.add(_make(name, (), results, regions=[self.region((), "scf.yield", results)]))
        elif name == "my.op":
            self.add(_make(name, regions=[self.region(self.some_types(), "my.end"), Region()]))
        else:
            self.add(_make(name, regions=[self.region()]))

    # What changes no meaning

    def decorate(self) -> None:
        ops = list(self.module.walk())
        named: list[SSAValue | Block] = [
            *values_in(self.module),
            *(block for op in ops for block in blocks_of(op)[1:]),
        ]
        arguments = [
            argument
            for op in ops
            if op.name in ("func.func", "my.op")
            for block in blocks_of(op)
            for argument in block.args
        ]
        places: list[Operation | BlockArgument] = [*ops[::-1], *arguments]

        def name() -> None:
            first, chosen = self.pick(range(len(named))), self.draw(value_names)
            # Neighbours are likeliest to be in each other's scope, where a shared name clashes.
            for each in named[first : first + self.pick((1, 2, 3))]:
                set_exact_name(each, chosen)

        def locate() -> None:
            self.pick(places).location = self.draw(values.locations())

        def mark() -> None:
            op, key = self.pick(ops[::-1]), self.draw(words)
            if isinstance(op, ModuleOp) or key in inherent_names(type(op)):
                key = f"my.{key}"
            op.attributes[key] = self.draw(self.attributes)

        self.repeat(name, 2 * len(named))
        self.repeat(locate, 3)
        self.repeat(mark, 3)


@cache
def _indices(count: int) -> st.SearchStrategy[int]:
    return st.sampled_from(range(count))


@st.composite
def _composers(draw: st.DrawFn, ops: list[type[Op]] | None, arch: Arch | None) -> _Composer:
    chosen = arch or draw(st.sampled_from(Arch))
    composer = _Composer(draw, chosen, candidates(ops=ops, arch=chosen, most_changes=2))
    if spelling := composer.pick(_SPELLINGS[chosen]):
        composer.module.attributes[ARCH_ATTRIBUTE] = StringAttr(spelling)
    composer.repeat(composer.function, 2, least=1)
    composer.decorate()
    return composer


def modules(
    *, ops: Iterable[str | type[Op]] | None = None, arch: str | None = None
) -> st.SearchStrategy[ModuleOp]:
    """Modules that pass `verify(module, "ops")`, whose PTO ops are solved from `ops`, or from all.

    Around those stand functions, calls, `scf` and `cf` control flow, sections, parallel loops, arithmetic and
    unknown ops, with awkward names, attributes and locations. The cross-op rules need not hold.
    """
    classes = None if ops is None else op_classes(ops)
    target = None if arch is None else Arch.chosen(arch)
    if classes and target is None:
        having = [each for each in Arch if any(simplest(op, each) for op in classes)]
        target = having[0] if len(having) == 1 else None
    # Hypothesis shows a mapped value as the call that made it, which spares the reader xDSL's long repr.
    return noted(_composers(classes, target).map(lambda composer: composer.module))
