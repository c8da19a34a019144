"""`ops.operation`, for an op that no builder of its own would give back exactly."""

from xdsl.ir import Operation

from ptodialect.ir.op import Op
from ptodialect.ir.standard.lookup import name_of
from ptodialect.printers.python.forms import Context, Part, Spelling, changed_properties, extras
from ptodialect.printers.python.layout import call, listed
from ptodialect.python.builders.names import python_name


def spell_generic(context: Context, op: Operation, *, is_root: bool) -> Spelling:
    speller = context.speller
    if isinstance(op, Op):
        builder = f"ops.{python_name(op.name)}"
        properties = {k: v for k, v in op.properties.items() if op.declaration().defaults.get(k) != v}
    else:
        builder, properties = speller.text(name_of(op)), changed_properties(op)
    entries = [region.first_block for region in op.regions]
    regions = ["None" if block is None else speller.types(block.arg_types) for block in entries]
    expression = call(
        "operation",
        builder,
        *map(context.use, op.operands),
        types=speller.types(op.result_types) if op.results else None,
        properties=speller.entries(properties) if properties else None,
        regions=listed(regions) if regions else None,
        successors=listed(map(context.label, op.successors)) if op.successors else None,
        **extras(context, op),
    )
    parts = [
        Part(region, f".regions[{index}]" if index else "")
        for index, region in enumerate(op.regions)
        if region.first_block is not None
    ]
    return Spelling(expression, handle="op" if op.regions or is_root else None, parts=parts, is_generic=True)
