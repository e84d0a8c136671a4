import dataclasses

from tablesum_tf.options import Options, option
from tablesum_tf.readers.values import fold

SUMMARY_FIELDS = ("summary", "highlights")


@dataclasses.dataclass(frozen=True)
class LayoutOptions(Options):
    """How rows make tables. A model remembers these."""

    form: str = option(
        "auto",
        "wide, a row for each example, or long, a row for each record; by default it is worked out.",
        choices=("auto", "wide", "long"),
    )
    id_column: str = option("id", "The column that names each table.")
    type_column: str = option("type", "In the long form, the column that names a record's type.")
    summary_column: str = option("summary", "The column that holds the texts.")

    @property
    def id_name(self) -> str:
        return fold(self.id_column)

    @property
    def type_name(self) -> str:
        return fold(self.type_column)

    @property
    def summary_names(self) -> tuple[str, ...]:
        name = fold(self.summary_column)
        return SUMMARY_FIELDS if name == SUMMARY_FIELDS[0] else (name,)


@dataclasses.dataclass(frozen=True)
class FileOptions(Options):
    """What one file may leave open. A model does not remember these."""

    sheet: str = option("", "The sheet of a workbook; by default the first that has the columns.")
    decimal: str = option(
        "auto",
        "point or comma: the decimal mark in numbers like 1.234.",
        choices=("auto", "point", "comma"),
    )
    date_order: str = option(
        "auto", "dmy or mdy: the order in dates like 03/04/2026.", choices=("auto", "dmy", "mdy")
    )
