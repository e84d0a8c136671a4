"""Makes one summary, which says nothing of a blank, from those of its trial fillings."""

import re
from collections.abc import Sequence

import numpy as np

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Summary, Trace
from tablesum_tf.tables.checking import clauses
from tablesum_tf.tables.schema.attributes import Text
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import Token, detokenize, tokenize

_ROLE = re.compile(r"(?!name$|title$)([a-z]{3,}(?:[ _][a-z]{3,})??)(?:[ _]name)?", re.IGNORECASE)


def around_gaps(
    schema: Schema,
    is_english: bool,
    table: Table,
    first: Summary[Table],
    others: Sequence[Summary[Table]],
) -> Summary[Table]:
    """What all the trials say. The known cells that went with the rest follow it, as a list."""
    if not (trace := first.trace) or trace.chances is None:
        return Summary(table, "", [])
    own, *theirs = (
        _with_roles(schema, table, each) if is_english else each.tokens for each in (first, *others)
    )
    kept = clauses.shared(own, theirs)
    origins = [
        origin if a.copied == b.copied else None
        for a, b, origin in zip(own, first.tokens, trace.origins, strict=True)
    ]
    texts = {each.token.text for each in kept}
    lost = [
        origin
        for token, origin in zip(first.tokens, trace.origins, strict=True)
        if origin and token.text not in texts and table.typed[origin[0]].cells[origin[1]].text
    ]
    stated = {trace.origins[each.at] for each in kept}
    listed = _listing(schema, table, [cell for cell in dict.fromkeys(lost) if cell not in stated])
    rows = [(token, at, origins[at]) for token, at in kept]
    # Without its opening, a text starts with the list, which then says whom it is about.
    rows = rows + listed if kept and kept[0].at == 0 else listed + rows
    tokens, at = [row[0] for row in rows], np.array([row[1] for row in rows], int)
    is_written = (at >= 0).astype(np.float32)
    trace = Trace(
        trace.attention[at] * is_written[:, None],
        {name: gate[at] for name, gate in trace.gates.items()},
        None if trace.copying is None else trace.copying[at] * is_written,
        [row[2] for row in rows],
        trace.attributes,
        np.append(np.where(at >= 0, trace.chances[at], 1), np.float32(1)),
    )
    steps = [tuple(tokens)] if tokens else []
    return Summary(table, detokenize(tokens), steps, trace=trace if tokens else None)


def _with_roles(schema: Schema, table: Table, trial: Summary[Table]) -> list[Token]:
    """Where a blank name opens a sentence, "The manager" can stand for it."""
    tokens, attributes = list(trial.tokens), schema.attributes
    roles = {
        filled.cells[index].text: role[1].lower().replace("_", " ")
        for record, filled in zip(table.typed, trial.source.typed, strict=False)
        for index, cell in record.cells.items()
        if not cell.text and index in filled.cells and isinstance(attributes[index], Text)
        if (role := _ROLE.fullmatch(attributes[index].name))
    }
    for at in clauses.sentence_starts(tokens[:-1]):
        if tokens[at].copied and tokens[at].text in roles and not tokens[at + 1].text[:1].isupper():
            tokens[at] = Token(f"The {roles[tokens[at].text]}")
    return tokens


def _listing(
    schema: Schema, table: Table, cells: Sequence[CellIndex]
) -> list[tuple[Token, int, CellIndex | None]]:
    """As in "Store: Marel; margin: 7.2%.", with no word that could be false."""
    rows: list[tuple[Token, int, CellIndex | None]] = []
    cells = [cell for cell in cells if not schema.attributes[cell[1]].formula]
    for cell in cells:
        record = table.typed[cell[0]]
        name = schema.cell_name(record, cell[1]).replace("_", " ")
        name = name if rows else name[:1].upper() + name[1:]
        value = schema.attributes[cell[1]].show(record.cells[cell[1]].text)
        rows += [
            (token._replace(copied=token.text.isdigit()), -1, None)
            for token in tokenize(f"{name}:")
        ]
        rows += [(Token(value, copied=True), -1, cell)]
        rows += [(Token("." if cell == cells[-1] else ";", True), -1, None)]
    return rows
