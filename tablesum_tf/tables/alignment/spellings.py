"""Finds where the texts name a family's items, and how they spell them."""

import collections
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tablesum_tf.tables.alignment.families import Labels
from tablesum_tf.tables.alignment.spans import sentence_spans
from tablesum_tf.tables.schema.dates import date_fields

# Between two names of a list: a comma, or a short word such as "and", or both.
_SEPARATOR = re.compile(r"[,;]? (?:[^\W\d]{1,3} |& )?")
_SHORTEST_STEM = 3
_DATE_FIELDS = ("Weekday", "Month", "d", "yyyy")


class Name(NamedTuple):
    """Where a text names an item, by the `label` that its table has."""

    row: int
    start: int
    end: int
    label: str


class Spellings:
    """How the `texts` write each label."""

    def __init__(self, names: Sequence[Name], texts: Sequence[str]) -> None:
        self._counts: dict[str, collections.Counter[str]] = {}
        capitals = collections.defaultdict(list)
        starts = {
            (row, start)
            for row in {name.row for name in names}
            for start, _ in sentence_spans(texts[row])
        }
        for row, start, end, label in names:
            self._counts.setdefault(label, collections.Counter())[texts[row][start:end]] += 1
            if (row, start) not in starts:
                capitals[label].append(texts[row][start].isupper())
        # Only for the labels that were seen where a capital cannot be the sentence's.
        self._has_capital = {label: 2 * sum(own) > len(own) for label, own in capitals.items()}

    def are_mostly_named(self, labels: Labels) -> bool:
        own = {text for texts in labels.texts for text in texts}
        return len(labels.texts[0]) > 1 and 2 * len(own & self._counts.keys()) >= min(len(own), 4)

    def as_written(self, labels: Labels, is_list: bool = False) -> Labels:
        """Where the texts spell columns otherwise, as "July" for `Jul`, the formula gives those
        spellings. A format can cut "north" out of one name, but not out of each in a list."""
        if not labels.formula.startswith("names("):
            return labels
        headings = labels.texts[0]
        usual = self._usual(headings)
        pairs = list(zip(usual, headings, strict=True))
        if is_list:
            is_plain = all(word == heading for word, heading in pairs)
        else:
            is_plain = all(w.lower() in heading.lower().replace("_", " ") for w, heading in pairs)
        if is_plain or any('"' in word for word in usual):
            return labels
        return labels._replace(formula="({})".format(", ".join(f'"{word}"' for word in usual)))

    def _usual(self, headings: Sequence[str]) -> list[str]:
        shared = set.intersection(*(set(_words(heading)) for heading in headings))
        own_words = {}
        for heading in headings:
            words = re.split(r"[_ ]", heading.partition("(")[0].strip())
            own_words[heading] = " ".join(word for word in words if word.lower() not in shared)
        seen = {h: self._has_capital[h] for h in headings if h in self._has_capital}
        keeps_case = bool(seen) and all(own_words[h][:1].isupper() == seen[h] for h in seen)
        usual = []
        for heading in headings:
            own, counts = own_words[heading], self._counts.get(heading)
            word = counts.most_common(1)[0][0] if counts else own or heading
            if word.lower() == own.lower():
                by_analogy = own[0].isupper() if keeps_case else all(seen.values())
                first = own[0].upper() if seen.get(heading, by_analogy) else own[0].lower()
                word = first + own[1:] if own[1:] == own[1:].lower() else own  # Unlike "Gull Bay".
            usual.append(word)
        return usual


def find_names(labels: Sequence[Labels], texts: Sequence[str]) -> Iterator[Name]:
    """Of two that overlap, the longer."""
    for row, text in enumerate(texts):
        own = {label: kind.is_date for kind in labels for label in kind.texts[row] if label}
        words = collections.Counter(word for label in own for word in set(_words(label)))
        lower = text.lower()
        found = []
        for label, is_date in own.items():
            if is_date:
                spellings = {date_fields(label)[field].lower() for field in _DATE_FIELDS}
            else:
                spellings = {label.lower(), label.lower().partition("(")[0].strip()}
                # Of `sales_north` and `sales_south`, a text has only what tells them apart.
                if "_" in label or labels[0].formula.startswith("names("):
                    rarest = min((words[word] for word in _words(label)), default=0)
                    spellings.add(" ".join(w for w in _words(label) if words[w] == rarest))
            for spelling in spellings:
                if len(spelling) > 1 - is_date and spelling in lower:
                    ending = r"[^\W\d]*" if len(spelling) >= _SHORTEST_STEM else ""
                    matches = re.finditer(rf"\b{re.escape(spelling)}{ending}(?!\w)", lower)
                    found += [Name(row, *match.span(), label) for match in matches]
        end = (0, 0)
        for name in sorted(found, key=lambda name: (name.start, -name.end, name.label)):
            if name.start >= end[1] or name[1:3] == end:  # Several dates may share a month.
                yield name
                end = name[1:3]


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W_]{2,}", label.lower())


def runs_of(names: Sequence[Name], texts: Sequence[str]) -> list[list[int]]:
    runs: list[list[int]] = []
    for at, name in enumerate(names):
        last = names[at - 1]
        follows = at > 0 and last.row == name.row and last.end < name.start
        if follows and _SEPARATOR.fullmatch(texts[name.row], last.end, name.start):
            runs[-1].append(at)
        else:
            runs.append([at])
    return runs
