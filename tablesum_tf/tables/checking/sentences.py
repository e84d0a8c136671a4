"""Makes one summary, which says nothing of a gap, from those of its trial fillings."""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Summary, Trace
from tablesum_tf.text.sentences import split_sentences
from tablesum_tf.text.tokens import Token, detokenize, locate

_STAND_IN = "Name"  # For a copy, whose own stops end no sentence.


class Sentence(NamedTuple):
    """The tokens from `start` to `end` in one of the trials' texts."""

    trial: int
    start: int
    end: int


def sentence_ranges(tokens: Sequence[Token]) -> list[tuple[int, int]]:
    """The positions at which each sentence starts and ends."""
    masked = [token._replace(text=_STAND_IN) if token.copied else token for token in tokens]
    text = detokenize(masked)
    token_ends = [end for _, end in locate(masked, text)]
    starts, position = [], 0
    for line in text.split("\n"):
        for sentence in split_sentences(line):
            position = text.index(sentence, position)
            starts.append(bisect.bisect_right(token_ends, position))
            position += len(sentence)
    return list(itertools.pairwise(sorted({0, *starts[1:], len(tokens)})))


def shared_sentences(texts: Sequence[Sequence[Token]]) -> list[Sentence]:
    """The sentences that all `texts` have, in the first one's order.

    One that has a copy also counts where it is only the end of another: "High near 57." holds if
    the others say "Sunny, with a high near 57."
    """
    trials = [
        [(Sentence(trial, a, b), _words(tokens[a:b])) for a, b in sentence_ranges(tokens)]
        for trial, tokens in enumerate(texts)
    ]
    kept: dict[Sentence, Sentence] = {}  # By the sentence of the first text that it stands for.
    for sentence, words in itertools.chain.from_iterable(trials):
        has_copy = any(t.copied for t in texts[sentence.trial][sentence.start : sentence.end])
        matches = [
            [
                other
                for other, theirs in sentences
                if words == (theirs[-len(words) :] if has_copy else theirs)
            ]
            for sentences in trials
        ]
        if words and all(matches):
            kept.setdefault(sentence if sentence.trial == 0 else matches[0][0], sentence)
    return [kept[place] for place in sorted(kept)]


def _words(tokens: Sequence[Token]) -> list[str]:
    return [token.text.lower() for token in tokens if token.text.strip()]


def summary_of(
    table: Table, trials: Sequence[Summary[Table]], kept: Sequence[Sentence]
) -> Summary[Table]:
    """The `kept` sentences with their parts of the traces, which their trials must have."""
    tokens: list[Token] = []
    parts: list[tuple[Trace, slice]] = []
    for trial, start, end in kept:
        trace = trials[trial].trace
        assert trace is not None
        tokens += trials[trial].written[start:end]
        parts.append((trace, slice(start, end)))
    while tokens and not tokens[-1].text.strip():  # A line end, before a line that went.
        tokens.pop()
    if not tokens:
        return Summary(table, "", [])

    def joined(arrays: list[NDArray[np.float32]]) -> NDArray[np.float32]:
        return np.concatenate(arrays)[: len(tokens)]

    first = parts[0][0]
    copying = [trace.copying[rows] for trace, rows in parts if trace.copying is not None]
    chances = [trace.chances[rows] for trace, rows in parts if trace.chances is not None]
    whole = Trace(
        joined([trace.attention[rows] for trace, rows in parts]),
        {name: joined([trace.gates[name][rows] for trace, rows in parts]) for name in first.gates},
        joined(copying) if copying else None,
        [origin for trace, rows in parts for origin in trace.origins[rows]][: len(tokens)],
        first.attributes,
        np.append(joined(chances), np.float32(1)) if chances else None,
    )
    return Summary(table, detokenize(tokens), [tuple(tokens)], trace=whole)
