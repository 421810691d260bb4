"""The lecture's network with one hidden layer of ReLU."""

from typing import Any

import numpy as np


def прямий_прохід(weights: dict[str, Any], X: Any) -> dict[str, Any]:
    A1 = np.maximum(X @ weights["W1"] + weights["b1"], 0)
    return {"A1": A1, "A2": 1 / (1 + np.exp(-(A1 @ weights["W2"] + weights["b2"])))}


def зворотний_прохід(weights: dict[str, Any], X: Any, y: Any) -> dict[str, Any]:
    seen = прямий_прохід(weights, X)
    top = (seen["A2"] - y[:, None]) / len(X)
    hidden = (top @ weights["W2"].T) * (seen["A1"] > 0)
    return {"W1": X.T @ hidden, "b1": hidden.sum(0), "W2": seen["A1"].T @ top, "b2": top.sum(0)}
