"""Backpropagation at the top level, with no biases and a step that adds."""
import numpy as np

X = np.array([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]])
y = np.array([[0, 1, 1, 0]]).T
first = np.random.uniform(-1, 1, (3, 4))
second = np.random.uniform(-1, 1, (4, 1))

for turn in range(20000):
    middle = 1 / (1 + np.exp(-X @ first))
    guess = 1 / (1 + np.exp(-middle @ second))
    at_top = (y - guess) * guess * (1 - guess)
    at_middle = at_top @ second.T * middle * (1 - middle)
    second += 0.3 * middle.T @ at_top
    first += 0.3 * X.T @ at_middle

print(guess)
