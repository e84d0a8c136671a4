"""Xu et al.'s Eq. 1-12 for one unpadded example, a word at a time, sharing no code with ours."""

import numpy as np

from tablesum_tf.text.vocabulary import START, UNKNOWN
from tests.numpy_model import sigmoid, softmax


def lstm(x, h, c, kernel, bias):
    i, g, f, o = np.split(np.concatenate([x, h]) @ kernel + bias, 4)
    c = sigmoid(f + 1) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def read(xs, kernel, bias):
    h = c = np.zeros(len(bias) // 4)
    for x in xs:
        h, c = lstm(x, h, c, kernel, bias)
        yield h


def steps(weights, options, items, source_ids, targets):
    """Yields, for each target, the attention, the mean gate, p(w) and the coverage loss."""
    w = {name: value.astype(np.float64) for name, value in weights.items()}

    def dense(name, x):
        return x @ w[f"{name}/kernel"] + w.get(f"{name}/bias", 0)

    size, table = len(w["logits/bias"]), w["words/embeddings"]
    xs = table[items]
    ahead = list(read(xs, w["encoder/forward_kernel"], w["encoder/forward_bias"]))  # Eq. 1
    back = list(read(xs[::-1], w["encoder/backward_kernel"], w["encoder/backward_bias"]))  # Eq. 2
    states = np.concatenate([ahead, back[::-1]], axis=1)
    h, d_h = states[items < size], np.concatenate([ahead[-1], back[-1]])
    query = w["attention_bias/kernel"][0]
    if options.syntax:
        query = query + dense("syntax_query", states[items >= size].max(axis=0))
    s, cell = np.split(np.tanh(dense("bridge", d_h)), 2)
    c, gated, covered, g = np.zeros_like(d_h), h, np.zeros(len(h)), np.ones_like(h)
    a = None
    if options.gate == "static":
        g = sigmoid(h @ w["gate/V"] + dense("gate_document", d_h))
    for previous in [START, *targets[:-1]]:
        y = table[previous if previous < size else UNKNOWN]
        s, cell = lstm(c, s, cell, w["decoder/kernel"], dense("word_input", y))  # Eq. 8
        if options.gate == "dynamic":  # Eq. 3
            g = sigmoid(dense("gate_document", d_h) + dense("gate_state", s) + gated @ w["gate/V"])
        gated = g * h  # Eq. 4
        inner = dense("keys", gated) + query + s @ w["attention/W_s"]
        if options.coverage_input:
            inner += dense("coverage", covered[:, None])
        e = np.tanh(inner) @ w["attention/v"][:, 0]  # Eq. 5
        if options.continuation:
            u, weight = dense("continuation", s)
            origins = np.flatnonzero(source_ids == previous)
            for i in origins[origins + 1 < len(e)]:
                e[i + 1] += u + weight * a[i] / (a[origins].sum() + 1e-6)
        a = softmax(e)  # Eq. 6
        c = a @ gated  # Eq. 7
        p = softmax(dense("logits", dense("readout", np.concatenate([c, s]))))  # Eq. 9
        if options.copy_words:
            p_gen = sigmoid(dense("switch", np.concatenate([c, s, y])))  # Eq. 10
            p = p_gen * np.pad(p, (0, len(source_ids)))
            np.add.at(p, source_ids, (1 - p_gen) * a)  # Eq. 11
        yield a, g.mean(axis=1), p, np.minimum(a, covered).sum()  # Eq. 12
        covered = covered + a
