"""An activation that nabla does not know, in a network that is made with its data."""
import numpy as np


class Regressor:
    def __init__(self, x, y):
        self.x, self.y = x, y
        self.w1 = np.random.randn(x.shape[1], 5)
        self.w2 = np.random.randn(5, y.shape[1])

    def feedforward(self):
        self.z = self.x @ self.w1
        self.gate = 1 / (1 + np.exp(-self.z))
        self.output = self.z * self.gate @ self.w2

    def backprop(self):
        error = self.output - self.y
        slope = self.gate * (1 + self.z * (1 - self.gate))
        self.w1 -= 0.01 * self.x.T @ (error @ self.w2.T * slope)
        self.w2 -= 0.01 * (self.z * self.gate).T @ error
