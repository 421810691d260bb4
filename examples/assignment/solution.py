"""Two layers that work on each row of x, which is (N, D)."""

from typing import Any

import numpy as np

EPS = 1e-5


def softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def softmax_backward(dout: Any, out: Any) -> Any:
    """Return dx."""
    return out * (dout - (dout * out).sum(axis=1, keepdims=True))


def normalise(x: Any, gamma: Any, beta: Any) -> Any:
    spread = np.sqrt(x.var(axis=1, keepdims=True) + EPS)
    return gamma * (x - x.mean(axis=1, keepdims=True)) / spread + beta


def normalise_backward(dout: Any, x: Any, gamma: Any) -> tuple[Any, Any, Any]:
    """Return dx, dgamma and dbeta."""
    spread = np.sqrt(x.var(axis=1, keepdims=True) + EPS)
    unit, dunit = (x - x.mean(axis=1, keepdims=True)) / spread, dout * gamma
    along = (dunit * unit).mean(axis=1, keepdims=True)
    dx = (dunit - dunit.mean(axis=1, keepdims=True) - unit * along) / spread
    return dx, (dout * unit).sum(axis=0), dout.sum(axis=0)
