"""Checks the numbers of any system's texts against their tables, with no model at hand."""

import dataclasses
from collections.abc import Sequence

from tablesum_tf.errors import TablesumError, log
from tablesum_tf.readers.options import FileOptions
from tablesum_tf.readers.values import Table
from tablesum_tf.tables.attributes import Percent
from tablesum_tf.tables.form_learning import learn_forms
from tablesum_tf.tables.forms import Forms, NumberForm, Slot
from tablesum_tf.tables.grounding import Backing, unsupported_share
from tablesum_tf.tables.inference import infer_schema
from tablesum_tf.tables.mixed_columns import find_mixed, separate
from tablesum_tf.tables.tidying import Habits, Tidier


def audit(
    tables: Sequence[Table],
    texts: Sequence[str],
    references: Sequence[str],
    options: FileOptions,
    tolerance: float,
) -> dict[str, float]:
    """`unsupported`, with the forms that the `references` use; nothing for unclear tables."""
    habits = Habits(options)
    tables = [
        dataclasses.replace(table, summaries=(text,))
        for table, text in zip(tables, references, strict=True)
    ]
    try:
        tables = list(habits.watching(separate(tables, find_mixed(tables))))
        schema = infer_schema(tables, habits)
        tidy = list(map(Tidier(schema, habits), tables))
        pairs = list(zip(map(schema.read, tidy), references, strict=True))
    except TablesumError as error:
        log.warning("The unsupported numbers are not counted. %s", error)
        return {}
    percentages = [
        Slot(index, NumberForm(scale=2))
        for index, attribute in enumerate(schema.attributes)
        if isinstance(attribute, Percent)
    ]
    forms = Forms([*learn_forms(schema, pairs), *percentages])
    backings = (Backing(table, schema, forms, tolerance) for table in tidy)
    return {"unsupported": unsupported_share(backings, texts)}
