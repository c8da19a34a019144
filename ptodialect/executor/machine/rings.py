"""Pipes: rings of slots between a block's cube core and its vector cores.

A tile travels as a copy that lands in the consumer's slot when it is popped. A global entry is a
view of the ring in global memory, which the kernel fills and reads by itself.
"""

from __future__ import annotations

from collections import deque
from math import prod
from typing import NamedTuple

import numpy as np

from ptodialect.diagnostics import hint, note
from ptodialect.executor.elements import DType, bits
from ptodialect.executor.faults import Fault, invalid, out_of_bounds
from ptodialect.executor.machine.clocks import Clock
from ptodialect.executor.machine.cores import Blocking, CoreState, Wait
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.memory import Pointer, View
from ptodialect.executor.machine.slots import BY_ROWS, Pushed, joined, share
from ptodialect.executor.machine.tiles import Tile
from ptodialect.ir.attributes import AccPushEpilogueAttr
from ptodialect.ir.enums import FixpipeRelu
from ptodialect.ir.target import Arch

# What stands for the address of a reserved buffer that ptoas has yet to place.
UNPLACED = -1


class RingState:
    """One direction of a pipe. Everything is kept for each vector core."""

    def __init__(self, lanes: int) -> None:
        self.entries: list[deque[Pushed]] = [deque() for _ in range(lanes)]
        self.frees: list[list[Clock | None]] = [[] for _ in range(lanes)]


class End:
    """One core's end of a pipe."""

    def __init__(
        self,
        core: CoreState,
        arch: Arch,
        id: int,
        name: str,
        *,
        two_way: bool,
        slot_size: int,
        slots: int,
        local_slots: int,
        memory: Pointer | None,
        addresses: tuple[int | None, int | None],
        epilogue: AccPushEpilogueAttr | None,
    ) -> None:
        self.core = core
        self.arch = arch
        self.id = id
        self.name = name
        self.two_way = two_way
        self.slot_size = slot_size
        self.slots = slots
        self.local_slots = local_slots
        self.memory = memory
        if memory is not None:
            memory.buffer.reserve(memory.offset + slot_size * slots * (1 + two_way))
        self.addresses = addresses
        self.epilogue = epilogue
        self.in_place = arch is Arch.A5 and (memory is None or two_way)
        self.claimed = self.popped = 0
        # What was popped and not freed yet: the vector cores it counts for, and the tile.
        self.held: deque[tuple[list[int], Tile | None] | None] = deque()

    def _ring(self, to_cube: bool) -> RingState:
        lanes = sum(role.kind == "vector" for role in self.core.launch.roles) or 1
        ring: RingState = self.core.block.shared.setdefault((self.name, to_cube), RingState(lanes))
        return ring

    def _lanes(self, ring: RingState) -> list[int]:
        """The vector cores that this core speaks for or to."""
        if self.core.kind == "vector":
            return [self.core.subblock_idx]
        return list(range(len(ring.entries)))

    def _any_lane_will_do(self, split: int) -> bool:
        return self.arch is Arch.A5 and not split

    def claim(self, to_cube: bool, split: int) -> Blocking[int]:
        """Wait for room in the ring, and return the number of the entry to be."""
        ring, number = self._ring(to_cube), self.claimed
        self.claimed += 1
        needed = number - self.slots + 1
        if needed <= 0:
            return number
        if self.arch is not Arch.A5:
            # Slots come back in batches.
            batch = self.slots if self.slots <= 2 else self.slots // 2
            needed += -needed % batch
        frees = [ring.frees[lane] for lane in self._lanes(ring)]
        enough = any if self._any_lane_will_do(split) else all
        yield Wait(
            lambda: enough(len(lane) >= needed for lane in frees),
            lambda: f"a free slot in {self.name}, whose ring of {self.slots} is full",
        )
        for lane in frees:
            if len(lane) >= needed:
                self.core.acquire(lane[needed - 1])
        return number

    def push(
        self, item: Tile | View, to_cube: bool, split: int, lane: int | None, layout: Layout | None = None
    ) -> Blocking[None]:
        """`layout` is that of the tile's type, whatever pitch it is read at."""
        copies = []
        if isinstance(item, Tile):
            number = yield from self.claim(to_cube, split)
            if self.epilogue is None and item.valid.nbytes > self.slot_size:
                raise out_of_bounds(
                    f"a tile of {item.valid.nbytes} bytes does not fit in a slot of {self.slot_size}"
                )
            if self.memory is not None and item.valid.size:
                start = self._slot_start(self.memory, number, to_cube)
                start.buffer.check(start.offset, start.offset + self.slot_size)
            copies = [tile.valid.copy() for tile in (item, item.shadow) if tile is not None]
        entry = Pushed(
            copies, self.core.release(), layout, op=self.core.monitor.op if self.core.monitor else None
        )
        if self.epilogue is not None and not to_cube:
            scaled = self.epilogue.quant.value.endswith(("_scalar", "_vec"))
            words = self.core.own.get(("scale", self.id))
            if scaled and words is None:
                raise invalid(f"{self.name} quantises, but no scale has been set for it")
            relu = self.epilogue.relu is FixpipeRelu.NORMAL_RELU
            entry = entry._replace(words=words if scaled else None, relu=relu, converts=True)
        ring = self._ring(to_cube)
        if lane is not None and not 0 <= lane < len(ring.entries):
            raise invalid(f"the block has no vector core {lane}")
        for each in self._lanes(ring) if lane is None else [lane]:
            ring.entries[each].append(entry)
            if self.core.monitor is not None and not self._any_lane_will_do(split):
                self.core.monitor.expect_emptied(ring.entries[each], "pipe-count")
        yield None

    def _take(self, to_cube: bool, split: int) -> Blocking[tuple[list[int], list[Pushed]]]:
        ring = self._ring(to_cube)
        lanes = self._lanes(ring)
        enough = any if self._any_lane_will_do(split) else all

        def reason() -> str:
            late = [lane for lane in lanes if not ring.entries[lane]]
            who = "vector core " + " and ".join(map(str, late)) if to_cube else "the cube core"
            return f"{who} to push entry {self.popped} of {self.name}"

        yield Wait(lambda: enough(ring.entries[lane] for lane in lanes), reason)
        if self._any_lane_will_do(split):
            lanes = [lane for lane in lanes if ring.entries[lane]][:1]
        entries = [ring.entries[lane].popleft() for lane in lanes]
        for entry in entries:
            self.core.acquire(entry.clock)
        self.popped += 1
        if self.core.monitor is not None and self.in_place:
            self.core.monitor.expect_emptied(self.held, "pipe-free")
        return lanes, entries

    def pop_tile(
        self, layout: Layout, valid: tuple[int, int], to_cube: bool, split: int, lane: int | None
    ) -> Blocking[Tile]:
        slot = self.popped % self.local_slots
        lanes, entries = yield from self._take(to_cube, split)
        if not all(entry.copies for entry in entries):
            raise invalid(f"a tile is popped from {self.name}, but a global entry was pushed")
        if to_cube and not split and self.core.monitor is not None:
            self._check_one_writer(entries)
        chip, address = self.core.chip, self.addresses[to_cube]
        if address is None or address == UNPLACED:
            tile = chip.own_tile(layout, *valid)
        else:
            step = layout.size if self.arch is Arch.A5 and not self.in_place else self.slot_size
            tile = chip.tile(layout, address + slot * step, *valid)
        tile.poison()
        own = self.core.subblock_idx if lane is None else lane
        for copy, target in enumerate((tile, tile.shadow)):
            if target is None or not all(valid):
                break
            if to_cube:
                values = joined(entries, lanes, tile, split, copy, in_place=self.in_place)
            else:
                values = share(entries[0], own, tile, split, copy, in_place=self.in_place)
            target.load(values[: valid[0], : valid[1]])
        if self.in_place:
            self.held.append((lanes, tile))
        else:
            # The pop has copied the tile out of the ring, so its free will do nothing.
            self.held.append(None)
            self._give_back(to_cube, lanes)
        return tile

    def _check_one_writer(self, entries: list[Pushed]) -> None:
        """Unsplit, both vector cores write the same bytes of a slot, which is harmless only if they agree."""
        if len(entries) == 2:
            first, second = (bits(entry.copies[0]) for entry in entries)
            both = tuple(map(slice, map(min, first.shape, second.shape)))
            if not np.array_equal(first[both], second[both]):
                raise Fault(
                    "core-race",
                    f"both vector cores write this unsplit slot of {self.name}, with different values",
                    *(
                        note(entry.op, f"vector core {n} pushes here")
                        for n, entry in enumerate(entries)
                        if entry.op
                    ),
                    hint("split the push, or give the second vector core's tile no valid rows"),
                )

    def pop_view(self, like: View | EntryType, to_cube: bool, split: int) -> Blocking[View]:
        number = self.popped
        lanes, _ = yield from self._take(to_cube, split)
        self.held.append((lanes, None))
        return self.slot_view(like, number, to_cube, split)

    def free(self, to_cube: bool) -> None:
        if not self.held:
            raise invalid(f"nothing that was popped from {self.name} is left to free")
        if (held := self.held.popleft()) is not None:
            lanes, tile = held
            if tile is not None:
                tile.poison()
                if self.core.monitor is not None:
                    self.core.monitor.free(tile)
            self._give_back(to_cube, lanes)

    def _give_back(self, to_cube: bool, lanes: list[int]) -> None:
        clock = self.core.release()
        for lane in lanes:
            self._ring(to_cube).frees[lane].append(clock)

    def _slot_start(self, memory: Pointer, number: int, to_cube: bool) -> Pointer:
        """A two-way pipe keeps the ring to the cube core after the other."""
        slot = number % self.slots + self.slots * (self.two_way and to_cube)
        return memory.moved(slot * self.slot_size)

    def slot_view(self, like: View | EntryType, number: int, to_cube: bool, split: int) -> View:
        """A core's part of one slot of the ring in global memory."""
        if self.memory is None:
            raise invalid(f"{self.name} has no ring in global memory")
        shape, dtype = like.shape, like.dtype
        strides = tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))
        layout = "nd"
        if isinstance(self.memory, View) and len(self.memory.shape) == len(shape):
            strides, layout = self.memory.strides, self.memory.layout
        skip = 0
        if split and self.core.kind == "vector":
            skip = self.core.subblock_idx * prod(shape[-2:] if split in BY_ROWS else shape[-1:])
        start = self._slot_start(self.memory, number, to_cube).moved(skip * dtype.itemsize)
        return View.at(Pointer(start.buffer, start.offset, dtype), shape, strides, layout)


class EntryType(NamedTuple):
    """The type of a global entry."""

    shape: tuple[int, ...]
    dtype: DType
