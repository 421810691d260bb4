"""A class with train and predict. It prints squared error and descends cross-entropy."""
import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


class Network:
    def __init__(self, n_inputs, n_hidden, n_outputs, learning_rate=0.1):
        self.learning_rate = learning_rate
        self.W1 = np.random.randn(n_inputs, n_hidden)
        self.b1 = np.zeros(n_hidden)
        self.W2 = np.random.randn(n_hidden, n_outputs)
        self.b2 = np.zeros(n_outputs)

    def predict(self, X):
        self.hidden = np.tanh(X @ self.W1 + self.b1)
        return sigmoid(self.hidden @ self.W2 + self.b2)

    def train(self, X, y, epochs=5000):
        for epoch in range(epochs):
            error = self.predict(X) - y
            loss = np.mean(error**2)
            below = error @ self.W2.T * (1 - self.hidden**2)
            self.W2 -= self.learning_rate * self.hidden.T @ error
            self.b2 -= self.learning_rate * error.sum(axis=0)
            self.W1 -= self.learning_rate * X.T @ below
            self.b1 -= self.learning_rate * below.sum(axis=0)
            print(epoch, loss)


net = Network(2, 4, 1)
net.train(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0], [1], [1], [0]]))
print(net.predict(np.array([[float(v) for v in input("two bits: ").split()]])))
