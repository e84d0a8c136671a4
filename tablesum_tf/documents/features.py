"""Turns a serialised source into the arrays that the document network takes."""

from collections.abc import Sequence

import numpy as np

from tablesum_tf.documents.trees import Item
from tablesum_tf.modeling.example import Arrays, Example
from tablesum_tf.text.tokens import Token
from tablesum_tf.text.vocabulary import UNKNOWN, Vocabulary


class DocumentFeatures:
    """Encodes a source as these arrays:

    items: `(length,)`, word ids, and past them the symbols' ids: the word `np` is not the label NP.
    word_positions: `(words,)`, where in `items` each word stands.
    source_ids: `(words,)`, each word's id in this example's extended vocabulary; never PAD.
    """

    def __init__(self, vocabulary: Vocabulary, symbols: Sequence[str], copies: bool) -> None:
        self.vocabulary, self.symbols, self._copies = vocabulary, list(symbols), copies
        self._unknown_symbol = len(vocabulary)
        self._symbol_ids = {name: index for index, name in enumerate(symbols, len(vocabulary) + 1)}
        self.embedding_rows = len(vocabulary) + 1 + len(symbols)

    def __call__(self, source: Sequence[Item]) -> Example:
        extension: dict[Token, int] = {}
        items, positions, source_ids = [], [], []
        for position, (text, is_word) in enumerate(source):
            if is_word:
                word = self.vocabulary.extend(Token(text.lower()), extension)
                items.append(word if word < self._unknown_symbol else UNKNOWN)
                positions.append(position)
                source_ids.append(word)
            else:
                items.append(self._symbol_ids.get(text, self._unknown_symbol))
        lists = {"items": items, "word_positions": positions, "source_ids": source_ids}
        arrays: Arrays = {name: np.array(values, np.int32) for name, values in lists.items()}
        return Example(arrays, extension if self._copies else {})
