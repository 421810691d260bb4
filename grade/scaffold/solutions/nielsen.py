"""Sigmoid layers and half the squared error, for one sample as a column."""

from typing import Any

import numpy as np


def sigmoid(z: Any) -> Any:
    return 1 / (1 + np.exp(-z))


class Network:
    def __init__(self, sizes: list[int]) -> None:
        random = np.random.default_rng(0)
        self.sizes = sizes
        self.num_layers = len(sizes)
        self.weights = [random.normal(size=shape) for shape in zip(sizes[1:], sizes)]
        self.biases = [random.normal(size=(units, 1)) for units in sizes[1:]]

    def feedforward(self, a: Any) -> Any:
        for W, b in zip(self.weights, self.biases):
            a = sigmoid(W @ a + b)
        return a

    def backprop(self, x: Any, y: Any) -> tuple[list[Any], list[Any]]:
        """Return the gradients of the biases, then of the weights, shaped like those lists."""
        seen = [x]
        for W, b in zip(self.weights, self.biases):
            seen.append(sigmoid(W @ seen[-1] + b))
        arriving = seen[-1] - y
        for_biases, for_weights = [], []
        for W in reversed(self.weights):
            a = seen.pop()
            delta = arriving * a * (1 - a)
            for_biases.append(delta)
            for_weights.append(delta @ seen[-1].T)
            arriving = W.T @ delta
        return for_biases[::-1], for_weights[::-1]
