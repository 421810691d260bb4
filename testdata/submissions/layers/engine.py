"""A right scalar autograd engine. Its tanh overflows far out, and only × takes a plain number."""
import math


class Value:
    def __init__(self, data, parents=(), rule=lambda grad: None):
        self.data, self.grad, self.parents, self.rule = data, 0.0, parents, rule

    def __add__(self, other):
        def rule(grad):
            self.grad += grad
            other.grad += grad

        return Value(self.data + other.data, (self, other), rule)

    def __mul__(self, other):
        other = other if isinstance(other, Value) else Value(other)

        def rule(grad):
            self.grad += other.data * grad
            other.grad += self.data * grad

        return Value(self.data * other.data, (self, other), rule)

    def __pow__(self, n):
        def rule(grad):
            self.grad += n * self.data ** (n - 1) * grad

        return Value(self.data**n, (self,), rule)

    def tanh(self):
        t = 1 - 2 / (math.exp(2 * self.data) + 1)

        def rule(grad):
            self.grad += (1 - t * t) * grad

        return Value(t, (self,), rule)

    def backward(self):
        order = []

        def visit(value):
            if value not in order:
                for parent in value.parents:
                    visit(parent)
                order.append(value)

        visit(self)
        self.grad = 1.0
        for value in reversed(order):
            value.rule(value.grad)
