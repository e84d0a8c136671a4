"""The sheet that a review ends in: the user's rows, with each text, its warnings and a decision."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from tablesum_tf.data import Dialect, fold
from tablesum_tf.io.sheets import LIKE_A_FORMULA
from tablesum_tf.io.writer import HARMLESS, flat, guarded
from tablesum_tf.modeling.preprocessor import Doubt
from tablesum_tf.tables.reviews import Decision, decision_of

DECISIONS = [decision.value for decision in Decision if decision]
_OUR_MARKS = {"decision": re.compile(f"({'|'.join(DECISIONS)})$"), "warnings": re.compile(r"\w+: ")}


class Earlier(NamedTuple):
    """What a row of a reviewed sheet says."""

    text: str
    decision: str


class Sheet:
    """Args:
    summary_names: The headings that the texts may stand under; the first is for a new column.
    model_columns: The folded headings of the model's cells, which are never taken for ours.
    has_own_texts: The texts under review are the file's, and no model's.

    Attributes:
        is_reviewed: The file came from this page or from `summarize`, so its texts are the ones to
            show. Those of any other file are kept beside ours.
    """

    def __init__(
        self,
        sources: Iterable[Any],
        summary_names: Sequence[str],
        model_columns: Collection[str],
        has_own_texts: bool,
    ) -> None:
        headings, marks, self._dialect, has_texts = _survey(sources)
        text = next((name for name in summary_names if fold(name) in headings), summary_names[0])
        theirs = set(model_columns)
        if fold(text) not in headings:  # With no texts, no column is from a review.
            theirs.update(headings)
        theirs.update(name for name, are_ours in marks.items() if not any(are_ours))
        warnings, decision = (
            f"review {name}" if name in theirs or fold(f"review {name}") in headings else name
            for name in ("warnings", "decision")
        )
        self._text, self._warnings, self._decision = map(fold, (text, warnings, decision))
        self.is_reviewed = has_texts and not headings.keys().isdisjoint(self._ours[1:])
        if self.is_reviewed and "unchecked" not in theirs:
            headings.pop("unchecked", None)  # It is about the texts as they were.
        names = list(headings.values())
        self._displaced = ""
        if has_texts and not self.is_reviewed and not has_own_texts:
            text = headings[self._text]
            self._displaced = f"original {text}"
            while fold(self._displaced) in headings:
                self._displaced = f"earlier {self._displaced}"
            names[names.index(text)] = self._displaced
        names += [name for name in (text, warnings, decision) if fold(name) not in map(fold, names)]
        self._columns = list(map(fold, names))
        self._lines = [list(map(guarded, names))]

    @property
    def _ours(self) -> tuple[str, str, str]:
        return self._text, self._warnings, self._decision

    def earlier(self, source: Any) -> Earlier | None:
        """None for a row that was added to a reviewed sheet, and for any row of another file."""
        if not self.is_reviewed:
            return None
        rows = source.original.rows
        marks = (
            value for row in rows for name, value in row.items() if fold(name) == self._decision
        )
        decision = decision_of(next(filter(None, map(_mark, marks)), ""), source.place).value
        text = "\n\n".join(source.summaries)
        return Earlier(text, decision) if text or decision else None

    def add(self, source: Any, text: str, warnings: Sequence[Doubt], decision: str) -> int:
        """Adds a source's rows. Returns the number of the first, on which its text stands."""
        first = len(self._lines)
        listed = " ".join(f"{doubt.kind}: {doubt.message}" for doubt in warnings)
        ours = (text, listed, decision)
        for row in source.original.rows or [{}]:
            fields = {fold(name): value for name, value in row.items()}
            if self._displaced:
                fields[fold(self._displaced)] = fields.get(self._text)
            fields.update(zip(self._ours, ours, strict=True))
            self._lines.append([guarded(flat(fields.get(column))) for column in self._columns])
            ours = ("", "", "")
        return first

    def to_json(self) -> dict[str, Any]:
        """With what the script needs to guard an edited text as `guarded` does."""
        return {
            "lines": self._lines,
            "textColumn": self._columns.index(self._text),
            "decisionColumn": self._columns.index(self._decision),
            "delimiter": ";" if self._dialect.delimiter == ";" else ",",
            "isMarked": self._dialect.marked,
            "likeFormula": LIKE_A_FORMULA.pattern,
            "harmless": HARMLESS.pattern,
        }


def _survey(sources: Iterable[Any]) -> tuple[dict[str, str], dict[str, set[bool]], Dialect, bool]:
    """The headings, by their folded form; for a filled `warnings` or `decision`, whether its cells
    look like ours; the file's dialect; and whether it has texts."""
    headings: dict[str, str] = {}
    marks: dict[str, set[bool]] = {}
    dialect, has_texts = Dialect(), False
    for source in sources:
        rows, dialect = source.original
        has_texts |= bool(source.summaries)
        for name, value in (field for row in rows for field in row.items()):
            headings.setdefault(fold(name), name)
            if fold(name) in _OUR_MARKS and (mark := _mark(value)):
                marks.setdefault(fold(name), set()).add(bool(_OUR_MARKS[fold(name)].match(mark)))
    return headings, marks, dialect, has_texts


def _mark(value: object) -> str:
    return guarded(flat(value)).strip().lower()
