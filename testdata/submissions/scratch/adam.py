"""Sizes as a list, a backward pass that returns its gradients, and Adam."""
import numpy as np


class MLP:
    def __init__(self, sizes):
        self.weights = [np.random.randn(a, b) / a**0.5 for a, b in zip(sizes, sizes[1:])]
        self.biases = [np.zeros((1, b)) for b in sizes[1:]]
        self.moments = [[0.0, 0.0] for _ in self.weights + self.biases]

    def forward(self, X):
        self.outs = [X]
        for W, b in zip(self.weights[:-1], self.biases):
            self.outs.append(np.maximum(self.outs[-1] @ W + b, 0))
        scores = np.exp(self.outs[-1] @ self.weights[-1] + self.biases[-1])
        return scores / scores.sum(axis=1, keepdims=True)

    def backward(self, probs, labels):
        delta = probs.copy()
        delta[np.arange(len(labels)), labels] -= 1
        delta /= len(labels)
        grad_w, grad_b = [], []
        for W, below in zip(self.weights[::-1], self.outs[::-1]):
            grad_w.insert(0, below.T @ delta)
            grad_b.insert(0, delta.sum(axis=0, keepdims=True))
            delta = delta @ W.T * (below > 0)
        return grad_w, grad_b

    def fit(self, X, labels, epochs=100, lr=0.001):
        for t in range(1, epochs + 1):
            grad_w, grad_b = self.backward(self.forward(X), labels)
            for p, g, pair in zip(self.weights + self.biases, grad_w + grad_b, self.moments):
                pair[:] = 0.9 * pair[0] + 0.1 * g, 0.999 * pair[1] + 0.001 * g * g
                p -= lr * pair[0] / (1 - 0.9**t) / (np.sqrt(pair[1] / (1 - 0.999**t)) + 1e-8)
