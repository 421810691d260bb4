"""Loads its batches inside the loop. By their names, its layers are in the wrong order."""
import numpy as np
from digits import batches

w_in, w_final = np.random.randn(6, 5), np.random.randn(5, 2)
lr, l2 = 0.1, 0.01

for epoch in range(30):
    for i, (xb, yb) in enumerate(batches("train.csv")):
        hidden = np.tanh(xb @ w_in)
        error = hidden @ w_final - yb
        loss = (error**2).sum() / 2 + l2 / 2 * ((w_in**2).sum() + (w_final**2).sum())
        below = error @ w_final.T * (1 - hidden**2)
        dw_in = xb.T @ below + l2 * w_in
        dw_final = hidden.T @ error + l2 * w_final
        w_in -= lr * dw_in
        w_final -= lr * dw_final
