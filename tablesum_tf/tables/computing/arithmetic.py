"""Searches, for each place in the texts where a number stands, for the formula that gives it."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tablesum_tf.tables.computing.figures import SCALES, Figures, Floats, is_held_out
from tablesum_tf.tables.computing.terms import Term, Terms

# Each way to join two terms: its text, its function, and what it adds to their size.
_JOINS: list[tuple[str, Callable[[Floats, Floats], Floats], float]] = [
    ("{a} - {b}", lambda a, b: a - b, 0),
    ("{b} - {a}", lambda a, b: b - a, 0),
    ("{a} + {b}", lambda a, b: a + b, 0.1),
    ("{a} * {b}", lambda a, b: a * b, 0),
    ("{a} / {b}", lambda a, b: a / b, 0),
    ("{b} / {a}", lambda a, b: b / a, 0),
    ("({a} - {b}) / {b}", lambda a, b: (a - b) / b, 0.2),
    ("({b} - {a}) / {a}", lambda a, b: (b - a) / a, 0.2),
    ("{a} * (1 - {b})", lambda a, b: a * (1 - b), 0.5),
    ("{a} * (1 + {b})", lambda a, b: a * (1 + b), 0.5),
    ("{a} * (1 - {b} / 100)", lambda a, b: a * (1 - b / 100), 1),
    ("{a} * (1 + {b} / 100)", lambda a, b: a * (1 + b / 100), 1),
    ("100 * {a} - {b}", lambda a, b: 100 * a - b, 1),
    ("2 * {a} + {b}", lambda a, b: 2 * a + b, 1),
    ("3 * {a} + {b}", lambda a, b: 3 * a + b, 1),
]
_MAX_PLACES, _MIN_FIGURES, _MAX_OPERANDS, _MAX_PAIRED = 60, 9, 240, 8
_SCREENED, _SHORTLIST = 10, 300  # All candidates meet so many figures; so many meet all.
_MIN_RIGHT, _ALL_RIGHT, _MAX_CHANCE = 0.8, 0.98, 1e-3


def find_arithmetic(terms: Terms, places: Sequence[Figures]) -> list[str]:
    """In a second pass, a formula may build on one that the first found."""
    search = _Search(terms)
    left = [place for place in places[:_MAX_PLACES] if len(place.rows) >= _MIN_FIGURES]
    for _ in range(2):
        known = len(search.found)
        left = [place for place in left if not search.explain(place)]
        if len(search.found) == known:
            break
    return [term.text for term in search.found]


class _Search:
    def __init__(self, terms: Terms) -> None:
        self._cells, self.found = terms.cells, list[Term]()
        groups, series = list(terms.of_groups()), list(terms.of_series())
        runs = groups[: 4 * terms.runs]
        self._whole = [*series, *groups, *terms.of_runs(), *terms.of_filled_groups()]
        self._whole += _days(terms.cells + series)
        numbers = [cell for cell in terms.cells if not cell.is_date]
        series = [term for term in series if not term.is_date]
        days = list(_days(terms.cells))[::2]
        pairs = list(itertools.combinations([*days[:1], *numbers][:_MAX_PAIRED], 2))
        joined = [_join(way, a, b) for a, b in pairs for way in (0, 3)]
        shares = [_join(4 if np.nanmean(a.values < b.values) > 0.5 else 5, a, b) for a, b in pairs]
        self._right = [*numbers, *days, *series, *runs[::4], *shares][: _MAX_OPERANDS // 2]
        self._left = [*self._right, *runs[1::4], *joined, *runs[2::4]][:_MAX_OPERANDS]
        self._groups = {
            term.text: groups[at - at % 4 : at - at % 4 + 3] for at, term in enumerate(groups)
        }

    def explain(self, place: Figures) -> bool:
        """Whether a cell or a formula gives the numbers of `place`. A new formula is kept."""
        known = np.array(
            [_matches(term, place)[0] for term in [*self._cells, *self.found]]
            or np.zeros((1, 1), bool)
        )
        if known.mean(axis=1).max() >= _ALL_RIGHT:
            return True
        if self._try(place, known.sum(axis=1).max()):
            return True
        # Two sentences may have the same words around different things.
        rest = place.take(~known.any(axis=0)) if known.any() else place
        return _MIN_FIGURES <= len(rest.rows) < 0.9 * len(place.rows) and self._try(rest, 0)

    def _try(self, place: Figures, to_beat: int) -> bool:
        seen = place.take(~is_held_out(place.rows))
        if len(set(seen.values)) < 2 or not (shortlist := self._shortlist(seen)):
            return False

        def rank(term: Term) -> tuple[float, ...]:
            signs = np.sign(term.values[seen.rows]) == np.sign(seen.values)
            is_part = any(term.text in each.text for each in self.found)
            return _matches(term, seen)[0].sum(), -term.size, is_part, signs.sum()

        best = max(shortlist, key=rank)
        right, scale = _matches(best, place)
        held = right[is_held_out(place.rows)]
        # How often its value for one table is another table's figure.
        others = place.match(scale * best.values[place.rows, None]).sum() - right.sum()
        chance = (others + 1) / (len(right) ** 2 - len(right) + 2)
        is_sure = held.sum() >= _MIN_RIGHT * len(held) and chance ** held.sum() <= _MAX_CHANCE
        if not is_sure or right.sum() < to_beat + 2:
            return False
        self.found.append(best)
        self._left += self._groups.get(best.text, [])
        self._right += self._groups.get(best.text, [])[:1]
        return True

    def _shortlist(self, figures: Figures) -> list[Term]:
        """The smallest of the candidates that match most of a few figures."""
        few = figures.take(np.argsort(figures.slack / (np.abs(figures.values) + 1e-9))[:_SCREENED])
        found = [term for term in self.found if not term.is_date]
        left, right = found + self._left, found + self._right
        candidates = [t for t in self._whole if _is_promising(t.values[few.rows], few)]
        if not right:
            return candidates
        candidates += _multiples(right, figures)
        a, b = (np.array([term.values[few.rows] for term in side]) for side in (left, right))
        triples = [
            (left[i].size + right[j].size + size, way, i, j)
            for way, (_, function, size) in enumerate(_JOINS)
            for i, j in np.argwhere(_is_promising(function(a[:, None], b), few)).tolist()
        ]
        joined = (_join(way, left[i], right[j]) for _, way, i, j in sorted(triples)[:_SHORTLIST])
        return [*sorted(candidates, key=lambda term: term.size)[:_SHORTLIST], *joined]


def _is_promising(results: Floats, figures: Figures) -> Floats:
    """For `results` of `(..., figures)`: whether at one scale they match most of them."""
    counts = [figures.match(scale * results).sum(axis=-1) for scale in SCALES]
    return np.asarray(np.max(counts, axis=0) >= 0.7 * len(figures.rows))


def _matches(term: Term, figures: Figures) -> tuple[Floats, float]:
    """Which figures it gives, at its best scale; and that scale. A minus sign must be its own."""
    values = term.values[figures.rows]
    allowed = (figures.values >= 0) | (values <= 0)
    found = [(figures.match(scale * values) & allowed, scale) for scale in SCALES]
    return max(found, key=lambda pair: pair[0].sum())  # type: ignore[return-value]


def _join(way: int, a: Term, b: Term) -> Term:
    text, function, size = _JOINS[way]
    values = function(a.values, b.values)
    return Term(
        text.format(a=_enclosed(a.text), b=_enclosed(b.text)), values, a.size + b.size + size
    )


def _enclosed(text: str) -> str:
    outside = re.sub(r"\[(?:[^\]]|\]\])*\]", "", text)
    while (shorter := re.sub(r"\([^()]*\)", "", outside)) != outside:
        outside = shorter
    return f"({text})" if " " in outside else text


def _days(terms: Sequence[Term]) -> Iterator[Term]:
    """From each date to each later column's, without the last day and with it."""
    for a, b in itertools.combinations([term for term in terms if term.is_date][:_MAX_PAIRED], 2):
        a, b = (a, b) if np.nansum(b.values - a.values) >= 0 else (b, a)
        yield (days := _join(0, b, a))
        yield Term(f"{days.text} + 1", days.values + 1, days.size + 1)


def _multiples(terms: Sequence[Term], figures: Figures) -> Iterator[Term]:
    """With a fixed rate, as of a tax or between units."""
    for term in terms:
        values = np.abs(term.values[figures.rows])
        ratio = np.abs(figures.values[np.isfinite(values)]).sum() / np.nansum(values)
        for digits, sign in itertools.product((2, 3, 4, 5), "*/") if 0 < ratio < math.inf else ():
            rate = float(f"{ratio if sign == '*' else 1 / ratio:.{digits}g}")
            results = term.values * rate if sign == "*" else term.values / rate
            if math.log10(rate) % 1 and figures.match(results[figures.rows]).mean() >= _MIN_RIGHT:
                yield Term(f"{_enclosed(term.text)} {sign} {rate:g}", results, term.size + digits)
