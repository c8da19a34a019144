"""The rules that many ops share, each over any number of operands."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ptodialect.ir.elements import element_set
from ptodialect.ir.enums import BLayout, SLayout, Space
from ptodialect.ir.rules.logic import Wrapped, described, is_a3, when
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import AllOf, AnyOf, Breach, Derived, Ref, Rule, Term, Test
from ptodialect.ir.wording import both

# The usual operands, for rules in a class that inherits them.
src, src0, src1, dst, tmp, scalar = map(Ref, ("src", "src0", "src1", "dst", "tmp", "scalar"))


class Each(Wrapped):
    """One rule for several operands: reported for the one that breaks it, and listed once."""

    def __init__(self, operands: Sequence[Term], rule: Callable[[Term], Rule]) -> None:
        super().__init__(AllOf(*map(rule, operands)))
        self.operands = operands
        self.make = rule

    def breach(self, site: Site) -> Breach | None:
        return self.rule.breach(site)

    def outline(self) -> Iterator[tuple[int, str]]:
        if len(self.operands) == 1:
            return self.rule.outline()
        lines = self.make(Ref("each")).outline()
        subject = f"for {both(self.operands)}, "
        return ((depth, subject * (not depth) + line.replace("each's", "the")) for depth, line in lines)


def each(*operands: Term, rule: Callable[[Term], Rule]) -> Rule:
    return Each(operands, rule)


def elements(*operands: Term, a3: str, a5: str | None = None) -> Rule:
    """The element types allowed on A2/A3 and, where they differ, on A5. `ElementSet` lists the words."""
    on_a3 = Each(operands, lambda operand: operand.of(a3))
    return (
        on_a3 if a5 is None else when(is_a3, on_a3, otherwise=Each(operands, lambda operand: operand.of(a5)))
    )


def full_precision(*operands: Term) -> Rule:
    return Each(operands, lambda operand: ~operand.of("low_precision"))


def lives_in(space: Space, *operands: Term) -> Rule:
    return Each(operands, lambda operand: operand.space == space)


def in_vec(*operands: Term) -> Rule:
    return lives_in(Space.VEC, *operands)


def row_major(*operands: Term) -> Rule:
    return Each(operands, lambda operand: operand.blayout == BLayout.ROW_MAJOR)


def col_major(*operands: Term) -> Rule:
    return Each(operands, lambda operand: operand.blayout == BLayout.COL_MAJOR)


def unboxed(*operands: Term) -> Rule:
    return Each(operands, lambda operand: operand.slayout == SLayout.NONE_BOX)


def _layout(name: str, blayout: BLayout, slayout: SLayout) -> Callable[..., Rule]:
    def rule(tile: Term) -> Rule:
        phrase = f"{name} ({blayout}, {slayout})"
        return described(tile, phrase, (tile.blayout == blayout) & (tile.slayout == slayout))

    return lambda *tiles: Each(tiles, rule)


nd = _layout("ND", BLayout.ROW_MAJOR, SLayout.NONE_BOX)
dn = _layout("DN", BLayout.COL_MAJOR, SLayout.NONE_BOX)
nz = _layout("NZ", BLayout.COL_MAJOR, SLayout.ROW_MAJOR)
zn = _layout("ZN", BLayout.ROW_MAJOR, SLayout.COL_MAJOR)
zz = _layout("ZZ", BLayout.ROW_MAJOR, SLayout.ROW_MAJOR)
nn = _layout("NN", BLayout.COL_MAJOR, SLayout.COL_MAJOR)


def vector_tiles(*operands: Term) -> Rule:
    """What the vector unit usually takes: row-major tiles in vec, of no low-precision type."""
    return full_precision(*operands) & in_vec(*operands) & row_major(*operands)


class Same(Wrapped):
    def __init__(self, terms: Sequence[Term]) -> None:
        super().__init__(AllOf(*(term == terms[0] for term in terms[1:])))
        self.terms = terms

    def breach(self, site: Site) -> Breach | None:
        return self.rule.breach(site)

    def outline(self) -> Iterator[tuple[int, str]]:
        owners, _, nouns = zip(*(str(term).partition("'s ") for term in self.terms), strict=True)
        if len(set(nouns)) == 1 and nouns[0]:
            yield 0, f"{both(owners)} must have the same {nouns[0]}"
        else:
            yield 0, f"{both(self.terms)} must be equal"


def same(*terms: Term) -> Rule:
    """Each fact equals the first, as far as both are known."""
    return Same(terms)


def same_dtype(*operands: Term) -> Rule:
    return same(*(operand.dtype for operand in operands))


def same_shape(*operands: Term) -> Rule:
    return same(*(operand.shape for operand in operands))


def same_valid(*operands: Term) -> Rule:
    return same(*(operand.valid for operand in operands))


def identical(left: Term, right: Term) -> Rule:
    """Equal as written: a `?` matches only another `?`."""
    return Test("written the same as {}", lambda a, b: a == b, left, right, total=True)


class Combinations(Wrapped):
    def __init__(self, operands: Sequence[Term], rows: Sequence[Sequence[str]]) -> None:
        cells = (zip(operands, row, strict=True) for row in rows)
        super().__init__(AnyOf(*(AllOf(*(operand.of(words) for operand, words in row)) for row in cells)))
        self.operands = operands
        self.table = rows

    def _rows(self) -> list[str]:
        return [
            f"({', '.join(' | '.join(element_set(words).labels()) for words in row)})" for row in self.table
        ]

    def say(self, must: bool = False, negated: bool = False) -> str:
        verb = f"{'must be' if must else 'are'} {'none' if negated else 'one'} of"
        return f"the element types of {both(self.operands)} {verb} {', '.join(self._rows())}"

    def outline(self) -> Iterator[tuple[int, str]]:
        yield 0, f"the element types of {both(self.operands)} must be one of:"
        yield from ((1, row) for row in self._rows())


def combinations(operands: Sequence[Term], *rows: Sequence[str]) -> Rule:
    """The operands' element types match one row of a table, each cell a set of words."""
    return Combinations(operands, rows)


def ceil_div(value: Term, unit: Term | int) -> Term:
    return Derived("ceil({} / {})", lambda value, unit: -(-value // unit) if unit else None, value, unit)


def round_up(value: Term, unit: Term | int) -> Term:
    label = "({} rounded up to a multiple of {})"
    return Derived(label, lambda value, unit: -(-value // unit) * unit if unit else None, value, unit)


def smaller(left: Term | int, right: Term | int) -> Term:
    return Derived("min({}, {})", min, left, right)


def larger(left: Term | int, right: Term | int) -> Term:
    return Derived("max({}, {})", max, left, right)
