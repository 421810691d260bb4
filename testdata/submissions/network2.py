# -*- coding: utf-8 -*-
# A Python 2 network with a choice of cost.
import cPickle
import numpy as np
import mnist_loader


class QuadraticCost(object):
    @staticmethod
    def delta(z, a, y):
        return (a - y) * slope(z)


class CrossEntropyCost(object):
    @staticmethod
    def delta(z, a, y):
        return a - y


class Network(object):
    def __init__(self, sizes, cost=CrossEntropyCost):
        print "building", sizes
        self.cost = cost
        self.biases = [np.zeros((n, 1)) for n in sizes[1:]]
        self.weights = [np.random.randn(n, m) for m, n in zip(sizes, sizes[1:])]

    def feedforward(self, a):
        for k in xrange(len(self.weights)):
            a = squash(self.weights[k].dot(a) + self.biases[k])
        return a

    def backprop(self, x, y):
        ins, sums = [x], []
        for k in xrange(len(self.weights)):
            sums.append(self.weights[k].dot(ins[k]) + self.biases[k])
            ins.append(squash(sums[k]))
        errors = [self.cost.delta(sums[-1], ins[-1], y)]
        for k in xrange(len(self.weights) - 1, 0, -1):
            errors.insert(0, self.weights[k].T.dot(errors[0]) * slope(sums[k - 1]))
        for_weights = [e.dot(a.T) for e, a in zip(errors, ins)]
        return errors, for_weights


def squash(z):
    return 1.0 / (1.0 + np.exp(-z))


def slope(z):
    return squash(z) * squash(-z)


data = mnist_loader.load_data_wrapper()
Network([784, 30, 10]).SGD(data, 30)
