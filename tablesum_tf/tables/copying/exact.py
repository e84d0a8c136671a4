"""Puts a cell's own number where a model learned, from loose texts, to write one near it."""

import dataclasses

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.text.articles import mend_articles
from tablesum_tf.text.tokens import detokenize


def with_exact_numbers(preprocessor: TablePreprocessor, summary: Summary[Table]) -> Summary[Table]:
    """Leaves those that `--tolerance` allows, and those that are near no likely cell."""
    checker, formats = preprocessor.checker, preprocessor.formats
    if formats.reach <= checker.options.tolerance or not summary.trace:
        return summary
    plain = {a: f for a, f in formats.slots if f.is_word and f.is_faithful}
    tokens, origins = list(summary.tokens), list(summary.trace.origins)
    for at, backing in checker.backings(summary, formats.reach).items():
        if backing and backing.cell[1] in plain:
            record, index = origins[at] = backing.cell
            if backing.off > checker.options.tolerance:
                cell = summary.source.typed[record].cells[index]
                tokens[at] = tokens[at]._replace(text=plain[index](cell.text))
    tokens = mend_articles(tokens) if preprocessor.is_english else tokens
    trace = dataclasses.replace(summary.trace, origins=origins)
    return dataclasses.replace(summary, text=detokenize(tokens), shown=tokens, trace=trace)
