"""English words that come in opposite pairs. Other languages' are learned from their texts alone.

A family's words share their evidence, so examples with "rose" and "fell" also settle "slid".
"""

from typing import NamedTuple


class Leaning(NamedTuple):
    """`sign` is 1 for the like of "rose", and -1 for "fell"."""

    family: str
    sign: int

    @property
    def says_more(self) -> bool:
        """Whether sign 1 means a larger number. "Better" and "early" may mean a smaller one."""
        return self.family in _FAMILIES and self.family not in (QUALITY, "time")


# Its words say which record or column is meant, and not how a figure compares.
EXTREME = "extreme"
CHANGE, LEVEL, QUALITY = "change", "level", "quality"
_FAMILIES = {
    EXTREME: ("highest largest biggest greatest", "lowest smallest fewest"),
    CHANGE: (
        """rose rise rises risen rising up increase increased increases increasing climbed grew
        grown growth gain gained jump jumped surged soared advanced""",
        """fell fall falls fallen falling down decrease decreased decreases decreasing drop dropped
        decline declined declines declining slipped slid dip dipped shrank sank plunged eased
        reduction""",
    ),
    LEVEL: (
        "above over higher more greater ahead larger bigger longer",
        "below under lower less fewer behind smaller shorter",
    ),
    "target": (
        """beat beats beating exceeded exceeds exceeding met meets passed surpassed topped
        outperformed cleared""",
        "missed misses missing short shy trailed lagged underperformed undershot",
    ),
    "result": ("profit surplus earned positive", "loss deficit lost shortfall negative"),
    QUALITY: ("strong good excellent better improved", "weak poor bad worse worsened"),
    "time": ("early", "late"),
}
LEANINGS = {
    word: Leaning(family, sign)
    for family, sides in _FAMILIES.items()
    for words, sign in zip(sides, (1, -1), strict=True)
    for word in words.split()
}
