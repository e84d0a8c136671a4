"""Prose to Treebank words, as parsers expect them, and back."""

import collections
import re
from collections.abc import Iterable, Iterator, Sequence

from nltk.tokenize import word_tokenize
from nltk.tokenize.treebank import TreebankWordDetokenizer

from tablesum_tf.text.sentences import split_sentences

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        "\u2014": " -- ",
        "\u2026": "...",
        # Zero-width and control characters, which parsers cannot take.
        **dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff\u00ad", ""),
        **{chr(code): " " for code in range(32) if chr(code) != "\n"},
    }
)
_ENDS = {".", "!", "?"}
_CLOSERS = {"''", "'", ")"}
_DETOKENIZER = TreebankWordDetokenizer()
_OPENING_QUOTE = re.compile(r"(?<!\S)'(?!(?:s|m|d|re|ve|ll|em|\d0s)\b)(?=\w)", re.IGNORECASE)
_ALREADY_SPLIT = re.compile(
    r"(?!.*(?:cannot|gimme|gonna|gotta|lemme|wanna))"  # nltk splits these in two.
    r"(?:(?:[a-z0-9]+(?:-[a-z0-9]+|[.,][0-9]+)*|[,:;$%.]|'s|``) )+"
)


def sentences_of(text: str) -> Iterator[list[str]]:
    """Yields each sentence's words, in their own case, splitting no more than is asked for."""
    for line in text.translate(_PLAIN).split("\n"):
        for sentence in split_sentences(line):
            if _ALREADY_SPLIT.fullmatch(
                sentence + " "
            ):  # Spares a tokenised corpus most of the time.
                yield sentence.split()
            elif words := _tokenize(sentence):
                yield words


def _tokenize(sentence: str) -> list[str]:
    # nltk would turn a closing quote that stands alone into an opening one.
    text = _OPENING_QUOTE.sub("` ", sentence).replace(" ''", "''")
    return list(word_tokenize(text, preserve_line=True))


def summary_words(summary: str) -> list[str]:
    """Lower-cased words, with a full stop after each sentence that has no end of its own."""
    words: list[str] = []
    for sentence in sentences_of(summary):
        words += [word.lower() for word in sentence] + ["."] * _ENDS.isdisjoint(sentence[-2:])
    return words


def spellings(sentences: Iterable[Sequence[str]]) -> dict[str, str]:
    """Each word's commonest spelling, by its lower case. Empty if the text has no capitals.

    A sentence's first word has a capital either way, so it counts only where nothing else does.
    """
    votes: collections.Counter[str] = collections.Counter()
    for sentence in sentences:
        first = next((at for at, word in enumerate(sentence) if word[0].isalpha()), 0)
        for at, word in enumerate(sentence):
            votes[word] += 1 if at == first else 1000
    if all(word == word.lower() for word in votes):
        return {}
    return {word.lower(): word for word, _ in reversed(votes.most_common())}


def as_prose(words: Sequence[str], spelled: dict[str, str]) -> str:
    """Joins lower-cased `words`, a sentence a line, in the letter case that `spelled` gives."""
    sentences: list[list[str]] = []
    ended = True
    for word in words:
        if not sentences or (ended and word not in _CLOSERS | _ENDS):
            sentences.append([])
        ended = word in _ENDS or (ended and word in _CLOSERS and bool(sentences[-1]))
        sentences[-1].append(spelled.get(word, word))
    lines = [join_words(sentence) for sentence in sentences]
    return "\n".join(map(_capitalise, lines) if spelled else lines)


def join_words(words: Sequence[str]) -> str:
    text: str = _DETOKENIZER.detokenize(list(words))
    return re.sub(r" ([.,])(?=[\"']|$| )", r"\1", re.sub(r"` ?", "'", text))


def _capitalise(line: str) -> str:
    """Gives the first word a capital, unless it has one somewhere, as in "iPhone"."""
    return re.sub(
        r"\w+", lambda word: word[0].capitalize() if word[0].islower() else word[0], line, count=1
    )
