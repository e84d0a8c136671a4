"""For a model that does not record which blanks its training had."""

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.options import TableOptions
from tablesum_tf.tables.checking.checks import Checker


def is_garbled(
    checker: Checker,
    options: TableOptions,
    draft: Summary[Table],
    trial: Summary[Table],
    emptied: Table,
) -> bool:
    """Whether the `draft` loops or, in a report of figures, puts another cell in the blank's place.
    If it does neither, the model may have learned that blank."""
    blanks = {at for record in emptied.typed for at, cell in record.cells.items() if not cell.text}
    places = {before for before, column in _copies(trial) if column in blanks}
    is_displaced = any(before in places for before, _ in _copies(draft) - _copies(trial))
    is_looping = any(doubt.kind == "repetition" for doubt in checker.of_text(draft))
    return is_looping or (is_displaced and not options.binary_numbers)


def _copies(summary: Summary[Table]) -> set[tuple[str, int]]:
    """The word before each, and its attribute."""
    words = ["", *(token.text.lower() for token in summary.tokens)]
    origins = summary.trace.origins if summary.trace else ()
    return {(words[at], origin[1]) for at, origin in enumerate(origins) if origin}
