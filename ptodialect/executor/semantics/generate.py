"""Ops that make a tile's contents: sequences, triangles, random bits and histograms."""

import numpy as np

from ptodialect.executor.elements import as_element
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics


@semantics("pto.tci")
def tci(s: int, descending: bool, dst: Tile) -> None:
    steps = np.arange(dst.cols).astype(dst.dtype)
    start = as_element(s, dst.dtype)
    dst.corner(1, dst.cols)[...] = start - steps if descending else start + steps
