"""Batched beam search as one `tf.while_loop`. It knows a step function and nothing of a model."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.text.vocabulary import END, PAD, START, UNKNOWN

# (memory, state, previous words) -> (log-probabilities `(rows, words)`, next state).
Step = Callable[[Any, Any, tf.Tensor], tuple[tf.Tensor, Any]]
_NEVER = float("-inf")


class Hypothesis(NamedTuple):
    ids: tf.Tensor  # (batch, max_length): the words without END, then PAD.
    score: tf.Tensor  # (batch,): log-probability / (length + 1) ** length_penalty.


class _Beams(NamedTuple):
    ids: tf.Tensor  # (batch * beam, max_length)
    last: tf.Tensor  # (batch * beam,)
    log_prob: tf.Tensor  # (batch, beam); -inf for a beam that is not in use.
    state: Any


def beam_search(step: Step, memory: Any, state: Any, options: SearchOptions) -> Hypothesis:
    """Finds each row's best sequence. A row's result does not depend on the rest of the batch.

    `memory` and `state` are nests of tensors with the batch first; only `state` changes. PAD,
    START and UNKNOWN are never written. A row stops once no live beam, scored at its present
    length, beats its best finished one. With no length penalty, going on could not change that.
    """
    width, limit = options.beam_size, options.max_length
    batch = tf.shape(tf.nest.flatten(state)[0])[0]
    first_rows = tf.range(batch) * width
    memory, state = _take((memory, state), tf.repeat(tf.range(batch), width))

    def advance(length: tf.Tensor, beams: _Beams, best: Hypothesis) -> tuple[Any, ...]:
        log_probs, state = step(memory, beams.state, beams.last)
        words = tf.shape(log_probs)[1]
        ending = log_probs[:, END]
        log_probs += _bans(words, length, options)
        if 0 < options.block_ngrams <= limit:
            log_probs = _without_repeats(log_probs, beams.ids, length, options.block_ngrams)
        totals = tf.reshape(log_probs, (batch, width, words))
        totals += beams.log_prob[..., None]
        end_totals = totals[..., END]

        totals += tf.one_hot(END, words, _NEVER, 0.0)
        log_prob, choices = tf.math.top_k(tf.reshape(totals, (batch, width * words)), width)

        # If blocking leaves a row no word at all, it may end before `min_length`.
        stuck = log_prob[:, :1] == _NEVER
        end_totals = tf.where(
            stuck, tf.reshape(ending, (batch, width)) + beams.log_prob, end_totals
        )
        # A beam may end only where END would have earned a place among the candidates.
        end_totals = tf.where(end_totals >= log_prob[:, -1:], end_totals, _NEVER)
        divisor = tf.cast(length + 1, tf.float32) ** options.length_penalty
        score = tf.reduce_max(end_totals, axis=1) / divisor
        ids = tf.gather(beams.ids, first_rows + tf.argmax(end_totals, 1, output_type=tf.int32))
        better = score > best.score
        best = Hypothesis(tf.where(better[:, None], ids, best.ids), tf.maximum(score, best.score))

        done = best.score >= log_prob[:, 0] / divisor
        parents = tf.reshape(first_rows[:, None] + choices // words, (-1,))
        last = tf.reshape(choices % words, (-1,))
        ids = tf.where(tf.range(limit) == length, last[:, None], tf.gather(beams.ids, parents))
        log_prob = tf.where(done[:, None], _NEVER, log_prob)
        return length + 1, _Beams(ids, last, log_prob, _take(state, parents)), best

    beams = _Beams(
        ids=tf.fill((batch * width, limit), PAD),
        last=tf.fill((batch * width,), START),
        log_prob=tf.one_hot(tf.zeros((batch,), tf.int32), width, 0.0, _NEVER),
        state=state,
    )
    best = Hypothesis(tf.fill((batch, limit), PAD), tf.fill((batch,), _NEVER))
    start = (tf.constant(0), beams, best)
    result: Hypothesis = tf.while_loop(
        lambda length, beams, best: tf.reduce_any(beams.log_prob > _NEVER),
        advance,
        start,
        shape_invariants=tf.nest.map_structure(_any_batch_size, start),
    )[2]
    return result


def _bans(words: tf.Tensor, length: tf.Tensor, options: SearchOptions) -> tf.Tensor:
    """`(words,)`: -inf for the ids that cannot follow `length` words, else 0."""
    ids = tf.range(words)
    banned = tf.where(
        ids == END,
        length < options.min_length,
        (ids == PAD) | (ids == START) | (ids == UNKNOWN) | (length >= options.max_length),
    )
    return tf.where(banned, _NEVER, 0.0)


def _without_repeats(
    log_probs: tf.Tensor, ids: tf.Tensor, length: tf.Tensor, order: int
) -> tf.Tensor:
    """Bans each word that would complete an n-gram which its own beam has already written."""
    ngrams = tf.signal.frame(ids, order, 1)  # (rows, starts, order)
    latest = tf.gather(ids, tf.maximum(length - order + 1 + tf.range(order - 1), 0), axis=1)
    written = tf.range(tf.shape(ngrams)[1]) + order <= length
    found = tf.where(tf.reduce_all(ngrams[..., :-1] == latest[:, None], axis=-1) & written)
    words = tf.cast(tf.gather_nd(ngrams[..., -1], found), tf.int64)
    return tf.tensor_scatter_nd_update(
        log_probs, tf.stack([found[:, 0], words], axis=1), tf.fill(tf.shape(words), _NEVER)
    )


def _take(nest: Any, rows: tf.Tensor) -> Any:
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), nest)


def _any_batch_size(tensor: tf.Tensor) -> tf.TensorShape:
    return tf.TensorShape([None, *tensor.shape[1:]]) if tensor.shape.rank else tensor.shape
