"""The spellings that stand for no value."""

from tablesum_tf.data import fold
from tablesum_tf.tables.schema.attributes import Attribute

NO_VALUE = {"n/a", "na", "n.a.", "#n/a", "nan", "nat", "null", "none", "?", "\u2013", "\u2014"}
NO_VALUE |= {"tbd", "tbc", "unknown"}
_ALSO_NAMES = {"na", "nan", "nat"}  # In a column of words, unless spelled as pandas does.


def means_blank(attribute: Attribute, text: str) -> bool:
    """Whether a cell is empty or the like of `n/a`, unless training had that as a category."""
    if (folded := fold(text)) not in NO_VALUE:
        return not text
    is_marker = folded not in _ALSO_NAMES or text in ("nan", "NaN", "NA")
    return is_marker and folded not in getattr(attribute, "spellings", ())
