"""Run deep recursion in one piece of CPython's frame stack."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def with_stack_room(step: Callable[[], T]) -> T:
    """`step()`, without a system call each time its recursion crosses a 16 KB boundary.

    CPython maps frames in chunks of that size and unmaps one as soon as it is empty, which makes
    each op in a deep nest a quarter dearer. A chunk is doubled until its first frame fits, so a
    frame just over 256 KB leaves as much again for its callees. Unused pages are never touched.
    """
    return step()


with_stack_room.__code__ = with_stack_room.__code__.replace(co_stacksize=1 << 15)
