"""A selector's result: the summary, where its pieces stand, and a verdict on every sentence."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tablesum_tf.data import Document
from tablesum_tf.documents.selector.article import HEADING
from tablesum_tf.documents.selector.choosing import Selection
from tablesum_tf.documents.selector.cuts import Span
from tablesum_tf.documents.selector.prices import FLAW_PRICE
from tablesum_tf.documents.selector.windows import Budget, Window
from tablesum_tf.documents.selector.wording import pieces, sentence_text
from tablesum_tf.modeling.preprocessor import Summary


class Verdict(NamedTuple):
    """On the characters `start` to `end` of the article. `score` is from 0 to 1."""

    start: int
    end: int
    score: float
    chosen: bool
    reason: str


@dataclasses.dataclass(frozen=True)
class Extract(Summary[Document]):
    """Attributes:
    spans: The characters of the article that the summary keeps.
    selection: For the heatmap, that of the first window. None for an empty article.
    """

    sentences: Sequence[Verdict] = ()
    spans: Sequence[Span] = ()
    selection: Selection | None = None


class Line(NamedTuple):
    """A sentence of the summary.

    Attributes:
        spans, tokens: Where its pieces, and their tokens, stand in the article.
        fault, price: As `Selection.worst_fault` gives them.
    """

    text: str
    spans: list[Span]
    tokens: list[Span]
    fault: str
    price: float


@dataclasses.dataclass(frozen=True)
class Part:
    """The little that is kept of a window once it has been read. `value` is that of its lines."""

    verdicts: list[Verdict]
    lines: list[Line]
    value: float
    opens_section: bool = False

    @classmethod
    def of(cls, window: Window, selection: Selection) -> "Part":
        article, lines = selection.article, []
        verdicts = [Verdict(start, end, 0.0, False, HEADING) for start, end, _ in window.headings]
        for number, score in enumerate(selection.scores().tolist()):
            is_chosen = number in selection.kept
            reason = selection.reason_for(number) if is_chosen else selection.reason_against(number)
            place = article.characters(*article.sentences[number][:2])
            verdicts.append(Verdict(*place, round(score, 3), is_chosen, reason))
        for choice in selection.chosen:
            runs = pieces(article, choice)
            spans = [article.characters(start, end) for start, end in runs]
            tokens = [span for start, end in runs for span in article.spans[start:end]]
            fault = selection.worst_fault(choice.sentence)
            lines.append(Line(sentence_text(article, choice), spans, tokens, *fault))
        return cls(verdicts, lines, selection.value, window.opens_section)

    @property
    def words(self) -> int:
        return sum(len(line.text.split()) for line in self.lines)

    def dropped(self) -> "Part":
        """With no sentence chosen."""
        verdicts = [
            verdict._replace(chosen=False, reason="other sections have more to say")
            if verdict.chosen
            else verdict
            for verdict in self.verdicts
        ]
        return Part(verdicts, [], 0.0)


def fitted(budget: Budget, parts: Iterable[Part]) -> list[Part]:
    """Keeps the first part's lines, then the most valuable that fit and repeat nothing, starting
    with those that open a section. A part without a sound sentence is kept only if no other has
    one."""
    kept, said = list(parts), set[str]()
    is_poor = [any(line.price >= FLAW_PRICE for line in part.lines) for part in kept]
    ranks = [
        (is_poor[n], n > 0, not part.opens_section, -part.value) for n, part in enumerate(kept)
    ]
    for number in sorted(range(len(kept)), key=ranks.__getitem__):
        part = kept[number]
        texts = {line.text for line in part.lines}
        fits = budget.holds(part.words, len(part.lines))
        if not said or (fits and said.isdisjoint(texts) and not is_poor[number]):
            budget, said = budget.less(part.words, len(part.lines)), said | texts
        else:
            kept[number] = part.dropped()
    return kept
