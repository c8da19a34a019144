"""Single elements of global memory and of tiles, and a core's own arrays and structs."""

from typing import Any

from ptodialect.executor.declarations import result_element
from ptodialect.executor.elements import Array, as_element, as_scalar
from ptodialect.executor.faults import Fault, by, out_of_bounds
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics

_ELEMENT = {"element": result_element}


@semantics("pto.load_scalar", given=_ELEMENT)
def load_scalar(ptr: Pointer, offset: int, element: str) -> Any:
    return as_scalar(ptr.cell(offset)[0], element)


@semantics("pto.store_scalar")
def store_scalar(ptr: Pointer, offset: int, value: Any) -> None:
    cell = ptr.cell(offset)
    ptr.buffer.check_writable()
    cell[0] = as_element(value, ptr.dtype)


def _cell(tile: Tile, offset: int) -> Array:
    """The element that lies `offset` elements after a tile's first in memory."""
    flat = tile.flat
    if not 0 <= offset < flat.size:
        raise out_of_bounds(f"there is no element {offset} in a {by(tile.layout.shape)} tile")
    return flat[offset : offset + 1]


@semantics("pto.tgetval", given=_ELEMENT)
def tgetval(src: Tile, offset: int, element: str) -> Any:
    return as_scalar(_cell(src, offset)[0], element)


@semantics("pto.tsetval")
def tsetval(dst: Tile, offset: int, val: Any) -> None:
    _cell(dst, offset)[0] = as_element(val, dst.dtype)


class Record(dict[tuple[int, ...], Any]):
    """A local array or a struct. What was never set reads as zero, or fails if it is `checked`."""

    def __init__(self, shape: tuple[int, ...], checked: bool) -> None:
        self.shape = shape
        self.checked = checked

    def read(self, key: tuple[int, ...], element: str) -> Any:
        if self.checked and key not in self:
            raise Fault("uninitialised-data", f"nothing has set the element at {list(key)}")
        return self.get(key, as_scalar(0, element))

    def key(self, indices: tuple[int, ...]) -> tuple[int, ...]:
        if not all(0 <= index < size for index, size in zip(indices, self.shape, strict=True)):
            raise out_of_bounds(f"there is no element {list(indices)} in a {by(self.shape)} array")
        return indices


@semantics("pto.declare_local_array", role="control", given={"shape": lambda op: op.array.type.shape})
@semantics("pto.declare_struct", role="control", given={"shape": lambda op: ()})
def declare(core: CoreState, shape: tuple[int, ...]) -> Record:
    return Record(shape, checked=core.monitor is not None)


@semantics("pto.declare_eventid_array", role="control", given={"shape": lambda op: (op.array.type.size,)})
def declare_zeroed(shape: tuple[int, ...]) -> Record:
    return Record(shape, checked=False)


@semantics("pto.local_array_get", role="view", given=_ELEMENT)
def local_array_get(array: Record, indices: tuple[int, ...], element: str) -> Any:
    return array.read(array.key(indices), element)


@semantics("pto.local_array_set", role="control")
def local_array_set(array: Record, indices: tuple[int, ...], value: Any) -> None:
    array[array.key(indices)] = value


@semantics("pto.eventid_array_get", role="view")
def eventid_array_get(array: Record, index: int) -> Any:
    return array.get(array.key((index,)), 0)


@semantics("pto.eventid_array_set", role="control")
def eventid_array_set(array: Record, index: int, value: int) -> None:
    array[array.key((index,))] = value


@semantics("pto.struct_get", role="view", given=_ELEMENT)
def struct_get(s: Record, path: tuple[int, ...], element: str) -> Any:
    return s.read(path, element)


@semantics("pto.struct_set", role="control")
def struct_set(s: Record, path: tuple[int, ...], value: Any) -> None:
    s[path] = value
