"""A forward and a backward pass, and nothing that makes their parameters."""
import numpy as np


def forward(X, W1, b1, W2, b2):
    hidden = np.tanh(W1 @ X + b1)
    return hidden, W2 @ hidden + b2


def backward(X, Y, W2, hidden, prediction):
    above = (prediction - Y) / Y.shape[1]
    below = W2.T @ above * (1 - hidden**2)
    dW1, db1 = below @ X.T, below.sum(axis=1, keepdims=True)
    dW2, db2 = above @ hidden.T, above.sum(axis=1, keepdims=True)
    return dW1, db1, dW2, db2
