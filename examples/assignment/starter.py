"""Two layers that work on each row of x, which is (N, D)."""

from typing import Any

import numpy as np

EPS = 1e-5


def softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def softmax_backward(dout: Any, out: Any) -> Any:
    """Return dx."""
    raise NotImplementedError


def normalise(x: Any, gamma: Any, beta: Any) -> Any:
    spread = np.sqrt(x.var(axis=1, keepdims=True) + EPS)
    return gamma * (x - x.mean(axis=1, keepdims=True)) / spread + beta


def normalise_backward(dout: Any, x: Any, gamma: Any) -> tuple[Any, Any, Any]:
    """Return dx, dgamma and dbeta."""
    raise NotImplementedError
