"""One tanh layer and a sigmoid output, with samples as columns."""

from typing import Any

import numpy as np

Arrays = dict[str, Any]


def forward_propagation(X: Any, parameters: Arrays) -> tuple[Any, Arrays]:
    cache = {"Z1": parameters["W1"] @ X + parameters["b1"]}
    cache["A1"] = np.tanh(cache["Z1"])
    cache["Z2"] = parameters["W2"] @ cache["A1"] + parameters["b2"]
    cache["A2"] = 1 / (1 + np.exp(-cache["Z2"]))
    return cache["A2"], cache


def backward_propagation(parameters: Arrays, cache: Arrays, X: Any, Y: Any) -> Arrays:
    """Return a dict with dW1, db1, dW2 and db2."""
    top = (cache["A2"] - Y) / X.shape[1]
    hidden = (parameters["W2"].T @ top) * (1 - cache["A1"] ** 2)
    return {
        "dW1": hidden @ X.T,
        "db1": hidden.sum(axis=1, keepdims=True),
        "dW2": top @ cache["A1"].T,
        "db2": top.sum(axis=1, keepdims=True),
    }
