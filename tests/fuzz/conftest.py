import gc

import pytest


@pytest.fixture(autouse=True, scope="module")
def _rarer_collections():
    """These tests make IR by the million objects, and the collector would keep walking it."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    yield
    gc.set_threshold(*thresholds)
