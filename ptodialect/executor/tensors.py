"""PyTorch's tensors as arrays over the same memory. Whoever has one has imported PyTorch; we never do."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, DType
from ptodialect.executor.faults import Refusal


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(tensor: Any, wanted: DType) -> Array:
    """The two libraries name their element types alike. NumPy has no bf16 or fp8, so the bytes cross over."""
    if tensor.device.type != "cpu":
        raise Refusal(f"must be on the CPU, not on {tensor.device}")
    name = str(tensor.dtype).removeprefix("torch.")
    if name not in (wanted.name, f"u{wanted.name}"):
        raise Refusal(f"must be a tensor of {wanted.name}, not of {name}")
    try:
        if not tensor.is_contiguous():
            raise Refusal("must be contiguous, in C order")
        flat = tensor.detach().as_strided((tensor.numel(),), (1,))
        raw: Array = flat.view(sys.modules["torch"].uint8).numpy()
    except (RuntimeError, TypeError) as error:
        raise Refusal(f"is a tensor whose memory cannot be shared: {error}") from None
    return raw.view(wanted if name == wanted.name else np.dtype(name)).reshape(tuple(tensor.shape))
