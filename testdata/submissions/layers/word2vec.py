"""A right answer to word2vec, without the course's helpers."""
import numpy as np
from utils.utils import softmax


def sigmoid(x):
    s = 1 / (1 + np.exp(-x))
    return s


def naiveSoftmaxLossAndGradient(centerWordVec, outsideWordIdx, outsideVectors, dataset):
    errors = softmax(outsideVectors @ centerWordVec)
    loss = -np.log(errors[outsideWordIdx])
    errors[outsideWordIdx] -= 1
    return loss, errors @ outsideVectors, np.outer(errors, centerWordVec)


def negSamplingLossAndGradient(centerWordVec, outsideWordIdx, outsideVectors, dataset, K=10):
    rows = [outsideWordIdx]
    while len(rows) <= K:
        rows += {dataset.sampleTokenIdx()} - {outsideWordIdx}
    signs = np.array([1] + [-1] * K)
    chances = sigmoid(signs * (outsideVectors[rows] @ centerWordVec))
    errors = signs * (chances - 1)
    dU = np.zeros_like(outsideVectors)
    np.add.at(dU, rows, np.outer(errors, centerWordVec))
    return -np.log(chances).sum(), errors @ outsideVectors[rows], dU


def skipgram(currentCenterWord, windowSize, outsideWords, word2Ind, centerWordVectors, outsideVectors,
             dataset, word2vecLossAndGradient=naiveSoftmaxLossAndGradient):
    centre = word2Ind[currentCenterWord]
    total, dV, dU = 0.0, np.zeros_like(centerWordVectors), np.zeros_like(outsideVectors)
    for word in outsideWords:
        loss, dv, du = word2vecLossAndGradient(centerWordVectors[centre], word2Ind[word], outsideVectors, dataset)
        total += loss
        dV[centre] += dv
        dU += du
    return total, dV, dU
