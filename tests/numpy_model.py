"""Equations 2 to 13 of Jain et al., for one table, a record and a word at a time, in float64."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x - np.max(x)) / np.exp(x - np.max(x)).sum()


def gru(x, state, kernel, recurrent, bias):
    (xz, xr, xn), (hz, hr, hn) = np.split(x @ kernel + bias, 3), np.split(state @ recurrent, 3)
    update, reset = sigmoid(xz + hz), sigmoid(xr + hr)
    return update * state + (1 - update) * np.tanh(xn + reset * hn)


def encode(w, codes, one_hot_types, hierarchical):
    """`codes[r][j]` is attribute j of record r. Returns c, g, alpha and the last state."""
    c, alphas, h = [], [], np.zeros(len(w["record_encoder/recurrent_kernel"]))
    encoder = [w[f"record_encoder/{name}"] for name in ("kernel", "recurrent_kernel", "bias")]
    for attributes, u in zip(codes, one_hot_types, strict=True):
        if hierarchical:
            embedded = [a @ w[f"attributes/W_{j}"] for j, a in enumerate(attributes, 1)]  # Eq. 2
            scores = np.array([np.sum(a * (u @ w["types/kernel"])) for a in embedded])  # Eq. 3
            alphas.append(softmax(scores))  # Eq. 4
            b = sum(alpha * a for alpha, a in zip(alphas[-1], embedded, strict=True))  # Eq. 5
        else:
            b = np.concatenate([*attributes, u])
        h = gru(b, h, *encoder)
        c.append(np.concatenate([h, b]))  # Eq. 6
    g = [sigmoid(w["record_gate/q"] @ np.tanh(r @ w["record_gate/P"])) for r in c]  # Eq. 7
    return np.array(c), np.array(g), np.array(alphas), h


def decode(w, c, g, s, previous_words):
    """Returns gamma and p for each step."""
    gammas, distributions = [], []
    w_1, w_2 = np.split(w["logits/kernel"], [len(s)])
    kernel = np.concatenate([w["decoder/kernel"], w["word_input/kernel"]])
    for word in previous_words:
        query = s @ w["record_attention/W_s"]
        beta = [w["record_attention/v"][:, 0] @ np.tanh(query + r @ w["keys/kernel"]) for r in c]
        weights = softmax(np.array(beta))  # Eq. 8 and 9
        gammas.append(g * weights / np.sum(g * weights))  # Eq. 10, as printed
        z = gammas[-1] @ c
        x = np.concatenate([z, w["words/embeddings"][word]])
        s = gru(x, s, kernel, w["decoder/recurrent_kernel"], w["word_input/bias"])  # Eq. 11
        distributions.append(softmax(s @ w_1 + z @ w_2 + w["logits/bias"]))  # Eq. 12 and 13
    return np.array(gammas), np.array(distributions)
