"""A right answer to cs231n-rnn, but for the optional LSTM sequence. Its LSTM step alters dnext_c, as many do."""
import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def rnn_step_forward(x, prev_h, Wx, Wh, b):
    next_h = np.tanh(x @ Wx + prev_h @ Wh + b)
    return next_h, (x, prev_h, Wx, Wh, next_h)


def rnn_step_backward(dnext_h, cache):
    x, prev_h, Wx, Wh, next_h = cache
    dz = dnext_h * (1 - next_h**2)
    return dz @ Wx.T, dz @ Wh.T, x.T @ dz, prev_h.T @ dz, dz.sum(axis=0)


def rnn_forward(x, h0, Wx, Wh, b):
    states, caches = [h0], []
    for t in range(x.shape[1]):
        h, cache = rnn_step_forward(x[:, t], states[-1], Wx, Wh, b)
        states.append(h)
        caches.append(cache)
    return np.stack(states[1:], axis=1), caches


def rnn_backward(dh, cache):
    dxs, carried, dWx, dWh, db = [], 0, 0, 0, 0
    for t in reversed(range(len(cache))):
        dx, carried, x_term, h_term, b_term = rnn_step_backward(dh[:, t] + carried, cache[t])
        dxs.insert(0, dx)
        dWx, dWh, db = dWx + x_term, dWh + h_term, db + b_term
    return np.stack(dxs, axis=1), carried, dWx, dWh, db


def word_embedding_forward(x, W):
    return W[x], (x, W)


def word_embedding_backward(dout, cache):
    x, W = cache
    dW = np.zeros_like(W)
    np.add.at(dW, x, dout)
    return dW


def lstm_step_forward(x, prev_h, prev_c, Wx, Wh, b):
    zi, zf, zo, zg = np.split(x @ Wx + prev_h @ Wh + b, 4, axis=1)
    i, f, o, g = sigmoid(zi), sigmoid(zf), sigmoid(zo), np.tanh(zg)
    next_c = f * prev_c + i * g
    return o * np.tanh(next_c), next_c, (x, prev_h, prev_c, Wx, Wh, i, f, o, g, np.tanh(next_c))


def lstm_step_backward(dnext_h, dnext_c, cache):
    x, prev_h, prev_c, Wx, Wh, i, f, o, g, squashed = cache
    dnext_c += dnext_h * o * (1 - squashed**2)
    gates = [dnext_c * g * i * (1 - i), dnext_c * prev_c * f * (1 - f), dnext_h * squashed * o * (1 - o)]
    dz = np.hstack(gates + [dnext_c * i * (1 - g**2)])
    return dz @ Wx.T, dz @ Wh.T, dnext_c * f, x.T @ dz, prev_h.T @ dz, dz.sum(axis=0)
