"""What both families' SavedModels share: from one source's arrays, through the search, to text."""

import abc
from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from tablesum_tf.backends.keras import KerasBackend
from tablesum_tf.modeling.network import Tensors
from tablesum_tf.modeling.summarizer import NeuralSummarizer
from tablesum_tf.text.tokens import Token, detokenize
from tablesum_tf.text.vocabulary import PAD


class ExportedModel(abc.ABC):
    """Attributes:
    input_name, input_shape: Of the signature's one tensor of strings.
    example, about: For the folder's README.
    """

    input_name: str
    input_shape: list[int | None]
    example: Any
    about: str

    def __init__(self, model: NeuralSummarizer[Any]) -> None:
        self._search, self._entries = model.search, model.preprocessor.vocabulary.entries()
        self._network = KerasBackend(model.preprocessor, model.backend.weights()).network
        self._module = tf.Module()
        self._module.weights = [weight.value for weight in self._network.weights]
        self._module.lookups = []
        self._word_ids = self.lookup(
            (entry[0].text, index)
            for index, entry in enumerate(self._entries)
            if entry and entry == (Token(entry[0].text),)
        )

    @abc.abstractmethod
    def arrays(self, source: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        """One source's arrays, and the words of its extension."""

    def lookup(self, pairs: Iterable[tuple[str, int]]) -> tf.lookup.StaticHashTable:
        """Gives -1 for any other text."""
        keys, values = zip(*{"": -1, **dict(pairs)}.items(), strict=True)
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), -1)
        self._module.lookups.append(table)
        return table

    def extend(self, words: tf.Tensor, use_vocabulary: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """As `Vocabulary.extend`: the ids of `words`, PAD for empty ones, and the extension."""
        extension, places = tf.unique(tf.reshape(words, (-1,)))
        ids = len(self._entries) + tf.reshape(places, tf.shape(words))
        ids = tf.where(((known := self._word_ids[words]) >= 0) & use_vocabulary, known, ids)
        return tf.where(words == "", PAD, ids), extension

    def to_save(self, path: str) -> tuple[tf.Module, str, dict[str, Any]]:
        """The arguments of `tf.saved_model.save`."""
        spec = tf.TensorSpec(self.input_shape, tf.string, self.input_name)
        self._module.summarize = tf.function(
            lambda sources: {"summary": tf.map_fn(self._summary, sources, parallel_iterations=1)},
            input_signature=[spec],
            autograph=False,
        )
        return self._module, path, {"serving_default": self._module.summarize}

    def _summary(self, source: tf.Tensor) -> tf.Tensor:
        arrays, extension = self.arrays(source)
        batch = {name: array[None] for name, array in arrays.items()}
        ids = self._network.search(batch, self._search).ids[0]
        ids = tf.boolean_mask(ids, ids != PAD)

        def of_each_word(known: list[Any], of_extension: tf.Tensor) -> tf.Tensor:
            return tf.gather(tf.concat([known, of_extension], 0), ids)

        entries, apart = self._entries, tf.zeros_like(extension, tf.bool)
        left = of_each_word([bool(each and each[0].joins_left) for each in entries], apart)
        right = of_each_word([bool(each and each[-1].joins_right) for each in entries], apart)
        spaces = tf.where(left | tf.concat([[True], right], 0)[:-1], "", " ")
        words = of_each_word(list(map(detokenize, entries)), extension)
        return tf.strings.reduce_join(spaces + words)


def demand(holds: tf.Tensor, message: str, values: tf.Tensor) -> None:
    """Stops the call, naming those of `values` for which `holds` is false."""
    tf.debugging.Assert(tf.reduce_all(holds), [message, tf.boolean_mask(values, ~holds)])


def lower(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.lower(texts, "utf-8")
