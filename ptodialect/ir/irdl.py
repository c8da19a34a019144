"""Declarations as xDSL's own `OpDef` and `ParamAttrDef`, for hosts' tools and for `Op.build`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from xdsl import irdl
from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.declaration import SEGMENTS, Declaration
from ptodialect.ir.fields import Arity
from ptodialect.ir.kinds import Kind
from ptodialect.ir.properties import PropertyKind
from ptodialect.ir.records import Record

_OPERANDS = {
    Arity.ONE: irdl.OperandDef,
    Arity.OPTIONAL: irdl.OptOperandDef,
    Arity.VARIADIC: irdl.VarOperandDef,
}
_RESULTS = {Arity.ONE: irdl.ResultDef, Arity.OPTIONAL: irdl.OptResultDef, Arity.VARIADIC: irdl.VarResultDef}


@dataclass(frozen=True)
class KindConstraint(irdl.AttrConstraint):
    kind: Kind | PropertyKind[Any]

    def verify(self, attr: Attribute, constraint_context: irdl.VerificationContext) -> None:
        if not self.kind.accepts(attr):
            raise VerifyException(f"expected {self.kind}, not {attr}")

    def mapping_type_vars(self, type_var_mapping: Mapping[Any, Any]) -> Self:
        return self


class _RecordDef(irdl.ParamAttrDef):
    def verify(self, attr: ParametrizedAttribute) -> None:
        # xDSL looks each parameter up by its name, under which a record has the plain value.
        for (_, definition), parameter in zip(self.parameters, attr.parameters, strict=True):
            definition.constr.verify(parameter, irdl.VerificationContext())


@cache
def record_definition(cls: type[Record]) -> irdl.ParamAttrDef:
    return _RecordDef(cls.name, [(key, irdl.ParamDef(KindConstraint(k))) for key, k in cls.FIELDS.items()])


def op_definition(declaration: Declaration) -> irdl.OpDef:
    definition = irdl.OpDef(
        declaration.cls.name,
        operands=[(f.key, _OPERANDS[f.arity](KindConstraint(f.kind))) for f in declaration.operands],
        results=[(f.key, _RESULTS[f.arity](KindConstraint(f.kind))) for f in declaration.results],
        regions=[
            (f.key, irdl.SingleBlockRegionDef() if f.single_block else irdl.RegionDef())
            for f in declaration.regions
        ],
        traits=declaration.cls.traits,
    )
    for field in declaration.properties:
        sort = irdl.PropertyDef if field.stored or field.arity is Arity.ONE else irdl.OptPropertyDef
        definition.properties[field.name] = sort(KindConstraint(field.kind), field.default_attribute)
    if declaration.segmented:
        definition.options.append(irdl.AttrSizedOperandSegments(as_property=True))
        definition.properties[SEGMENTS] = irdl.PropertyDef(irdl.base(DenseArrayBase))
    return definition
