"""ReLU layers and a sigmoid output, with samples as columns."""

from typing import Any

import numpy as np


def linear_backward(dZ: Any, cache: Any) -> tuple[Any, Any, Any]:
    below, W, _ = cache
    return W.T @ dZ, dZ @ below.T / dZ.shape[1], dZ.mean(axis=1, keepdims=True)


def linear_activation_backward(dA: Any, cache: Any, activation: str) -> tuple[Any, Any, Any]:
    linear, Z = cache
    slope = Z > 0 if activation == "relu" else 0.25 / np.cosh(Z / 2) ** 2
    return linear_backward(dA * slope, linear)


def L_model_backward(AL: Any, Y: Any, caches: list[Any]) -> dict[str, Any]:
    grads = {}
    dA, activation = (AL - Y) / (AL * (1 - AL)), "sigmoid"
    for n in range(len(caches), 0, -1):
        dA, dW, db = linear_activation_backward(dA, caches[n - 1], activation)
        grads[f"dW{n}"], grads[f"db{n}"], activation = dW, db, "relu"
    return grads
