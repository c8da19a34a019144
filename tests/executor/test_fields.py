"""No field of a tile-level op is ignored by accident: the executor reads it, or it is listed here."""

import inspect
from itertools import product
from types import CodeType, FunctionType

from ptodialect.executor import registry
from ptodialect.ir.dialect import all_ops
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.op import Op
from ptodialect.ir.rules.terms import Ref, Term

# Ops, their fields, and why a run gives the same whatever those hold.
NO_EFFECT = (
    (
        "tdiv tdivs trowexpanddiv tcolexpanddiv tpow tpows texp tlog tsqrt trecip trsqrt",
        "precision_type",
        "it trades a device's last places for speed; we give the precise result for both",
    ),
    ("tload tstore", "l2_hint", "it says only what the cache keeps"),
    ("tquant.mx", "store_mode", "it is given exactly when exp_zz is"),
    ("tfillpad", "pad_value", "it must equal the pad value of dst's type"),
    ("tinsert", "tinsert_mode", "it splits the copy into several that move the same bytes"),
    ("mscatter", "scatter_conflict", "the last write wins, which the default also allows"),
    (
        "initialize_l2l_pipe initialize_l2g2l_pipe aic_initialize_pipe aiv_initialize_pipe",
        "nosplit",
        "ptoas makes it agree with the split of each push and pop",
    ),
    ("tmatmul.acc tgemv.acc", "acc_in", "a device adds to what dst holds, which must be the same bytes"),
    ("subview", "sizes", "they are the shape of the result's type"),
    ("inttoptr", "addr", "it is read by position, as the operand of pto.castptr is"),
    ("ptrtoint", "ptr", "it is read by position, as the operand of pto.castptr is"),
    (
        "reserve_buffer",
        "auto_alloc buffer_name size space",
        "the analysis places every reservation beforehand",
    ),
    ("tfree tfree_from_aic tfree_from_aiv", "entry split", "a free gives back the oldest slot"),
    ("sync.wait wait_cross_block", "pipe", "the wait holds every pipe"),
    ("set_cross_block", "ffts_mode", "it must be 0"),
    ("set_ffts", "ffts", "the flags' hardware needs an address, and ours does not"),
    ("rls_buf rls_buf_dyn", "mode", "only taking a lock can block"),
    ("tsync", "events", "it waits for all earlier work"),
    ("fence.barrier_all", "scope", "every scope drains the same pipes"),
    ("cmo.cacheinvalid", "space", "only global memory is cached"),
    ("make_prefetch_async_context", "workspace", "it is private to the transfer engine"),
    (
        "comm.build_async_session",
        "workspace block_bytes channel_group_idx queue_num",
        "they say how the engine divides its work",
    ),
)


def names_in(function, seen):
    """The attributes and strings that a function of ours names, and those of the functions that it names."""
    function = getattr(function, "fget", None) or getattr(function, "__wrapped__", function)
    if not isinstance(function, FunctionType) or function in seen:
        return set()
    seen.add(function)
    codes, names = [function.__code__], set()
    for code in codes:
        constants = [
            each for group in code.co_consts for each in (group if type(group) is tuple else [group])
        ]
        names |= {*code.co_names, *(each for each in constants if isinstance(each, str))}
        codes += (each for each in constants if isinstance(each, CodeType))
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    names |= {each for each in held if isinstance(each, str)}
    named = (*held, *map(function.__globals__.get, names))
    ours = (each for each in named if getattr(each, "__module__", "").startswith("ptodialect"))
    return names.union(*(names_in(each, seen) for each in ours))


def unread(op):
    """The fields that neither the op's functions take, nor its own effects, which the sanitizer reads."""
    names, seen = {"effects", "is_atomic"}, set()
    for meaning in registry.meanings(op.name):
        names |= set(inspect.signature(meaning.function).parameters) - set(meaning.given)
        for asks in (meaning.when, meaning.refuse, *meaning.given.values()):
            names |= names_in(asks, seen)
    members = {
        name: member
        for base in reversed(op.__mro__)
        if base not in Op.__mro__
        for name, member in vars(base).items()
    }
    while asked := names & members.keys():
        for member in map(members.pop, asked):
            is_term = isinstance(member, Term)
            names |= (
                {t.key for t in member.walk() if isinstance(t, Ref)} if is_term else names_in(member, seen)
            )
    declaration = op.declaration()
    # Scratch holds nothing before or after, which the sanitizer enforces from the declaration.
    operands = (field for field in declaration.operands if AccessMode.SCRATCH not in field.access)
    return {field.key for field in (*operands, *declaration.properties)} - names


def test_every_field_is_read_refused_or_listed():
    # An op with no function is refused whole, or is control flow or an allocation, written out inline.
    ops = (op for op in all_ops() if not op.micro and registry.meanings(op.name))
    found = {(op.name.removeprefix("pto."), key) for op in ops for key in unread(op)}
    assert found == {pair for names, keys, _ in NO_EFFECT for pair in product(names.split(), keys.split())}
