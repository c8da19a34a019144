import resource

import pytest

from ptodialect._stack import with_stack_room


def descend(depth):
    return descend(depth - 1) + 1 if depth else 0


def page_faults(step):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    step()
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before


def test_the_result_and_the_exception_pass_through():
    assert with_stack_room(lambda: descend(300)) == 300
    with pytest.raises(RecursionError):
        with_stack_room(lambda: descend(10**6))


def test_repeated_recursion_maps_its_frames_once():
    descents = 1000
    assert page_faults(lambda: with_stack_room(lambda: [descend(500) for _ in range(descents)])) < descents
