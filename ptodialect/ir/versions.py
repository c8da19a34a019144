"""Versions of ptoas, what an op's declaration says about them, and which one a module is meant for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Operation, SSAValue

from ptodialect.edits import Rewrite, is_written
from ptodialect.ir.declaration import SEGMENTS, segment_sizes
from ptodialect.ir.fields import Property
from ptodialect.ir.legality import form_problem
from ptodialect.ir.op import Op
from ptodialect.ir.records import NewerForm
from ptodialect.ir.rules.query_cache import cached_query, is_unchanging
from ptodialect.ir.rules.surroundings import Around, ancestors, has_attribute, placed
from ptodialect.ir.rules.terms import Rule, Test
from ptodialect.ir.signatures import signature_of
from ptodialect.ir.target import Arch, arch_of

VERSION_ATTRIBUTE = "pto.ptoas_version"
HOW_TO_NAME = f"name the version with --ptoas-version, ptoas= or the module's attribute {VERSION_ATTRIBUTE}"


class Version(NamedTuple):
    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"

    @property
    def next(self) -> Version:
        return Version(self.major, self.minor + 1)

    @staticmethod
    def of(text: object) -> Version:
        """Reads `0.74`, `v0.74` and `0.74.1`."""
        pattern = r"v?([0-9]{1,4})\.([0-9]{1,4})(?:\.[0-9]+)?"
        if not isinstance(text, str) or (match := re.fullmatch(pattern, text)) is None:
            raise ValueError(f"a version of ptoas is a string such as '{NEWEST}', not {text!r}")
        return Version(int(match[1]), int(match[2]))

    @staticmethod
    def chosen(text: object) -> Version:
        """The version that a user names, which may be newer than any that is known."""
        if (version := Version.of(text)) < BASELINE:
            raise ValueError(f"the oldest known version of ptoas is {BASELINE}, and {version} is older")
        return version


BASELINE = Version(0, 60)
"""The only version that the declarations were held against."""
NEWEST = Version(0, 70)
"""The last whose op definitions were read."""


class Change:
    """An entry of an op's `history`: a form of the op came or went with a version.

    Args:
        version: the first release that is known to have the change.
        form: the form in words, where it is not the whole op.
        when: tells the form from the op's others.
        earliest: the first release that may have the change, where the sources do not say which did.
        instead: what to write for the versions that lack the form.
        fix: the edit that writes it.
    """

    def __init__(
        self,
        version: str,
        form: str | None = None,
        when: Rule | None = None,
        *,
        earliest: str | None = None,
        instead: str | None = None,
        fix: Rewrite | None = None,
    ) -> None:
        self.version = Version.of(version)
        self.earliest = Version.of(earliest or version)
        self.form, self.when, self.instead, self.fix = form, when, instead, fix
        self._reads_types_only = when is None or all(term.local for term in when.walk())

    def subject(self, name: str) -> str:
        return name if self.form is None else f"{name} {self.form}"

    def applies(self, op: Op, arch: Arch) -> bool:
        """Whether a well-formed op has this form."""
        if self.when is None:
            return True
        facts = signature_of(op, arch).facts if self._reads_types_only else {}
        if self.when not in facts:
            facts[self.when] = self.when.value(op.site(arch))
        return bool(facts[self.when])

    @property
    def date(self) -> str:
        return f"{'in' if self.earliest == self.version else 'by'} {self.version}"


class Added(Change):
    """An op or a piece of syntax that older versions lack. A file that has it is a newer one."""

    def __str__(self) -> str:
        return f"came to ptoas {self.date}"


class Allowed(Added):
    """A form that older versions read and then refuse. By itself it is as likely a slip as a newer file."""


class Respelled(Added):
    """A newer spelling of an op that is otherwise as it was. Only the custom form shows it."""


class AddedType(Added):
    """A type that older versions lack, whichever op has it."""

    def subject(self, name: str) -> str:
        return str(self.form)


class Dropped(Change):
    """A form that newer versions lack."""

    def __str__(self) -> str:
        return f"left ptoas {self.date}"


class Doubted(Dropped):
    """A form that only a fork of ptoas is known to have dropped."""

    def __str__(self) -> str:
        return f"may have left ptoas {self.date}"


class Obsolete(Change):
    """A form that left before the baseline. The op's rules refuse it, and this explains why."""

    def __str__(self) -> str:
        return f"is an old spelling, which left ptoas {self.date}"


class Unread(Change):
    """A newer form whose rules are not known. The op's rules refuse it, and this explains why."""

    def __str__(self) -> str:
        return f"is known from ptoas {self.version}, and is not yet read"


class ForkAttribute(Change):
    """An attribute that changes what the op computes in a fork of ptoas. Others keep it as a foreign one."""

    def __init__(self, version: str, name: str, *, released: str | None = None) -> None:
        """`released` is the first version of ptoas itself that is known to heed it."""
        super().__init__(version, f"with {name}", has_attribute(name))
        self.name = name
        self.released = None if released is None else Version.of(released)

    def applies(self, op: Op, arch: Arch) -> bool:
        return super().applies(op, arch) and (self.released is None or version_of(op) < self.released)

    def __str__(self) -> str:
        return f"is known only from a fork of ptoas {self.version}"

    def heeded(self, op: Operation) -> Attribute | None:
        """The attribute, if the op has it and is meant for a version that may know it."""
        attribute = op.attributes.get(self.name)
        return attribute if attribute is not None and version_of(op) >= self.version else None


UNDATED = str(BASELINE.next)
"""The `earliest` of a change that is only known to have come after the baseline."""


def written(pattern: str) -> Rule:
    """The op's text, from its name on, matches: for two spellings that give the same op."""
    return placed("so written", lambda op: is_written(op, pattern))


def name_version(op: Operation, version: Version) -> None:
    """Say which version a module is meant for."""
    op.attributes[VERSION_ATTRIBUTE] = StringAttr(str(version))


def stated_version(op: Operation) -> Version | None:
    """The version that the nearest op around names. The verifier reports one that is not a version."""
    for holder in (op, *ancestors(op)):
        if isinstance(name := holder.attributes.get(VERSION_ATTRIBUTE), StringAttr):
            try:
                return Version.chosen(name.data)
            except ValueError:
                return None
    return None


@cache
def has_changes(cls: type[Op], *sorts: type[Change]) -> bool:
    return any(isinstance(change, sorts) for change in cls.declaration().history)


def changes(ops: Iterable[tuple[Op, Arch]], sort: type[Change]) -> Iterator[tuple[Op, Change]]:
    """The changes of one sort that well-formed ops are subject to."""
    for op, arch in ops:
        for change in op.declaration().history:
            if isinstance(change, sort) and change.applies(op, arch):
                yield op, change


def oldest_with(additions: Iterable[Change]) -> Version:
    """The oldest version that is sure to have these forms."""
    additions = list(additions)
    if all(isinstance(change, Allowed) for change in additions):
        return BASELINE
    return max(change.version for change in additions)


@cache
def _added_type(form: NewerForm) -> Change:
    return AddedType(form.version, form.form, earliest=UNDATED)


def newer_types(values: Iterable[SSAValue]) -> list[Change]:
    return [_added_type(form) for value in values if (form := getattr(value.type, "newer_form", None))]


def additions_to(op: Operation, arch: Arch) -> list[Change]:
    """The newer forms that an op has, and the newer types of the values that it defines."""
    types = newer_types((*op.results, *(a for r in op.regions for block in r.blocks for a in block.args)))
    if not isinstance(op, Op) or not has_changes(type(op), Added) or form_problem(op):
        return types
    return types + [change for _, change in changes([(op, arch)], Added)]


@cached_query
def _newer_forms(root: Operation) -> list[Change]:
    """Those of the ops for which no version is named."""
    arch = arch_of(root)
    return [change for op in root.walk() for change in additions_to(op, arch) if stated_version(op) is None]


@cached_query
def _inferred(root: Operation) -> tuple[Version, Version]:
    """The oldest version that may have a module's forms, and the oldest that is known to."""
    forms = _newer_forms(root)
    known = oldest_with(forms)
    return min(max((change.earliest for change in forms), default=BASELINE), known), known


def version_of(op: Operation) -> Version:
    """The version that the op's module names or, failing that, the oldest that has all its ops and syntax."""
    return stated_version(op) or _inferred([op, *ancestors(op)][-1])[1]


def may_predate(op: Operation, version: str) -> bool:
    """Whether no version is named, and nothing in the module rules out one before this."""
    return stated_version(op) is None and _inferred([op, *ancestors(op)][-1])[0] < Version.of(version)


def printed_for(op: Operation) -> Version:
    """As `version_of`. A host's printer would search the module for each op, so it gets only a named one."""
    return version_of(op) if is_unchanging() else stated_version(op) or BASELINE


def attributes_with_version(op: Operation) -> Mapping[str, Attribute]:
    """For a printer with no custom forms: a module that only its spellings date must name its version."""
    if op.parent is not None or op.name != "builtin.module" or VERSION_ATTRIBUTE in op.attributes:
        return op.attributes
    forms = _newer_forms(op)
    version = oldest_with(forms)
    unspelled = oldest_with(change for change in forms if not isinstance(change, Respelled))
    if version == unspelled or not _reads_all(op, version):
        return op.attributes
    return op.attributes | {VERSION_ATTRIBUTE: StringAttr(str(version))}


@contextmanager
def keeping_version(module: Operation) -> Iterator[None]:
    """For a change that may remove the ops which date a module. Its version is then named instead."""
    before = version_of(module)
    yield
    if before > BASELINE and version_of(module) < before and _reads_all(module, before):
        name_version(module, before)


def _reads_all(root: Operation, version: Version) -> bool:
    """A module may lie between two known versions, and then naming the later would make it wrong."""
    arch = arch_of(root)
    ops = ((op, arch) for op in root.walk() if isinstance(op, Op) and not form_problem(op))
    return all(version < c.version or isinstance(c, Doubted) for _, c in changes(ops, Dropped))


def is_unspellable(op: Operation, field: Property[Any]) -> bool:
    """Whether a property holds a default that the op's version has no word for."""
    return (
        field.default_until is not None
        and op.properties.get(field.name) == field.default_attribute
        and printed_for(op) >= Version.of(field.default_until)
    )


def generic_properties(op: Op) -> Mapping[str, Attribute]:
    """The op's properties for its version, which knows no segment for an operand that it lacks."""
    left_out = [field.name for field in op.declaration().properties if is_unspellable(op, field)]
    properties = {name: value for name, value in op.properties.items() if name not in left_out}
    if not op.declaration().later_operands or form_problem(op):
        return properties
    declaration, version = op.declaration(), version_of(op)
    values = declaration.values(op)
    # Operands that came together have their segments together.
    used = {field.since for field in declaration.later_operands if values[field.key]}
    known = [
        field
        for field in declaration.operands
        if (field.since is None or Version.of(field.since) <= version or field.since in used)
        and (field.until is None or version < Version.of(field.until) or values[field.key])
    ]
    if not declaration.needs_segments(known):
        return {name: value for name, value in properties.items() if name != SEGMENTS}
    return properties | {SEGMENTS: segment_sizes(tuple(len(values[field.key]) for field in known))}


def from_version(version: str) -> Rule:
    """For a rule that holds from a version on. It may search the module, so ask it last."""
    first = Version.of(version)
    return Test(f"{first} or later", lambda found: found >= first, Around("ptoas", version_of))


def named(*versions: str) -> Rule:
    """For a rule that only some versions have. No file's forms prove that it is meant for one of them."""
    return Around("the ptoas named", stated_version).among(*map(Version.of, versions))
