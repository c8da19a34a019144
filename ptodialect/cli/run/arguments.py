"""From the words on pto-run's command line to a kernel's arguments, golden arrays and output files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ptodialect.cli.entry import unknown
from ptodialect.cli.inputs import is_same_file
from ptodialect.cli.run import arrays, files
from ptodialect.cli.run.arrays import NPZ, SUFFIXES, suffix_of
from ptodialect.cli.status import CommandError
from ptodialect.executor.elements import Array
from ptodialect.printers.plain import counted

if TYPE_CHECKING:
    from ptodialect.cli.run.runner import Runner
    from ptodialect.executor.arguments import Parameter
    from ptodialect.executor.kernel import Kernel

_NAMED = re.compile(r"(%?[\w$.-]+(?:@\d+)?)=(.*)", re.ASCII | re.DOTALL)
_POSITION = re.compile(r"(?:arg|arr_)?(\d{1,9})", re.ASCII)
_FILE_KINDS = "an .npy, .npz or .bin file"
_USES_SHOWN = 3


class Slot(NamedTuple):
    """One rank's argument. An array that the ranks share is rank 0's."""

    position: int
    rank: int


Goldens = dict[Slot, tuple[str, Array]]
"""Each expected array, with the path of its file."""


def _split(word: str) -> tuple[str | None, str]:
    named = _NAMED.fullmatch(word)
    return (named[1], named[2]) if named else (None, word)


def _merged(kernels: Sequence[Kernel]) -> list[Parameter]:
    """Parameters that suit both versions of a kernel."""
    if len(kernels) == 1:
        return list(kernels[0].parameters)
    sides = [[p for p in kernel.parameters if not p.optional] for kernel in kernels]
    types = [", ".join(p.element + "[]" * p.is_array for p in side) for side in sides]
    if types[0] != types[1]:
        raise CommandError(f"the two kernels take different parameters: ({types[0]}) and ({types[1]})")
    parameters = []
    for mine, other in zip(*(kernel.parameters for kernel in kernels), strict=False):
        lengths = [length for length in (mine.length, other.length) if length is not None]
        facts = ("read", "written", "signals", "takes_shape")
        either = {fact: getattr(mine, fact) or getattr(other, fact) for fact in facts}
        parameters.append(mine._replace(length=max(lengths, default=None), **either))
    return parameters


class Call:
    """The parameters of a run on some ranks, and the names by which the user means them."""

    def __init__(self, runners: Sequence[Runner], ranks: int, shared: Sequence[str]) -> None:
        self._runners = runners
        self.parameters = _merged([runner.kernel for runner in runners])
        self._positions = {parameter.name: position for position, parameter in enumerate(self.parameters)}
        self._ranks = ranks
        self._shared = {self._position(name) for name in shared}
        self._archives: dict[str, dict[str, Array]] = {}
        self._made_up: dict[str, list[str]] = {}
        """For `random` and `zeros`, the inputs that were left out and are filled so."""
        self._slots = [slot for position in range(len(self.parameters)) for slot in self._of(position)]
        self.outputs = [slot for slot in self._slots if self.parameters[slot.position].written]

    def _of(self, position: int) -> list[Slot]:
        return [Slot(position, rank) for rank in range(1 if position in self._shared else self._ranks)]

    def _position(self, name: str) -> int:
        name = name.removeprefix("%")
        if name in self._positions:
            return self._positions[name]
        if (number := _POSITION.fullmatch(name)) and int(number[1]) < len(self.parameters):
            return int(number[1])
        error = unknown("parameter", name, self._positions)
        if str(error).endswith("?"):
            raise error
        raise CommandError(f"{error}; the kernel takes {', '.join(self._positions) or 'none'}")

    def _named(self, name: str) -> list[Slot]:
        name, at, rank = name.partition("@")
        slots = self._of(self._position(name))
        if at and not (slots := [slot for slot in slots if str(slot.rank) == rank]):
            raise CommandError(f"rank {rank} has no {name} of its own; see --ranks and --share")
        return slots

    def label(self, slot: Slot) -> str:
        name = self.parameters[slot.position].name
        return name if self._ranks == 1 or slot.position in self._shared else f"{name}@{slot.rank}"

    def _array_slots(self, name: str | None, path: str, option: str) -> list[Slot]:
        """What `NAME=FILE` means or, without a name, the kernel's outputs."""
        slots = self.outputs if name is None else self._named(name)
        if suffix_of(path) not in SUFFIXES:
            raise CommandError(f"{option} takes {_FILE_KINDS}, not '{path}'")
        if not slots:
            raise CommandError(f"the kernel writes no array; name one with {option} NAME={path}")
        if not self.parameters[slots[0].position].is_array:
            raise CommandError(f"{option} takes an array, and {name} is a scalar")
        return slots

    def _several(self, slots: list[Slot], path: str, option: str) -> CommandError:
        labels = ", ".join(map(self.label, slots))
        return CommandError(f"{path} holds one array; choose from {labels} with {option} NAME={path}")

    def _archive(self, path: str) -> dict[str, Array]:
        if path not in self._archives:
            self._archives[path] = arrays.read_archive(path)
        return self._archives[path]

    def _members(self, path: str) -> Iterator[tuple[Slot, Array]]:
        """An .npz file's arrays, by the slots that they name. One rank's own comes last, and so wins."""
        members = self._archive(path)
        if not members:
            raise CommandError(f"{path} holds no array")
        for name in sorted(members, key=lambda name: "@" in name):
            try:
                yield from ((slot, members[name]) for slot in self._named(name))
            except CommandError as error:
                raise CommandError(f"{path}: {error}") from None

    def _read(self, path: str, slot: Slot) -> Array:
        parameter = self.parameters[slot.position]
        if suffix_of(path) != NPZ:
            return files.read_for(parameter, path)
        members = self._archive(path)
        inputs = {other.name for other in self.parameters if not other.written}
        return members[files.member_for(parameter, self.label(slot), path, list(members), inputs)]

    def goldens(self, words: Sequence[str]) -> Goldens:
        found: Goldens = {}
        for name, path in map(_split, words):
            if name is None and suffix_of(path) == NPZ:
                pairs = dict(self._members(path))
            else:
                slots = self._array_slots(name, path, "--expect")
                if slots[0].position != slots[-1].position:
                    raise self._several(slots, path, "--expect")
                pairs = {slot: self._read(path, slot) for slot in slots}
            for slot, array in pairs.items():
                if slot in found:
                    raise CommandError(f"{self.label(slot)} has two golden files")
                found[slot] = (path, files.golden_for(self.parameters[slot.position], path, array))
        if found and found.keys().isdisjoint(self.outputs):
            named, written = (", ".join(map(self.label, slots)) or "none" for slots in (found, self.outputs))
            why = f"it names only {named}, and the kernel writes {written}"
            raise CommandError(f"--expect compares no output: {why}")
        return found

    def destinations(self, words: Sequence[str]) -> dict[str, list[Slot]]:
        """The arrays for each output file. What can be checked before the run is."""
        found: dict[str, list[Slot]] = {}
        spellings: dict[str, str] = {}
        for name, given in map(_split, words):
            if arrays.split_type(given)[1]:
                raise CommandError(f"-o takes a file without a type, not '{given}'")
            path = spellings.setdefault(os.path.realpath(given), given)
            slots = found[path] = list(
                dict.fromkeys(found.get(path, []) + self._array_slots(name, given, "-o"))
            )
            if len(slots) > 1 and suffix_of(path) != NPZ:
                raise self._several(slots, path, "-o")
            if not os.path.isdir(os.path.dirname(path) or "."):
                raise CommandError(f"cannot write {path}: its folder does not exist")
        return found

    def refuse_losses(self, destinations: Mapping[str, list[Slot]]) -> None:
        """An archive that was read is written over only if all its arrays are saved again."""
        for path, slots in destinations.items():
            saved = set(map(self.label, slots))
            for read, members in self._archives.items():
                if is_same_file(read, path) and (lost := ", ".join(n for n in members if n not in saved)):
                    raise CommandError(f"writing over {path} would lose {lost}; give -o another file")

    def check_trace_file(self, path: str, words: Sequence[str]) -> None:
        """`words` name the other files of the run."""
        if suffix_of(path) != NPZ:
            raise CommandError(f"--trace-save takes an .npz file, not '{path}'")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise CommandError(f"cannot write {path}: its folder does not exist")
        for _, other in map(_split, words):
            if is_same_file(other, path) or os.path.realpath(other) == os.path.realpath(path):
                raise CommandError(f"the run also uses {path}; give --trace-save another file")

    def contents(
        self, destinations: Mapping[str, list[Slot]], values: Mapping[Slot, Any]
    ) -> dict[str, bytes]:
        return {
            path: arrays.serialized(path, {self.label(slot): values[slot] for slot in slots})
            for path, slots in destinations.items()
        }

    def _given(self, words: Sequence[str]) -> dict[Slot, str | Array]:
        """What one rank is given wins over what all are, and either over a member of an .npz file."""
        layers: tuple[dict[Slot, str | Array], ...] = ({}, {}, {})
        count, archives = 0, []
        for name, text in map(_split, words):
            pairs: Mapping[Slot, str | Array]
            if name is not None:
                pairs, layer = dict.fromkeys(self._named(name), text), layers[1 + ("@" in name)]
            elif suffix_of(text) == NPZ:
                pairs, layer = dict(self._members(text)), layers[0]
                archives.append(text)
            elif count < len(self.parameters):
                pairs, layer = dict.fromkeys(self._of(count), text), layers[1]
                count += 1
            else:
                raise CommandError(f"the kernel takes {counted(count, 'argument')}, so '{text}' is too many")
            if twice := pairs.keys() & layer.keys():
                raise CommandError(f"{self.label(min(twice))} is given twice")
            layer.update(pairs)
        given = layers[0] | layers[1] | layers[2]
        left_out = (s for s in self._slots if s not in given and self.parameters[s.position].is_array)
        absent = [self.label(s) for s in left_out if _filling(self.parameters[s.position]) == "random"]
        if archives and absent:
            raise CommandError(
                f"the inputs are ambiguous: the kernel reads {', '.join(absent)}, missing from "
                f"{' and '.join(archives)}; save it there, or add {' '.join(f'{n}=random' for n in absent)}"
            )
        return given

    def values(self, words: Sequence[str], goldens: Goldens, seed: int) -> dict[Slot, Any]:
        given = self._given(words)
        required = sum(not parameter.optional for parameter in self.parameters)
        count = max([required, *(slot.position + 1 for slot in given)])
        values: dict[Slot, Any] = {}
        unsized: dict[Slot, str] = {}
        for slot in (slot for slot in self._slots if slot.position < count):
            parameter, source = self.parameters[slot.position], given.get(slot)
            if not parameter.is_array:
                values[slot] = None if source is None else self._scalar(slot, source)
                continue
            if source is None:
                source = _filling(parameter)
                if parameter.read or parameter.signals:
                    self._made_up.setdefault(source, []).append(self.label(slot))
            values[slot] = self._array(
                slot, source, goldens[slot][1].shape if slot in goldens else None, seed
            )
            if values[slot] is None and not parameter.takes_shape:
                unsized[slot] = str(source)
        if missing := [slot for slot, value in values.items() if value is None and slot not in unsized]:
            raise self._missing(missing, given)
        if unsized:
            values |= self._measured(values, unsized, seed)
        for slot, (path, golden) in goldens.items():
            if golden.size != values[slot].size:
                sizes = f"{counted(golden.size, 'element')}, and {self.label(slot)} has {values[slot].size}"
                raise CommandError(f"{path} has {sizes}")
        return values

    def _missing(self, slots: Sequence[Slot], given: Mapping[Slot, str | Array]) -> CommandError:
        words, reasons = {}, {}
        for slot in slots:
            parameter = self.parameters[slot.position]
            if parameter.is_array:
                words[parameter.name] = f"{given.get(slot) or _filling(parameter)}:SHAPE"
                reasons[parameter.name] = "is a view that takes its array's shape"
                continue
            uses = self._runners[0].kernel.purposes(slot.position)
            more = f", and {len(uses) - _USES_SHOWN} more" * (len(uses) > _USES_SHOWN)
            words[parameter.name] = "NUMBER"
            reasons[parameter.name] = (
                f"decides {', '.join(uses[:_USES_SHOWN])}{more}" if uses else "is not used"
            )
        advice = " ".join(f"{name}={word}" for name, word in words.items())
        return CommandError(
            f"some arguments need a value: add {advice}",
            *(f"{name} {reason}" for name, reason in reasons.items()),
        )

    def _measured(
        self, values: Mapping[Slot, Any], sources: Mapping[Slot, str], seed: int
    ) -> dict[Slot, Array]:
        from ptodialect.cli.run.sizes import measure

        def run(runner: Runner, trial: Mapping[Slot, Any]) -> None:
            known = self.copied({slot: value for slot, value in values.items() if value is not None})
            runner.run_silently(self.lists({**known, **trial}))

        def make(slot: Slot, size: int) -> Array:
            array = self._array(slot, sources[slot], (size,), seed)
            assert array is not None
            return array

        parameters = {slot: self.parameters[slot.position] for slot in sources}
        words = (
            f"{parameters[slot].name}={source.partition(':')[0]}:SHAPE" for slot, source in sources.items()
        )
        dtypes = {slot: parameter.dtype for slot, parameter in parameters.items()}
        return measure(
            [partial(run, each) for each in self._runners], dtypes, make, " ".join(dict.fromkeys(words))
        )

    def describe_made_up(self, seed: int) -> list[str]:
        fillings = {"random": f"random with seed {seed}", "zeros": "zeros"}
        parts = [f"{', '.join(names)} ({fillings[kind]})" for kind, names in self._made_up.items()]
        return [f"Inputs that were made up: {'; '.join(parts)}."] if parts else []

    def _array(
        self, slot: Slot, source: str | Array, shape: tuple[int, ...] | None, seed: int
    ) -> Array | None:
        parameter = self.parameters[slot.position]
        if not isinstance(source, str):
            return arrays.adapted(source, parameter.dtype).copy()
        if suffix_of(source) in SUFFIXES:
            array = arrays.adapted(self._read(source, slot), parameter.dtype)
            return array.copy() if suffix_of(source) == NPZ else array
        if not arrays.is_generated(source):
            raise CommandError(
                f"{parameter.name} is an array, so it takes {_FILE_KINDS}, zeros[:SHAPE] or "
                f"random[:SHAPE[:LOW:HIGH]], not '{source}'"
            )
        if parameter.length is not None and (shape is None or np.prod(shape) < parameter.length):
            shape = (parameter.length,)
        elif shape is None and not (parameter.read or parameter.written or parameter.signals):
            shape = (0,)
        return arrays.generate(source, parameter.dtype, shape, f"{seed} {slot.position} {slot.rank}")

    def _scalar(self, slot: Slot, source: str | Array) -> int | float:
        parameter = self.parameters[slot.position]
        if isinstance(source, str) and suffix_of(source) in SUFFIXES:
            source = self._read(source, slot)
        if not isinstance(source, str):
            array = arrays.adapted(source, parameter.dtype)
            if array.size != 1 or not isinstance(number := array.item(), int | float):
                raise CommandError(f"{parameter.name} is a scalar, and its file does not hold one number")
            return files.scalar_for(parameter, number, str(number))
        whole = parameter.dtype.kind in "iub"
        text = {"rank": str(slot.rank), "true": "1", "false": "0"}.get(source, source)
        try:
            number = int(text, 16 if "x" in text.lower() else 10) if whole else float(text)
        except ValueError:
            kind = "an integer" if whole else "a number"
            raise CommandError(f"{parameter.name} takes {kind}, not '{source}'") from None
        return files.scalar_for(parameter, number, source)

    def copied(self, values: Mapping[Slot, Any]) -> dict[Slot, Any]:
        """Arguments for a second run, which share only what neither run writes."""
        return {**values, **{slot: values[slot].copy() for slot in self.outputs if slot in values}}

    def checksums(self, values: Mapping[Slot, Any]) -> list[int]:
        """Of the first bytes of each output: enough to tell at once that nearly any run wrote something."""
        return [hash(values[slot].reshape(-1)[: arrays.CHUNK].tobytes()) for slot in self.outputs]

    def lists(self, values: Mapping[Slot, Any]) -> list[list[Any]]:
        """Each rank's arguments."""
        positions = sorted({slot.position for slot in values})
        return [
            [values[Slot(position, 0 if position in self._shared else rank)] for position in positions]
            for rank in range(self._ranks)
        ]


def _filling(parameter: Parameter) -> str:
    return "random" if parameter.read and not parameter.signals else "zeros"
