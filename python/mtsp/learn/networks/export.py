"""PyTorch's weights as a model stores them, and back."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_LEVELS = 127


def quantised(weights: Iterable[tuple[str, Tensor]], prefix: str) -> dict[str, NDArray[Any]]:
    """Vectors as they are, and matrices at eight bits with a step for each row."""
    arrays: dict[str, NDArray[Any]] = {}
    for name, tensor in weights:
        name, values = f"{prefix}.{name}", tensor.detach().float().numpy().copy()
        if values.ndim == 2:
            arrays[f"{name}.steps"] = steps = np.abs(values).max(axis=1) / np.float32(_LEVELS)
            values = np.rint(values / np.maximum(steps, 1e-30)[:, None]).astype(np.int8)
        arrays[name] = values
    return arrays


def dequantised(arrays: Mapping[str, NDArray[Any]], prefix: str) -> dict[str, Tensor]:
    """The reverse, for the arrays under `prefix`. Those of any other precision are widened."""
    weights = {}
    for name, values in arrays.items():
        if name.startswith(f"{prefix}.") and not name.endswith(".steps"):
            if values.dtype == np.int8:
                values = values * arrays[f"{name}.steps"][:, None]
            weights[name.removeprefix(f"{prefix}.")] = torch.tensor(values, dtype=torch.float32)
    return weights
