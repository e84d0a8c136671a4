"""How much of a summary is not simply lifted from its article."""

import re
from collections.abc import Sequence

_WORD = re.compile(r"\w+")


def novel_share(summaries: Sequence[str], sources: Sequence[str], order: int) -> float:
    """The percentage of the summaries' n-grams that their own source lacks, ignoring case."""
    novel = total = 0
    for summary, source in zip(summaries, sources, strict=True):
        known, written = set(_ngrams(source, order)), _ngrams(summary, order)
        novel += sum(ngram not in known for ngram in written)
        total += len(written)
    return 100 * novel / max(total, 1)


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _ngrams(text: str, order: int) -> list[tuple[str, ...]]:
    words = words_in(text)
    return list(zip(*(words[start:] for start in range(order)), strict=False))
