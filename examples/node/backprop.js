// Backpropagation for a network of any depth with tanh hidden layers, a sigmoid
// output and the mean binary cross-entropy, answering nabla in JSON lines.
"use strict";
const readline = require("node:readline");

// weights[layer][input][unit], biases[layer][unit], and a row of x and y per sample.
function backprop(weights, biases, x, y) {
  const gradWeights = weights.map((w) => w.map((row) => row.map(() => 0)));
  const gradBiases = biases.map((b) => b.map(() => 0));
  const last = weights.length - 1;
  const prediction = [];

  x.forEach((sample, row) => {
    const a = [sample];
    weights.forEach((w, l) => {
      const z = biases[l].map((b, j) => a[l].reduce((sum, v, i) => sum + v * w[i][j], b));
      a.push(z.map(l === last ? sigmoid : Math.tanh));
    });
    prediction.push(a[last + 1]);

    // The sigmoid's slope cancels against the cross-entropy's.
    let delta = a[last + 1].map((p, j) => (p - y[row][j]) / x.length);
    for (let l = last; l >= 0; l--) {
      delta.forEach((d, j) => {
        gradBiases[l][j] += d;
        a[l].forEach((v, i) => (gradWeights[l][i][j] += v * d));
      });
      delta = a[l].map((v, i) => dot(weights[l][i], delta) * (1 - v * v));
    }
  });
  return { prediction, gradWeights, gradBiases };
}

const sigmoid = (z) => 1 / (1 + Math.exp(-z));
const dot = (u, v) => u.reduce((sum, value, i) => sum + value * v[i], 0);

// The rest is the protocol, and is the same for any backprop.

const toRows = ({ shape: [rows, width], data }) =>
  Array.from({ length: rows }, (_, i) => data.slice(i * width, (i + 1) * width));
const fromRows = (name, rows) => ({ name, shape: [rows.length, rows[0].length], data: rows.flat() });

function answer({ inputs, given: [x, y] }) {
  const weights = inputs.filter((_, i) => i % 2 === 0).map(toRows);
  const biases = inputs.filter((_, i) => i % 2 === 1).map((b) => b.data);
  const { prediction, gradWeights, gradBiases } = backprop(weights, biases, toRows(x), toRows(y));
  return {
    outputs: [fromRows("prediction", prediction)],
    grads: gradWeights.flatMap((w, l) => [
      fromRows(`W${l + 1}`, w),
      { name: `b${l + 1}`, shape: [gradBiases[l].length], data: gradBiases[l] },
    ]),
  };
}

// JSON has no NaN or Infinity, so they travel as strings.
const spell = (_, v) => (typeof v === "number" && !Number.isFinite(v) ? String(v) : v);

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  for (const c of JSON.parse(line).cases) {
    let reply;
    try {
      reply = answer(c);
    } catch (error) {
      reply = { raised: { type: error.name, message: error.message } };
    }
    console.log(JSON.stringify(reply, spell));
  }
});
