"""The `builtin` dialect."""

from collections.abc import Iterable

from ptodialect.diagnostics import hint
from ptodialect.ir.fields import gives, operand, optional, prop, region, variadic
from ptodialect.ir.properties import STRING, SYMBOL_NAME
from ptodialect.standard.checks import Symbols, Wrong, check_symbol
from ptodialect.standard.declaration import StandardOp


def require_prefixes(names: Iterable[str], owner: str) -> None:
    for name in names:
        if "." not in name:
            raise Wrong(
                f"the attribute '{name}' of {owner} needs a dialect's prefix", hint(f"write 'my.{name}'")
            )


class Terminator(StandardOp):
    """The base of the ops that end a block and pass values on."""

    syntax = "{attrs}[? %values : !values?]"
    values = variadic(operand())


class Module(StandardOp, ops="module"):
    syntax = "[? #sym_name?][? attributes{attrs}?] ^body"
    default_dialect = "builtin"
    sym_name = optional(prop(SYMBOL_NAME))
    sym_visibility = optional(prop(STRING))
    body = region()

    def check_in_module(self, symbols: Symbols) -> None:
        if self.body.block.args:
            raise Wrong("its body must be one block without arguments")
        require_prefixes(
            (name for name in self.op.attributes if name not in ("sym_name", "sym_visibility")), "a module"
        )
        if self.sym_name is not None:
            check_symbol(self.op, self.sym_visibility)


class ConversionCast(StandardOp, ops="unrealized_conversion_cast"):
    syntax = "[? %inputs : !inputs?] to !results{attrs}"
    inputs = variadic(operand())
    results = variadic(gives())

    def check(self) -> None:
        if not self.results:
            raise Wrong("it needs at least one result")
