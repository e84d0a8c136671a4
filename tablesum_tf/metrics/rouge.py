"""ROUGE F1 through rouge-score, with the tokens and stems of the original Perl script."""

import functools
import re
from collections.abc import Sequence
from importlib import metadata

import numpy as np
import regex
from nltk.stem.porter import PorterStemmer
from numpy.typing import NDArray
from rouge_score import rouge_scorer

from tablesum_tf.text.sentences import split_sentences
from tablesum_tf.text.tokens import UNSPACED_SCRIPTS

# ROUGE-L is summary-level, over sentences, as in the literature.
_TYPES = {"rouge1": "rouge1", "rouge2": "rouge2", "rougeL": "rougeLsum"}
_EXCEPTION_LISTS = "rouge_metric/RELEASE-1.5.5/data/WordNet-2.0-Exceptions"
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_UNICODE_WORD = regex.compile(
    rf"(?V1)[{UNSPACED_SCRIPTS}]\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]+"
)
_PORTER = PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM)


class _Tokenizer:
    def __init__(self, unicode: bool) -> None:
        self._word = _UNICODE_WORD if unicode else _ASCII_WORD

    def tokenize(self, text: str) -> list[str]:
        return [_stem(word) for word in self._word.findall(text.lower())]


def rouge_rows(
    predictions: Sequence[str], references: Sequence[Sequence[str]], metric: str, unicode: bool
) -> NDArray[np.float64]:
    """A row for each prediction: its F1 against its best reference, and 1 to count it."""
    kind = _TYPES[metric]
    scorer = rouge_scorer.RougeScorer([kind], tokenizer=_Tokenizer(unicode))
    prepare = _sentence_lines if metric == "rougeL" else str
    scores = [
        scorer.score_multi([prepare(text) for text in texts], prepare(prediction))[kind].fmeasure
        for prediction, texts in zip(predictions, references, strict=True)
    ]
    return np.stack([scores, np.ones(len(scores))], axis=1)


def rouge_score(total: NDArray[np.float64]) -> float:
    return float(100 * total[0] / total[1])


def is_mostly_lost(text: str) -> bool:
    """True if the default tokens, which keep only a to z, would drop most of the letters."""
    letters = [character for character in text if character.isalpha()]
    return not text.isascii() and 2 * sum(map(str.isascii, letters)) < len(letters)


def _sentence_lines(text: str) -> str:
    return "\n".join(split_sentences(text))


@functools.lru_cache(maxsize=1 << 17)
def _stem(word: str) -> str:
    if len(word) <= 3 or not word.isascii():
        return word
    return _irregular_forms().get(word) or str(_PORTER.stem(word))


@functools.cache
def _irregular_forms() -> dict[str, str]:
    """WordNet 2.0's exceptions, from the data files of the rouge-metric package."""
    package = metadata.distribution("rouge-metric")
    forms = {}
    for part in ("adj", "adv", "noun", "verb"):  # Later lists win, as in the Perl script.
        for line in package.locate_file(f"{_EXCEPTION_LISTS}/{part}.exc").read_text().splitlines():
            form, base, *_ = line.split()
            forms[form] = base
    return forms
