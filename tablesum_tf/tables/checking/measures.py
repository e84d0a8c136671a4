"""What both the profile and the checks measure in a table and its text."""

import collections
import itertools
from collections.abc import Collection, Iterable, Sequence

from tablesum_tf.data import Table, fold
from tablesum_tf.tables.alignment.aligner import Aligner, Mention
from tablesum_tf.tables.copying.formats import Formats
from tablesum_tf.tables.schema.attributes import Text, words_of
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.text.tokens import Token


def figures(mentions: Iterable[Mention], text: str) -> list[Mention]:
    """Those that are written with digits, and are no part of the wording."""
    return [
        mention
        for mention in mentions
        if not mention.is_wording and any(map(str.isdigit, text[mention.start : mention.end]))
    ]


def unsupported(mentions: Iterable[Mention], text: str) -> list[Mention]:
    """The figures that no cell backs."""
    return [mention for mention in figures(mentions, text) if not mention.cell]


def unsupported_share(
    aligner: Aligner, tables: Iterable[Table], texts: Iterable[str], tolerance: float
) -> float:
    """The percentage of all the numbers in `texts` that their tables do not back."""
    cells = [
        mention.cell
        for table, text in zip(tables, texts, strict=True)
        for mention in figures(aligner.align(table, text, tolerance), text)
    ]
    return 100 * cells.count(None) / max(len(cells), 1)


def stated_cells(table: Table, formats: Formats, texts: Collection[str]) -> set[CellIndex]:
    """Those that a slot writes as one of `texts`. One mention states all cells that are alike."""
    stated = set()
    for offer in formats.offers(table.typed):
        slot = formats.slots[offer.slot]
        if offer.text in texts and not slot.format.is_fragment:
            stated.add((offer.record, slot.attribute))
    return stated


def has_known_words(attribute: Text, text: str) -> bool:
    return set(words_of(text)).issubset(attribute.words)


def most_repeated(tokens: Sequence[Token], size: int = 3) -> tuple[str, int]:
    """The commonest `size` tokens in a row, and their count."""
    words = [token.text.lower() for token in tokens]
    counts = collections.Counter(zip(*(words[at:] for at in range(size)), strict=False))
    return next(((" ".join(run), count) for run, count in counts.most_common(1)), ("", 0))


def doubled_words(tokens: Sequence[Token]) -> list[str]:
    pairs = itertools.pairwise(token.text.lower() for token in tokens if not token.copied)
    return [a for a, b in pairs if a == b and a.isalpha() and len(a) > 1]


def invented_names(table: Table, tokens: Sequence[Token]) -> list[str]:
    """The words with a capital, within a sentence, whose first letters no cell has."""
    cells = fold(" ".join(cell.text for record in table.typed for cell in record.cells.values()))
    return [
        token.text
        for before, token in itertools.pairwise(tokens)
        if token.text.istitle() and len(token.text) > 2 and before.text[-1:] not in '.!?"`\n'
        if not token.copied and fold(token.text)[:5] not in cells
    ]
