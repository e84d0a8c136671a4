"""Says which parts of a training text the network is to copy."""

import collections
from collections.abc import Sequence

from tablesum_tf.data import Table
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.copying.formats import Formats
from tablesum_tf.text.tokens import Token, tokenize


def tokenize_with_copies(
    aligner: Aligner, formats: Formats, table: Table, text: str, rows: Sequence[int] | None = None
) -> list[Token]:
    """A mention that a slot can write is one copied token, spelled as the slot spells it. That of
    a near number also has its `source`.

    Args:
        rows: The positions of the records that the network reads; by default all.
    """
    if not aligner.slots:
        return tokenize(text)
    rows = range(len(table.typed)) if rows is None else rows
    offered = collections.defaultdict(set)
    for offer in formats.offers([table.typed[at] for at in rows]):
        offered[offer.text].add(rows[offer.record])
    copies: dict[tuple[int, int], Token] = {}
    for mention in aligner.align(table, text, formats.reach):
        span, written = (mention.start, mention.end), text[mention.start : mention.end]
        if mention.cell is None:
            # Where the alignment is in doubt, copying teaches more than remembering would.
            if written in offered and not mention.is_wording and not formats.near_offsets:
                copies[span] = Token(written, copied=True)
            continue
        position, index = mention.cell
        offset = formats.near_offset(table.typed[position], index, written)
        if offset is not None and position in rows:
            copies[span] = Token(written, copied=True, source=(position, index, offset))
        elif formats.near_offsets and position not in offered.get(mention.text, ()):
            continue  # Among so many numbers, another record's offer of this one is chance.
        elif written in offered:
            copies[span] = Token(written, copied=True)
        elif mention.text in offered and not mention.off:
            copies[span] = Token(mention.text, copied=True)
    remaining = iter(copies.values())
    return [next(remaining) if token.copied else token for token in tokenize(text, list(copies))]
