"""The distribution of the next word: generated from the vocabulary, or copied from the source."""

import dataclasses

import tensorflow as tf

from tablesum_tf.layers.masking import IMPOSSIBLE, mask_scores
from tablesum_tf.text.vocabulary import PAD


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

    def origins(self, words: tf.Tensor) -> tf.Tensor:
        """`(batch, steps)`: for a word more likely copied than generated, the position that gave
        most to it; else -1."""
        return tf.fill(tf.shape(words), -1)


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

    def log_probs(self) -> tf.Tensor:
        log_generate, log_copies = self._log_shares()
        batch, steps, known = tf.unstack(tf.shape(self.logits))
        size = tf.maximum(known, tf.reduce_max(self.source_ids) + 1)
        ids = tf.broadcast_to(tf.expand_dims(self.source_ids, 1), tf.shape(log_copies))
        flat = (batch * steps, -1)
        # Several times faster than a scatter or a segment sum. Search needs no gradient.
        copied = tf.raw_ops.DenseBincount(
            input=tf.reshape(ids, flat), size=size, weights=tf.reshape(tf.exp(log_copies), flat)
        )
        generated = tf.expand_dims(tf.exp(log_generate), -1) * tf.nn.softmax(self.logits)
        total = tf.concat([generated, tf.zeros((batch, steps, size - known))], axis=-1)
        total += tf.reshape(copied, (batch, steps, size))
        return tf.maximum(tf.math.log(total), IMPOSSIBLE)

    def _log_shares(self) -> tuple[tf.Tensor, tf.Tensor]:
        """log p_gen, and log((1 - p_gen) a) for each position."""
        real = tf.not_equal(self.source_ids, PAD)[:, None]
        switch = tf.where(tf.reduce_any(real, axis=-1), self.switch, -IMPOSSIBLE)
        log_weights = tf.nn.log_softmax(mask_scores(self.copy_scores, real))
        return tf.math.log_sigmoid(switch), tf.math.log_sigmoid(-switch)[..., None] + log_weights
