"""Right layers in Saito's convention, with a network made of them, and without the book's helpers."""
import numpy as np
from common.functions import cross_entropy_error, softmax
from common.gradient import numerical_gradient
from common.util import col2im, im2col


class Relu:
    def forward(self, x):
        self.off = x <= 0
        return np.where(self.off, 0, x)

    def backward(self, dout):
        dout[self.off] = 0
        return dout


class Affine:
    def __init__(self, W, b):
        self.W, self.b = W, b

    def forward(self, x):
        self.x = x
        return x @ self.W + self.b

    def backward(self, dout):
        self.dW = self.x.T @ dout
        self.db = dout.sum(axis=0)
        return dout @ self.W.T


class SoftmaxWithLoss:
    def forward(self, x, t):
        self.y, self.t = softmax(x), t
        return cross_entropy_error(self.y, t)

    def backward(self, dout=1):
        return (self.y - self.t) / len(self.t)


class MulLayer:
    def forward(self, x, y):
        self.x, self.y = x, y
        return x * y

    def backward(self, dout):
        return dout * self.y, dout * self.x


class Dropout:
    def __init__(self, dropout_ratio=0.5):
        self.ratio = dropout_ratio

    def forward(self, x, train_flg=True):
        self.kept = np.random.rand(*x.shape) > self.ratio
        return x * self.kept

    def backward(self, dout):
        return dout * self.kept


class Pooling:
    def __init__(self, pool_h, pool_w, stride=2, pad=0):
        self.window = pool_h, pool_w, stride

    def forward(self, x):
        N, C, H, W = self.shape = x.shape
        height, width, stride = self.window
        cells = im2col(x, *self.window).reshape(-1, height * width)
        self.winners = np.eye(height * width)[cells.argmax(axis=1)]
        return cells.max(axis=1).reshape(N, 1 + (H - height) // stride, -1, C).transpose(0, 3, 1, 2)

    def backward(self, dout):
        return col2im(self.winners * dout.transpose(0, 2, 3, 1).reshape(-1, 1), self.shape, *self.window)


class TwoLayerNet:
    def __init__(self, input_size, hidden_size, output_size):
        p = self.params = {"W1": np.zeros((input_size, hidden_size)), "b1": np.zeros(hidden_size),
                           "W2": np.zeros((hidden_size, output_size)), "b2": np.zeros(output_size)}
        self.layers = [Affine(p["W1"], p["b1"]), Relu(), Affine(p["W2"], p["b2"])]
        self.last = SoftmaxWithLoss()

    def loss(self, x, t):
        for layer in self.layers:
            x = layer.forward(x)
        return self.last.forward(x, t)

    def gradient(self, x, t):
        self.loss(x, t)
        dout = self.last.backward()
        for layer in reversed(self.layers):
            dout = layer.backward(dout)
        first, _, second = self.layers
        return {"W1": first.dW, "b1": first.db, "W2": second.dW, "b2": second.db}
