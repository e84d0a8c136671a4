"""Tells from a sheet's texts what a row is: a whole example (wide) or one record (long)."""

import collections
import itertools
import re
from collections.abc import Sequence

from tablesum_tf.data import RowId
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.rows import Row
from tablesum_tf.options import LayoutOptions

_CLEAR_MAJORITY = 9


def is_wide(rows: Sequence[Row], layout: LayoutOptions, name: str) -> bool:
    """The summaries decide: in the long form, a table's rows share one."""
    if layout.form != "auto":
        return layout.form != "long"
    if not rows[0].has(layout.type_name):
        return _links_rows(layout) or not _ids_repeat_their_texts(rows, layout)
    summaries = [row.summaries(layout.summary_names) for row in rows]
    if not rows[0].has(layout.id_name):  # One table, or else a new text on most rows.
        if len(set(filter(None, summaries))) <= 1:
            return False
        changes = sum(bool(now) and now != before for before, now in itertools.pairwise(summaries))
        if 3 * (changes + 1) >= 2 * len(rows):
            return True
        raise _cannot_tell(name, layout)
    # An id with several texts is a vote for the wide form.
    votes = collections.Counter(len(set(each)) > 1 for each in _texts_of_repeated_ids(rows, layout))
    if not votes:  # No id is repeated.
        has_ids = all(row.id(layout.id_name) is not None for row in rows)
        return all(summaries) or (any(summaries) and has_ids)
    if max(votes.values()) < _CLEAR_MAJORITY * min(votes[True], votes[False]):
        raise _cannot_tell(name, layout)
    return votes[True] > votes[False]


def _ids_repeat_their_texts(rows: Sequence[Row], layout: LayoutOptions) -> bool:
    """Whether most texts are copies of their id's only one, and not all ids have the same."""
    repeated = [each for each in _texts_of_repeated_ids(rows, layout) if len(set(each)) == 1]
    copies = sum(len(each) for each in repeated if len(each) > 1)
    with_text = sum(bool(row.summaries(layout.summary_names)) for row in rows)
    return 2 * copies > with_text and len({each[0] for each in repeated}) > 1


def _texts_of_repeated_ids(
    rows: Sequence[Row], layout: LayoutOptions
) -> list[list[tuple[str, ...]]]:
    """For each id that stands on differing rows, the summaries of those rows that have any."""
    groups: dict[RowId | None, list[Row]] = collections.defaultdict(list)
    for row in rows:
        groups[row.id(layout.id_name)].append(row)
    return [
        [texts for row in group if (texts := row.summaries(layout.summary_names))]
        for row_id, group in groups.items()
        if row_id is not None and any(row.fields != group[0].fields for row in group)
    ]


def warn_if_it_may_be_long(rows: Sequence[Row], layout: LayoutOptions, name: str) -> None:
    """One text for an id's rows may be of them all, or of a store's latest month alone."""
    if layout.form != "auto" or _links_rows(layout):
        return
    counts = [len(set(each)) for each in _texts_of_repeated_ids(rows, layout)]
    ids = {row.id(layout.id_name) for row in rows if row.summaries(layout.summary_names)}
    if 2 * counts.count(1) > len(ids):
        log.warning(
            "%s: several rows have the same %r, and one text between them. Each text is taken "
            "to be about its own row. If it is about all of them, train with --form=long.",
            name,
            layout.id_column,
        )


def _links_rows(layout: LayoutOptions) -> bool:
    """Whether the user has said why rows share an id."""
    return bool(layout.series_column or layout.group_column)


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
