"""The distribution of the next word: generated from the vocabulary, or copied from the source."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.layers.base import IMPOSSIBLE, is_learning, mask_scores, product, serializable
from tablesum_tf.text.vocabulary import PAD

_TINY = 1e-37  # Keeps the gradient finite at a word that is impossible.
_LARGEST_LOGIT = 10.0


@dataclasses.dataclass(frozen=True)
class Generated:
    """A softmax over `logits`, `(batch, steps, vocabulary)` (Jain et al., Eq. 13)."""

    logits: tf.Tensor

    def log_prob(self, words: tf.Tensor) -> tf.Tensor:
        """`(batch, steps)`, the log-probability of the given ids. Training needs no more."""
        return -tf.nn.sparse_softmax_cross_entropy_with_logits(words, self.logits)

    def log_probs(self) -> tf.Tensor:
        """`(batch, steps, words)`, for every id."""
        return tf.nn.log_softmax(self.logits)


@dataclasses.dataclass(frozen=True)
class GeneratedOrCopied(Generated):
    """`p(w) = p_gen p_vocabulary(w) + (1 - p_gen) sum of a_i where source_i = w` (See et al.).

    Attributes:
        switch: `(batch, steps)`, the logit of p_gen.
        copy_scores: `(batch, steps, positions)`, whose softmax is a.
        source_ids: `(batch, positions)`, the word at each position, or PAD. Ids past the vocabulary
            belong to that example alone. An example with only PAD generates every word.
    """

    switch: tf.Tensor
    copy_scores: tf.Tensor
    source_ids: tf.Tensor

    def log_prob(self, words: tf.Tensor) -> tf.Tensor:
        generated, copied = self._ways_to(words)
        return tf.reduce_logsumexp(tf.concat([generated[..., None], copied], axis=-1), axis=-1)

    def origins(self, words: tf.Tensor) -> tf.Tensor:
        """`(batch, steps)`: for a word more likely copied than generated, the position that gave
        most to it; else -1."""
        generated, copied = self._ways_to(words)
        position = tf.argmax(copied, axis=-1, output_type=tf.int32)
        return tf.where(tf.reduce_logsumexp(copied, axis=-1) > generated, position, -1)

    def _ways_to(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The log-probability of generating each word, and of copying it from each position."""
        log_generate, log_copies = self._log_shares()
        known = words < self.logits.shape[-1]
        generated = mask_scores(log_generate + super().log_prob(tf.where(known, words, PAD)), known)
        copied = mask_scores(log_copies, tf.equal(self.source_ids[:, None], words[..., None]))
        return generated, copied

    def log_probs(self, size: Any = None, floor: float = 0.0) -> tf.Tensor:
        """For `size` ids; by default as far as the largest that the batch can copy."""
        log_generate, log_copies = self._log_shares()
        batch, steps, known = tf.unstack(tf.shape(self.logits))
        size = tf.maximum(known, tf.reduce_max(self.source_ids) + 1) if size is None else size
        generated = tf.expand_dims(tf.exp(log_generate), -1) * tf.nn.softmax(self.logits)
        total = tf.concat([generated, tf.zeros((batch, steps, size - known))], axis=-1)
        total += sum_by_step(tf.exp(log_copies), self.source_ids, size)
        return tf.maximum(tf.math.log(total + floor if floor else total), IMPOSSIBLE)

    def _log_shares(self) -> tuple[tf.Tensor, tf.Tensor]:
        """log p_gen, and log((1 - p_gen) a) for each position."""
        real = tf.not_equal(self.source_ids, PAD)[:, None]
        switch = tf.where(tf.reduce_any(real, axis=-1), self.switch, -IMPOSSIBLE)
        log_weights = tf.nn.log_softmax(mask_scores(self.copy_scores, real))
        return tf.math.log_sigmoid(switch), tf.math.log_sigmoid(-switch)[..., None] + log_weights


def sum_by_id(weights: tf.Tensor, ids: tf.Tensor, size: Any) -> tf.Tensor:
    """`out[r, w]` is the sum of `weights[r, i]` where `ids[r, i] = w`."""

    @tf.custom_gradient
    def add(weights: tf.Tensor) -> Any:
        # Several times faster than a scatter or a segment sum, but it has no gradient of its own.
        sums = tf.raw_ops.DenseBincount(input=ids, size=size, weights=weights)
        return sums, lambda upstream: tf.gather(upstream, ids, batch_dims=1)

    return add(weights)


def sum_by_step(weights: tf.Tensor, ids: tf.Tensor, size: Any) -> tf.Tensor:
    """`sum_by_id` for `weights` of `(batch, steps, n)`, with the same `ids` at every step."""
    if weights.shape[1] == 1:
        return tf.expand_dims(sum_by_id(tf.squeeze(weights, 1), ids, size), 1)
    batch, steps, _ = tf.unstack(tf.shape(weights))
    ids, flat = tf.broadcast_to(tf.expand_dims(ids, 1), tf.shape(weights)), (batch * steps, -1)
    sums = sum_by_id(tf.reshape(weights, flat), tf.reshape(ids, flat), size)
    return tf.reshape(sums, (batch, steps, size))


@serializable
class CopyAttention(keras.layers.Layer):
    """Mixes generating a word with copying one (See et al.; Xu et al., Eq. 10 and 11).

    `p(w) = p_gen softmax(logits)_w + (1 - p_gen) sum of a_i where source_i = w`, with
    `p_gen = sigmoid(w' features + b)`.

    Call arguments:
        features: `(batch, steps, features)`, what the switch sees. Their mask goes on.
        logits: `(batch, steps, vocabulary)`.
        scores: `(batch, steps, positions)`, whose softmax is the attention a.
        source_ids: `(batch, positions)`, the word at each position; 0 is padding. Words that the
            vocabulary lacks are numbered on from its size, in each example anew.

    Returns:
        `(batch, steps, vocabulary + positions)` log-probabilities, in float32 under any policy.
    """

    def build(self, features_shape: Sequence[int]) -> None:
        self.kernel = self.add_weight((features_shape[-1], 1), name="kernel")
        self.bias = self.add_weight((1,), "zeros", name="bias")

    def distribution(
        self, features: tf.Tensor, logits: tf.Tensor, scores: tf.Tensor, source_ids: tf.Tensor
    ) -> GeneratedOrCopied:
        """For a caller that needs only some words' probabilities, which is far cheaper."""
        if not self.built:
            self.build(features.shape)
        switch = (product(features, self.kernel) + self.bias)[..., 0]
        floats = (tf.cast(x, tf.float32) for x in (logits, switch, scores))
        return GeneratedOrCopied(*floats, tf.cast(source_ids, tf.int32))  # type: ignore[call-arg]

    def call(
        self, features: tf.Tensor, logits: tf.Tensor, scores: tf.Tensor, source_ids: tf.Tensor
    ) -> tf.Tensor:
        size = logits.shape[-1] + tf.shape(source_ids)[1]
        return self.distribution(features, logits, scores, source_ids).log_probs(size, _TINY)

    def compute_output_spec(self, features: Any, logits: Any, scores: Any, source_ids: Any) -> Any:
        size = source_ids.shape[1] and logits.shape[-1] + source_ids.shape[1]
        return keras.KerasTensor((*logits.shape[:2], size), "float32")

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return previous_mask


@serializable
class CellPointer(keras.layers.Layer):
    """Scores each way to write each cell.

    The score is the log attention on the cell's record plus a logit for the way. No weight belongs
    to any one value, so it works as well for values never seen in training.

    Args:
        columns: How many slots there are: learned formats, or else attributes that hold numbers.
        offsets: How many words a slot offers.

    Call arguments:
        features: `(batch, steps, features)`, the decoder's output.
        log_attention: `(batch, steps, records)`.
        cells: Integers `(batch, cells, 2)`, each cell's record and slot.

    Returns:
        `(batch, steps, cells * offsets)` unnormalised scores; padding cells are not masked here.
    """

    def __init__(self, columns: int, offsets: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.columns, self.offsets = columns, offsets

    def build(self, features_shape: Sequence[int]) -> None:
        size = self.columns * self.offsets
        self.kernel = self.add_weight((features_shape[-1], size), name="kernel")
        self.bias = self.add_weight((size,), "zeros", name="bias")

    def call(self, features: tf.Tensor, log_attention: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
        logits = product(features, self.kernel) + self.bias
        if features.shape[1] == 1:  # As in search, where there is no gradient and gathers win.
            batch, (records, columns) = tf.shape(logits)[0], tf.unstack(cells, axis=-1)
            attended = tf.gather(tf.squeeze(log_attention, 1), records, batch_dims=1)
            if self.offsets == 1:
                scores = tf.gather(tf.squeeze(logits, 1), columns, batch_dims=1) + attended
                return tf.expand_dims(scores, 1)
            logits = tf.reshape(logits, (batch, self.columns, self.offsets))
            scores = tf.gather(logits, columns, batch_dims=1) + tf.expand_dims(attended, -1)
            return tf.reshape(scores, (batch, 1, -1))
        # Where each (cell, offset) finds its record and its logit: (batch, cells * offsets).
        slots = cells[..., 1:] * self.offsets + tf.range(self.offsets)
        records, flat = tf.broadcast_to(cells[..., :1], tf.shape(slots)), (tf.shape(cells)[0], -1)
        attended = _select(log_attention, tf.reshape(records, flat))
        return attended + _select(logits, tf.reshape(slots, flat))


def log_shares_of_spellings(
    logits: tf.Tensor, words: tf.Tensor, cells: tf.Tensor, count: Any
) -> tf.Tensor:
    """How likely each number near a cell is as a word, among those near the same cell.

    Added to the copies' scores, it lets a decoder prefer 20 to 19, and never one cell to another.

    Args:
        logits: `(batch, steps, vocabulary)`.
        words: `(batch, copies)`, the id of each one's spelling; PAD if it is no near number.
        cells: `(batch, copies)`, a number below `count` for each one's cell.

    Returns:
        `(batch, steps, copies)`.
    """
    # Bounded, so that no sum overflows and every number keeps a chance.
    scores = _LARGEST_LOGIT * tf.tanh(_select(logits, words) / _LARGEST_LOGIT)
    is_near = tf.cast(words != PAD, scores.dtype)[:, None]
    totals = _select(sum_by_step(tf.exp(scores) * is_near, cells, count), cells)
    return is_near * (scores - tf.math.log(totals + (1 - is_near)))


def _select(values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """`values[b, :, indices[b]]`; in training as a product, whose gradient is much faster."""
    if not is_learning() and values.shape[1] == 1:  # As in search; ONNX is quicker with two axes.
        return tf.expand_dims(tf.gather(tf.squeeze(values, 1), indices, batch_dims=1), 1)
    if not is_learning():
        return tf.gather(values, indices, axis=2, batch_dims=1)
    picks = tf.one_hot(indices, tf.shape(values)[-1], dtype=values.dtype)
    return tf.matmul(values, picks, transpose_b=True)


@serializable
class CopyEmbedding(keras.layers.Layer):
    """Embeds a copied word by where it came from, so that a new name is as good as a known one.

    The embedding is `E_slot + W c_record`, averaged over the cells that offer the word.

    Call arguments:
        records: `(batch, records, features)`, c.

    Returns:
        `(batch, records, units)`, W c, for `of_words`.
    """

    def __init__(self, slots: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.slots, self.units = slots, units

    def build(self, records_shape: Sequence[int]) -> None:
        self.embeddings = self.add_weight((self.slots, self.units), name="embeddings")
        self.kernel = self.add_weight((records_shape[-1], self.units), "zeros", name="kernel")

    def call(self, records: tf.Tensor) -> tf.Tensor:
        return product(records, self.kernel)

    def of_words(
        self, projected: tf.Tensor, cells: tf.Tensor, ids: tf.Tensor, words: tf.Tensor
    ) -> tf.Tensor:
        """`(batch, steps, units)` for `words`, `(batch, steps)`; 0 for one not in `ids`.

        `cells` are `(batch, cells, 2)`, each one's record and slot. Few of them offer any one word,
        so only those are looked up.
        """
        batch, steps = tf.unstack(tf.shape(words))
        found = tf.cast(tf.where(tf.equal(words[..., None], ids[:, None])), tf.int32)
        row, step, cell = tf.unstack(found, 3, axis=1)
        record, slot = tf.unstack(_rows(cells, row, cell), 2, axis=1)
        parts = _rows(projected, row, record) + tf.gather(self.embeddings, slot)
        total, count = (
            tf.math.unsorted_segment_sum(each, row * steps + step, batch * steps)
            for each in (parts, tf.ones_like(parts[:, :1]))
        )
        return tf.reshape(total / tf.maximum(count, 1), (batch, steps, self.units))


def _rows(values: tf.Tensor, first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """`values[first, second]`, of three axes."""
    return tf.gather(
        tf.reshape(values, (-1, values.shape[-1])), first * tf.shape(values)[1] + second
    )


@serializable
class Checklist(keras.layers.Layer):
    """Tells a decoder what it has copied and what is left (after Kiddon et al., 2016).

    Call arguments:
        offered: `(batch, records, columns)`, 1 at each cell that can be copied.
        stated: The same, 1 at those that have been.
        hits: The same, 1 at those that offer the last word.

    Returns:
        `(batch, records, key_units)` to add to the keys, `W [stated_r; hits_r; hits_{r-1}]`; and
        `(batch, units)` for the decoder, `U [min(n, 1); log(1 + n)]`, where n counts each column's
        cells that are left. The record before lets attention go on through a run of words.
    """

    def __init__(self, key_units: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.key_units, self.units = key_units, units

    def build(self, offered_shape: Sequence[int]) -> None:
        self.w = self.add_weight((3 * offered_shape[-1], self.key_units), name="W")
        self.u = self.add_weight((2 * offered_shape[-1], self.units), name="U")

    def call(self, offered: tf.Tensor, stated: tf.Tensor, hits: tf.Tensor) -> Any:
        before = tf.pad(hits[:, :-1], [(0, 0), (1, 0), (0, 0)])
        left = tf.reduce_sum(offered - stated, axis=1)
        counts = tf.concat([tf.minimum(left, 1), tf.math.log(1 + left)], axis=-1)
        return product(tf.concat([stated, hits, before], axis=-1), self.w), product(counts, self.u)
