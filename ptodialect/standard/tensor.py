"""The simpler ops of the `tensor` dialect."""

from ptodialect.ir.fields import gives, operand, variadic
from ptodialect.ir.kinds import INDEX, TENSOR
from ptodialect.standard.declaration import StandardOp
from ptodialect.standard.kinds import element, index_list
from ptodialect.standard.memref import Load, Window
from ptodialect.standard.pieces import MaybeNone


class TensorOp(StandardOp):
    leans_on_xdsl = True
    result = gives()


class Empty(TensorOp, ops="empty"):
    syntax = "(%sizes){attrs} : !result"
    sizes = index_list()


class FromElements(TensorOp, ops="from_elements"):
    syntax = "%values{attrs} : !result"
    values = variadic(operand(infer=element("result")))


class Splat(TensorOp, ops="splat"):
    syntax = "%value[?[$sizes]?]{attrs} : !result"
    value = operand(infer=element("result"))
    sizes = index_list()
    directives = {"sizes": MaybeNone("sizes")}


class Extract(Load, ops="extract"):
    source = operand(TENSOR)


class Insert(TensorOp, ops="insert"):
    syntax = "%value into %target[%subscripts]{attrs} : !result"
    value = operand(infer=element("result"))
    target = operand(infer=TensorOp.result)
    subscripts = index_list()


class Cast(TensorOp, ops="cast bitcast"):
    syntax = "%source{attrs} : !source to !result"
    source = operand()


class Rank(Cast, ops="rank"):
    syntax = "%source{attrs} : !source"
    result = gives(INDEX)


class Dim(Rank, ops="dim"):
    syntax = "{attrs} %source, %index : !source"
    index = operand(INDEX)


class ExtractSlice(Window, ops="extract_slice"):
    leans_on_xdsl = True


class InsertSlice(ExtractSlice, ops="insert_slice"):
    syntax = "%source into %target$offsets $sizes $strides{attrs} : !source into !result"
    source = operand()
    target = operand(infer=Window.result)
    offsets, sizes, strides = Window.offsets, Window.sizes, Window.strides
