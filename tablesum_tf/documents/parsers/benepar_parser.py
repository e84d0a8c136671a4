"""The Berkeley Neural Parser (Kitaev and Klein, 2018)."""

import os
import sys
from collections.abc import Sequence
from typing import ClassVar

from tablesum_tf.documents.parsers.bllip_model import NLTK_LIMITS
from tablesum_tf.documents.trees import escape
from tablesum_tf.errors import TablesumError

_QUOTES = {"``": '"', "''": '"', "`": "'"}


class BeneparParser:
    SETTINGS: ClassVar[dict[str, str]] = {"model": "benepar_en3"}

    def __init__(self, model: str) -> None:
        os.environ.setdefault("USE_TF", "0")  # Or transformers looks for Keras 2.
        try:
            import benepar
        except ImportError as error:
            raise TablesumError(
                f"The benepar parser is not installed ({error}). In the checkout, run "
                '`make install-benepar`, or `pip install ".[benepar]"`.'
            ) from None
        try:
            self._parser = benepar.Parser(model)
        except (LookupError, OSError) as error:
            raise TablesumError(
                f"benepar cannot load the model {model!r}. Name its folder, as "
                "--parser=benepar:model=FOLDER, or run: "
                f"{sys.executable} -c \"import benepar; benepar.download('benepar_en3')\". "
                + NLTK_LIMITS
            ) from error
        self._sentence = benepar.InputSentence

    def parse(self, words: Sequence[str]) -> str | None:
        raw = [_QUOTES.get(word, word) for word in words]  # Its model knows no Treebank quotes.
        sentence = self._sentence(words=raw, escaped_words=list(map(escape, words)))
        try:
            tree = self._parser.parse(sentence)
        except (AssertionError, IndexError, RuntimeError, ValueError):  # No subwords, or too many.
            return None
        return str(tree.pformat(margin=sys.maxsize))
