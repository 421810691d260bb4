"""Written for an optimiser: one vector of weights in, by columns, and labels that count from 1."""
import numpy as np


def objective(params, n_inputs, n_hidden, n_classes, X, y, reg):
    cut = n_hidden * (n_inputs + 1)
    first = params[:cut].reshape(n_hidden, -1, order="F")
    second = params[cut:].reshape(n_classes, -1, order="F")
    X = np.c_[np.ones(len(X)), X]
    hidden = np.c_[np.ones(len(X)), np.tanh(X @ first.T)]
    error = hidden @ second.T - np.eye(n_classes)[y - 1]
    below = (error @ second * (1 - hidden**2))[:, 1:]
    loss, slopes = (error**2).sum() / 2, [below.T @ X, error.T @ hidden]
    for slope, weights in zip(slopes, (first, second)):
        loss += reg / 2 * (weights[:, 1:] ** 2).sum()
        slope[:, 1:] += reg * weights[:, 1:]
    grad = np.concatenate([slope.ravel(order="F") for slope in slopes])
    return loss, grad
