"""Puts a cell's own number where a model learned, from loose texts, to write one near it."""

import dataclasses

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.text.articles import mend_articles
from tablesum_tf.text.tokens import detokenize


def with_exact_numbers(preprocessor: TablePreprocessor, summary: Summary[Table]) -> Summary[Table]:
    """Leaves those that `--tolerance` allows, and those that are near no likely cell."""
    checker, formats = preprocessor.checker, preprocessor.formats
    if formats.reach <= checker.options.tolerance or not summary.trace:
        return summary
    plain = {a: f for a, f, _ in formats.slots if f.is_word and f.is_faithful}
    tokens, origins = list(summary.tokens), list(summary.trace.origins)
    taken: dict[int, CellIndex] = {}
    for at, every in reversed(checker.candidates(summary, formats.reach).items()):
        # The two ends of a range, as in "8 to 11", are two cells.
        free = (each for each in every if each.cell != taken.get(at + 2))
        if not (backing := next(free, None)):
            if every:  # Then both stay as they are, for the checks to doubt.
                tokens[at + 2] = summary.tokens[at + 2]
        elif backing.cell[1] in plain:
            record, index = origins[at] = taken[at] = backing.cell
            if backing.off > checker.options.tolerance:
                cell = summary.source.typed[record].cells[index]
                tokens[at] = tokens[at]._replace(text=plain[index](cell.text))
    tokens = mend_articles(tokens) if preprocessor.is_english else tokens
    trace = dataclasses.replace(summary.trace, origins=origins)
    return dataclasses.replace(summary, text=detokenize(tokens), shown=tokens, trace=trace)
