"""Digits with loose functions. The bias gradients are summed over the units too."""
import numpy as np
import pandas as pd

table = np.array(pd.read_csv("digits.csv"))
m, n = table.shape
Y_train, X_train = table.T[0], table.T[1:] / 255.0


def init_params():
    W1 = np.random.randn(10, 784) * 0.05
    b1 = np.zeros((10, 1))
    W2 = np.random.randn(10, 10) * 0.3
    b2 = np.zeros((10, 1))
    return W1, b1, W2, b2


def forward_prop(W1, b1, W2, b2, X):
    Z1 = W1 @ X + b1
    A1 = np.maximum(Z1, 0)
    scores = np.exp(W2 @ A1 + b2)
    return Z1, A1, scores / scores.sum(axis=0)


def back_prop(Z1, A1, A2, W2, X, Y):
    dZ2 = A2 - np.eye(Y.max() + 1)[Y].T
    dZ1 = W2.T @ dZ2 * (Z1 > 0)
    dW2 = dZ2 @ A1.T / m
    dW1 = dZ1 @ X.T / m
    db2 = np.sum(dZ2) / m
    db1 = np.sum(dZ1) / m
    return dW1, db1, dW2, db2


def gradient_descent(X, Y, alpha, iterations):
    W1, b1, W2, b2 = init_params()
    for i in range(iterations):
        Z1, A1, A2 = forward_prop(W1, b1, W2, b2, X)
        dW1, db1, dW2, db2 = back_prop(Z1, A1, A2, W2, X, Y)
        W1, b1 = W1 - alpha * dW1, b1 - alpha * db1
        W2, b2 = W2 - alpha * dW2, b2 - alpha * db2
        if i % 50 == 0:
            print("accuracy", np.mean(A2.argmax(0) == Y))
    return W1, b1, W2, b2


W1, b1, W2, b2 = gradient_descent(X_train, Y_train, 0.1, 500)
