"""What several families of virtual vector ops have in common."""

from ptodialect.ir.fields import optional, prop
from ptodialect.ir.micro.base import VectorMicroOp
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require
from ptodialect.ir.versions import Doubted


class Predicated(VectorMicroOp):
    """An op whose `pmode` says whether the lanes that its mask leaves out are zeroed or kept."""

    pmode = optional(prop(STRING))
    rules = require(pmode.among("zero", "merge"))


MERGE_DOUBTED = Doubted("0.70", "with the pmode merge", Predicated.pmode == "merge")
