"""Layer objects that take one sample at a time and update themselves."""
import numpy as np


class Dense:
    def __init__(self, fan_in, fan_out):
        self.weights = np.random.randn(fan_out, fan_in)
        self.bias = np.zeros((fan_out, 1))

    def forward(self, below):
        self.below = below
        return self.weights @ below + self.bias

    def backward(self, above, rate):
        passed = self.weights.T @ above
        self.weights -= rate * above @ self.below.T
        self.bias -= rate * above
        return passed


class Tanh:
    def forward(self, below):
        self.value = np.tanh(below)
        return self.value

    def backward(self, above, rate):
        return above * (1 - self.value**2)


class Model:
    def __init__(self):
        self.stack = []

    def add(self, layer):
        self.stack.append(layer)

    def fit(self, xs, ys, epochs, rate):
        for _ in range(epochs):
            for x, y in zip(xs, ys):
                for layer in self.stack:
                    x = layer.forward(x)
                above = 2 * (x - y) / y.size
                for layer in reversed(self.stack):
                    above = layer.backward(above, rate)


model = Model()
model.add(Dense(2, 6))
model.add(Tanh())
model.add(Dense(6, 3))
model.fit(np.load("x.npy"), np.load("y.npy"), 1000, 0.05)
