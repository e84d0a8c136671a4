"""Tells the wide form, a row for each example, from the long form, a row for each record."""

import collections
import itertools
import re
from collections.abc import Sequence

from tablesum_tf.errors import TablesumError
from tablesum_tf.readers.options import LayoutOptions
from tablesum_tf.readers.rows import Row
from tablesum_tf.readers.values import RowId

_CLEAR_MAJORITY = 9


def is_wide(rows: Sequence[Row], layout: LayoutOptions, name: str) -> bool:
    """With a type column, the summaries decide: in the long form, a table's rows share one."""
    if layout.form != "auto" or not rows[0].has(layout.type_name):
        return layout.form != "long"
    summaries = [row.summaries(layout.summary_names) for row in rows]
    if not rows[0].has(layout.id_name):
        if len(set(filter(None, summaries))) <= 1:
            return False
        changes = sum(bool(now) and now != before for before, now in itertools.pairwise(summaries))
        if 3 * (changes + 1) >= 2 * len(rows):
            return True
        raise _cannot_tell(name, layout)
    groups: dict[RowId | None, list[int]] = collections.defaultdict(list)
    for index, row in enumerate(rows):
        groups[row.id(layout.id_name)].append(index)
    votes = collections.Counter(
        len({summaries[index] for index in group} - {()}) > 1
        for row_id, group in groups.items()
        if row_id is not None and any(rows[i].fields != rows[group[0]].fields for i in group)
    )
    if not votes:  # No id is repeated.
        return all(summaries) or (any(summaries) and None not in groups)
    if max(votes.values()) < _CLEAR_MAJORITY * min(votes[True], votes[False]):
        raise _cannot_tell(name, layout)
    return votes[True] > votes[False]


def _cannot_tell(name: str, layout: LayoutOptions) -> TablesumError:
    return TablesumError(
        f"{name}: cannot tell whether a row is a whole example or one record of a table, since "
        f"there is a column {layout.type_column!r} and some rows share a summary. Pass "
        "--form=wide, or --form=long with the --id_column that tells the tables apart."
    )


def texts_name_the_id(rows: Sequence[Row], layout: LayoutOptions) -> bool:
    """True if the id is a cell too, as an order's number is in "Order 1042 has shipped"."""
    pairs = [(row.id(layout.id_name), row.summaries(layout.summary_names)) for row in rows[:200]]
    named = [
        row_id is not None and re.search(rf"(?<!\w){re.escape(str(row_id))}(?!\w)", texts[0])
        for row_id, texts in pairs
        if texts
    ]
    return len(named) > 2 and 2 * sum(map(bool, named)) > len(named)
