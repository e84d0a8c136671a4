"""The sizes past which input is refused. `docs/files.md` states them."""

from typing import NamedTuple

from tablesum_tf.errors import TablesumError


class Limit(NamedTuple):
    most: int
    what: str
    remedy: str

    def check(self, size: int, place: str) -> None:
        if size > self.most:
            raise TablesumError(f"{place}: over {self.most:,} {self.what}. {self.remedy}")


_SPLIT = "Split the file."
LINES = Limit(20_000_000, "lines or rows", _SPLIT)
LINE_BYTES = Limit(128 << 20, "bytes on one line", "Write a row a line.")
UNPACKED_BYTES = Limit(16 << 30, "bytes once unpacked", _SPLIT)
WORKBOOK_BYTES = Limit(2 << 30, "bytes once unpacked", "Save the sheet as CSV.")
COLUMNS = Limit(16_384, "columns", "Remove those that no text needs.")
MODEL_COLUMNS = Limit(1000, "columns to learn from", "Remove those that no text needs.")
RECORDS = Limit(10_000, "records in one table", "Tell the tables apart with an `id` column.")
CELL_CHARACTERS = Limit(32_767, "characters in one cell", "Shorten it, or close its quote.")
FIELD_CHARACTERS = 1 << 24  # Of an article in a CSV file.
_ALWAYS_UNPACKED, _MOST_PACKING = 256 << 20, 200


def check_unpacked(size: int, packed: int, name: str, limit: Limit = UNPACKED_BYTES) -> None:
    """Real data packs 5 to 50 times smaller, so a far higher ratio is refused early."""
    limit.check(size, name)
    if size > max(_ALWAYS_UNPACKED, _MOST_PACKING * packed):
        raise TablesumError(
            f"{name} unpacks to over {_MOST_PACKING} times its size. If that is right, pass it "
            "as an unpacked CSV or JSON Lines file."
        )
