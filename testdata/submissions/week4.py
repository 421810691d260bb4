import h5py
import numpy as np
from dnn_utils_v2 import relu_backward, sigmoid_backward


def linear_backward(dZ, cache):
    below, W, _ = cache
    count = dZ.shape[1]
    return W.T @ dZ, dZ @ below.T / count, dZ.sum(axis=1, keepdims=True) / count


def linear_activation_backward(dA, cache, activation):
    through = {"relu": relu_backward, "sigmoid": sigmoid_backward}[activation]
    return linear_backward(through(dA, cache[1]), cache[0])


def L_model_backward(AL, Y, caches):
    grads, flowing, activation = {}, (1 - Y) / (1 - AL) - Y / AL, "sigmoid"
    for n in range(len(caches), 0, -1):
        flowing, grads["dW%d" % n], grads["db%d" % n] = linear_activation_backward(flowing, caches[n - 1], activation)
        activation = "relu"
    return grads
