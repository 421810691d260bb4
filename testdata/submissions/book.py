"""A 784-100-10 network for digits, with three bugs in backprop."""

import numpy as np


class Network:
    def __init__(self, sizes):
        self.sizes = sizes
        self.num_layers = len(sizes)
        self.biases = [np.random.randn(n, 1) for n in sizes[1:]]
        self.weights = [np.random.randn(n, m) for m, n in zip(sizes, sizes[1:])]

    def sigmoid(self, z):
        return 1 / (1 + np.exp(-z))

    def sigmoid_prime(self, z):
        return self.sigmoid(z) * (1 - self.sigmoid(z))

    def cost_derivative(self, output, y):
        return output - y

    def backprop(self, x, y):
        outs, zs = [x], []
        for W, b in zip(self.weights, self.biases):
            zs.append(W @ outs[-1] + b)
            outs.append(self.sigmoid(zs[-1]))
        db = [np.zeros_like(b) for b in self.biases]
        dW = [np.zeros_like(W) for W in self.weights]
        delta = self.cost_derivative(outs[-1], y) * self.sigmoid(zs[-1])
        db[-1], dW[-1] = delta, delta @ outs[-2].T
        for k in range(2, self.num_layers):
            slope = self.sigmoid_prime(zs[-1])
            delta = (self.weights[1 - k].T @ delta) * slope
            db[-1], dW[-1] = delta, delta @ outs[-k - 1].T
        return db, dW


net = Network([784, 100, 10])
