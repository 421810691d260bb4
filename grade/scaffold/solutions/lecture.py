"""The lecture's network with tanh, at any depth."""

from typing import Any

import numpy as np


def прямий_прохід(weights: dict[str, Any], X: Any) -> dict[str, Any]:
    depth, seen = len(weights) // 2, {"A0": X}
    for n in range(1, depth + 1):
        Z = seen[f"A{n - 1}"] @ weights[f"W{n}"] + weights[f"b{n}"]
        seen[f"A{n}"] = np.tanh(Z) if n < depth else 1 / (1 + np.exp(-Z))
    return seen


def зворотний_прохід(weights: dict[str, Any], X: Any, y: Any) -> dict[str, Any]:
    depth, seen, grads = len(weights) // 2, прямий_прохід(weights, X), {}
    delta = (seen[f"A{depth}"] - y[:, None]) / len(X)
    for n in range(depth, 0, -1):
        below = seen[f"A{n - 1}"]
        grads[f"W{n}"], grads[f"b{n}"] = below.T @ delta, delta.sum(axis=0)
        delta = (delta @ weights[f"W{n}"].T) * (1 - below**2)
    return grads
