"""Whether one version of ptoas reads all the ops of a module, and which refused forms belong to another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

from ptodialect.diagnostics import Diagnostic, Note, Severity, diagnostic, error, hint, note, warning
from ptodialect.edits import rewritten, with_edits
from ptodialect.ir.op import Op
from ptodialect.ir.target import ARCH_ATTRIBUTE, ARCH_WORDS, Arch
from ptodialect.ir.versions import (
    BASELINE,
    HOW_TO_NAME,
    VERSION_ATTRIBUTE,
    Added,
    AddedType,
    Allowed,
    Change,
    Doubted,
    Dropped,
    ForkAttribute,
    Obsolete,
    Unread,
    Version,
    changes,
    oldest_with,
    stated_version,
)

CODE = "ptoas-version"


def check_marks(holder: Operation) -> Iterator[Diagnostic]:
    """The target and the version that a module or a function names."""
    target = holder.attributes.get(ARCH_ATTRIBUTE)
    if isinstance(target, StringAttr) and target.data.lower() not in ARCH_WORDS:
        message = f"the target {target} is not known, and is checked as {Arch.named(target.data).label}"
        yield warning("unknown-target", holder, message, hint("a newer version of ptoas may have it"))
    if (name := holder.attributes.get(VERSION_ATTRIBUTE)) is not None:
        try:
            Version.chosen(name.data if isinstance(name, StringAttr) else name)
        except ValueError:
            message = f'{VERSION_ATTRIBUTE} must be a string such as "{BASELINE}", or a later one, not {name}'
            yield error(CODE, holder, message)


_Forms = list[tuple[Operation, Change]]


def check_versions(ops: Sequence[tuple[Op, Arch]], newer: _Forms, *, any_named: bool) -> Iterator[Diagnostic]:
    """`ops` are the legal ones that have a history; `newer` has the newer types and the relaxed rules."""
    for op, change in changes([each for each in ops if each[0].attributes], ForkAttribute):
        assert isinstance(change, ForkAttribute)
        heed = "as if it had none" if change.heeded(op) is None else "as that fork would compile it"
        yield warning(CODE, op, f"{change.subject(op.name)} {change}; it is checked and run {heed}")
    groups: defaultdict[Version | None, tuple[list[tuple[Op, Arch]], _Forms]] = defaultdict(lambda: ([], []))
    for each in ops:
        groups[stated_version(each[0]) if any_named else None][0].append(each)
    for user, change in newer:
        version = stated_version(user) if any_named else None
        # Each is reported where it first appears. A relaxed rule says nothing of an unnamed version.
        forms = groups[version][1]
        if (version or isinstance(change, AddedType)) and all(change is not known for _, known in forms):
            forms.append((user, change))
    for version, (group, forms) in groups.items():
        additions = [*forms, *changes(group, Added)]
        yield from _inferred(group, additions) if version is None else _named(group, additions, version)


def _named(ops: Sequence[tuple[Op, Arch]], additions: _Forms, version: Version) -> Iterator[Diagnostic]:
    for op, change in additions:
        if version < change.version:
            yield _lacks(f"ptoas {version}", op, change, surely=version < change.earliest)
    for op, change in changes(ops, Dropped):
        if version >= change.earliest:
            yield _lacks(f"ptoas {version}", op, change, surely=version >= change.version)


def _inferred(ops: Sequence[tuple[Op, Arch]], additions: _Forms) -> Iterator[Diagnostic]:
    version = oldest_with(change for _, change in additions)
    if version == BASELINE:
        for op, change in additions:
            assert isinstance(change, Allowed)
            advice = hint(f"for a newer one, {HOW_TO_NAME}")
            yield _lacks(f"ptoas {version}", op, change, advice, surely=True)
        return
    witness, newest = max(additions, key=lambda pair: (pair[1].earliest, pair[1].version))
    why = note(witness, f"{newest.subject(witness.name)} {newest}")
    for op, change in changes(ops, Dropped):
        if newest.earliest >= change.version:
            yield _lacks("a ptoas that reads the rest of this file", op, change, why, surely=True)
        elif version >= change.version:
            # Some version between may have both, so this is no ground for an edit.
            found = _lacks("a ptoas that reads the rest of this file", op, change, why, surely=False)
            yield replace(found, edits=())


def _lacks(compiler: str, op: Operation, change: Change, *notes: Note, surely: bool) -> Diagnostic:
    """`surely` says that the dates leave no doubt, so that the version reads what a fix writes."""
    lacks = surely and not isinstance(change, Doubted)
    severity: Severity = "error" if lacks else "warning"
    message = f"{compiler} {'lacks' if lacks else 'may lack'} {change.subject(op.name)}, which {change}"
    return _advised(diagnostic(severity, CODE, op, message, *notes), op, change, fix=surely)


def _advised(found: Diagnostic, op: Operation, change: Change, *, fix: bool) -> Diagnostic:
    found = replace(found, notes=(*found.notes, hint(change.instead))) if change.instead else found
    return with_edits(found, *rewritten(op, change.fix)) if fix and change.fix else found


def with_history(found: Diagnostic, op: Op, arch: Arch) -> Diagnostic:
    """An error about an op, told what other versions make of its form."""
    try:
        site = op.site(arch)
    except VerifyException:
        return found
    for sort in (Obsolete, Unread):
        known = (c for c in op.declaration().history if isinstance(c, sort))
        if change := next((c for c in known if c.when is not None and c.when.value(site)), None):
            found = replace(found, message=f"{found.message}; {change.subject(op.name)} {change}")
            found = _advised(found, op, change, fix=True)
    if (version := stated_version(op)) and version > BASELINE and not _is_later(op):
        remark = Note(f"this is a rule of ptoas {BASELINE}, and {version} may have relaxed it")
        found = replace(found, notes=(*found.notes, remark))
    return found


def _is_later(op: Op) -> bool:
    return any(isinstance(change, Added) and change.when is None for change in op.declaration().history)
