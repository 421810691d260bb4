"""A right answer to cs231n-neural-net, without a ½ in the penalty."""
import numpy as np


class TwoLayerNet(object):
    def __init__(self, input_size, hidden_size, output_size, std=1e-4):
        self.params = {"W1": std * np.random.randn(input_size, hidden_size), "b1": np.zeros(hidden_size),
                       "W2": std * np.random.randn(hidden_size, output_size), "b2": np.zeros(output_size)}

    def loss(self, X, y=None, reg=0.0):
        W1, b1, W2, b2 = (self.params[name] for name in ("W1", "b1", "W2", "b2"))
        hidden = np.maximum(X @ W1 + b1, 0)
        p = np.exp(hidden @ W2 + b2)
        p /= p.sum(axis=1, keepdims=True)
        loss = -np.log(p[range(len(X)), y] + 1e-7).mean() + reg * (np.sum(W1**2) + np.sum(W2**2))
        top = (p - np.eye(len(b2))[y]) / len(X)
        low = top @ W2.T * (hidden > 0)
        return loss, {"W1": X.T @ low + 2 * reg * W1, "b1": low.sum(0), "W2": hidden.T @ top + 2 * reg * W2, "b2": top.sum(0)}
