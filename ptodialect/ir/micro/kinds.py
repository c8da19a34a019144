"""What an operand or a result of a micro-op may be."""

from xdsl.dialects import builtin
from xdsl.ir import Attribute

from ptodialect.ir.elements import element_set, name_of
from ptodialect.ir.kinds import MEMREF, PTR, Kind, exactly, instances, scalars
from ptodialect.ir.micro.types import AlignType, MaskType, VRegType
from ptodialect.ir.wording import either


def packed(words: str, lanes: int = 2) -> Kind:
    """Short builtin vectors, which a thread handles as one value."""
    allowed = element_set(words)

    def accepts(type: Attribute) -> bool:
        return (
            isinstance(type, builtin.VectorType)
            and type.get_shape() == (lanes,)
            and name_of(type.element_type) in allowed
        )

    return Kind(f"a vector of {lanes} lanes ({either(allowed.labels())})", accepts)


VREG = instances("a vector register", VRegType)
MASK = instances("a mask", MaskType)
MASK8 = exactly(MaskType("b8"))
MASK16 = exactly(MaskType("b16"))
MASK32 = exactly(MaskType("b32"))
ALIGN = instances("an alignment state", AlignType)
BUFFER = PTR | MEMREF
NUMBER = scalars("int float low_precision")
PAD_VALUE = scalars("i8 i16 i32 f16 bf16 f32")
