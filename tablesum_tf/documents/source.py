"""The part of a document that a model reads."""

import dataclasses
from collections.abc import Iterator

from tablesum_tf.documents.options import SourceOptions
from tablesum_tf.documents.trees import Item, serialise, within_limits, words_of
from tablesum_tf.errors import TablesumError
from tablesum_tf.readers.values import Document
from tablesum_tf.text.prose import join_words
from tablesum_tf.text.treebank import sentences_of

ITEMS_PER_WORD = 3  # A tree has about two symbols for each word.


def article_of(document: Document) -> str:
    """The article or, if only trees were given, their words."""
    return document.article or "\n".join(map(join_words, map(words_of, sentence_items(document))))


def sentence_items(document: Document) -> Iterator[list[Item]]:
    """Each sentence, from its tree if the document has trees."""
    if document.trees is None:
        for words in sentences_of(document.article):
            yield [Item(word, True) for word in words]
        return
    for number, tree in enumerate(document.trees, 1):
        try:
            yield serialise(tree)
        except ValueError as error:
            raise TablesumError(
                f"{document.place}: tree {number} is malformed: {error}. Write it like "
                "(S (NP (NNP Mary)) (VP (VBZ sings))), or leave `trees` out."
            ) from None


def read_source(document: Document, options: SourceOptions, syntax: bool) -> list[Item]:
    """Symbols count against the limit even if they are then dropped, so that models with and
    without `syntax` see the same words. Without trees, a word counts for its likely symbols."""
    if document.trees is None:
        most_words = max(1, options.max_source // ITEMS_PER_WORD)
        options = dataclasses.replace(options, max_source=most_words)
    items = within_limits(sentence_items(document), options)
    return items if syntax else [item for item in items if item.is_word]
