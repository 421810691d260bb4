"""Parameters in globals, with each bias as the weight of an extra input."""
import numpy as np

eta = 0.05
theta1 = np.random.randn(6, 5)
theta2 = np.random.randn(3, 7)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def learn(sample, target):
    global theta1, theta2
    a1 = np.append(1, sample)
    a2 = np.append(1, sigmoid(theta1 @ a1))
    a3 = sigmoid(theta2 @ a2)
    d3 = a3 - target
    d2 = (theta2.T @ d3 * a2 * (1 - a2))[1:]
    theta2 = theta2 - eta * np.outer(d3, a2)
    theta1 = theta1 - eta * np.outer(d2, a1)
