"""A right answer to cs231n-fc-net, handed in without its layers.py."""
import numpy as np

from ..layer_utils import *
from ..layers import *


class FullyConnectedNet(object):
    def __init__(self, hidden_dims, input_dim=3072, num_classes=10, dropout_keep_ratio=1,
                 normalization=None, reg=0.0, weight_scale=1e-2, dtype=np.float32, seed=None):
        self.norm, self.keep, self.reg, self.dtype = normalization, dropout_keep_ratio, reg, dtype
        widths = [input_dim] + hidden_dims + [num_classes]
        self.depth, self.params = len(widths) - 1, {}
        for k in range(1, len(widths)):
            self.params["W%d" % k] = weight_scale * np.random.randn(widths[k - 1], widths[k])
            self.params["b%d" % k] = np.zeros(widths[k])
            if normalization and k < self.depth:
                self.params["gamma%d" % k], self.params["beta%d" % k] = np.ones(widths[k]), np.zeros(widths[k])

    def loss(self, X, y=None):
        x, tape, p = X.astype(self.dtype), [], self.params
        for k in range(1, self.depth + 1):
            steps = [(affine_forward, affine_backward, ["W%d" % k, "b%d" % k], [])]
            if k < self.depth:
                if self.norm:
                    pair = (batchnorm_forward, batchnorm_backward) if self.norm == "batchnorm" else (layernorm_forward, layernorm_backward)
                    steps.append((*pair, ["gamma%d" % k, "beta%d" % k], [{"mode": "train"}]))
                steps.append((relu_forward, relu_backward, [], []))
                if self.keep != 1:
                    steps.append((dropout_forward, dropout_backward, [], [{"mode": "train", "p": self.keep}]))
            for forward, backward, names, settings in steps:
                x, cache = forward(x, *[p[name] for name in names], *settings)
                tape.append((backward, cache, names))
        loss, dx = softmax_loss(x, y)
        grads = {}
        for backward, cache, names in reversed(tape):
            dx = backward(dx, cache)
            if names:
                dx, grads[names[0]], grads[names[1]] = dx
        for name in p:
            if name[0] == "W":
                loss += 0.5 * self.reg * np.sum(p[name] ** 2)
                grads[name] += self.reg * p[name]
        return loss, grads
