import numpy as np

МЕЖА = 40


def сигмоїда(z):
    return 1 / (1 + np.exp(-np.clip(z, -МЕЖА, МЕЖА)))


def прямий_прохід(weights, X):
    Z1 = X @ weights["W1"] + weights["b1"]
    A1 = np.tanh(Z1)
    Z2 = A1 @ weights["W2"] + weights["b2"]
    return {"Z1": Z1, "A1": A1, "Z2": Z2, "A2": сигмоїда(Z2)}


def крос_ентропія(weights, X, y):
    p = np.clip(прямий_прохід(weights, X)["A2"].ravel(), 1e-12, 1 - 1e-12)
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))


def зворотний_прохід(weights, X, y):
    памʼять = прямий_прохід(weights, X)
    A1 = памʼять["A1"]
    δ2 = (памʼять["A2"] - y.reshape(-1, 1)) / len(X)
    δ1 = (δ2 @ weights["W2"].T) * (1 - A1**2)
    return {"W1": X.T @ δ1, "b1": δ1.sum(axis=0), "W2": A1.T @ δ2, "b2": δ2.sum(axis=0)}
