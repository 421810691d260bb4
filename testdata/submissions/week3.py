import numpy as np
import sklearn.datasets
from planar_utils import load_planar_dataset, sigmoid
from testCases_v2 import *

X, Y = load_planar_dataset()


def forward_propagation(X, parameters):
    hidden = parameters["W1"].dot(X) + parameters["b1"]
    score = parameters["W2"].dot(np.tanh(hidden)) + parameters["b2"]
    return sigmoid(score), dict(Z1=hidden, A1=np.tanh(hidden), Z2=score, A2=sigmoid(score))


def compute_cost(A2, Y):
    return -float(np.mean(np.log(np.where(Y == 1, A2, 1 - A2))))


def backward_propagation(parameters, cache, X, Y):
    count = Y.size
    top = cache["A2"] - Y
    below = parameters["W2"].T.dot(top) * (1 - cache["A1"] ** 2)
    return {
        "dW1": below.dot(X.T) / count,
        "db1": below.mean(axis=1, keepdims=True),
        "dW2": top.dot(cache["A1"].T) / count,
        "db2": top.mean(axis=1, keepdims=True),
    }
