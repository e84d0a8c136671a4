"""The warnings on a selector's summary."""

import collections
import re
from collections.abc import Iterator, Sequence

from tablesum_tf.documents.selector.article import NO_END, NO_START
from tablesum_tf.documents.selector.choosing import NOTABLE_PRICE, Selection
from tablesum_tf.documents.selector.extract import Line
from tablesum_tf.modeling.preprocessor import Doubt

UNLIKE = "It is unlike the documents that the model learned from, so the choice may be poor."
_FEW_SENTENCES = 3
_MIN_PROSE = 0.4  # The share of a text's best sentences that are whole.
_SPEAKER = re.compile(
    r"(?:[\W\d]{0,30}\d(?: ?[AP]M)?)?\W{0,4}"  # Any date and time.
    r"([^\W\d][\w .'-]{0,30}?)(?: \([^()]*\))?(?: ?[:>]\s|\W{1,4}\d+:[\d:]+\W{0,4}\n)"
)
_MIN_TURNS = 3
_MIN_TURN_SHARE = 0.2  # Of the sentences. A turn has several.
_DISPUTED = re.compile(
    r"\b(?:court|jury|jurors|tribunal) (?:has |have )?(?:heard|was told|were told)|\bnot guilty"
    r"|\bden(?:y|ies|ied) (?:the |all |any )*(?:charge|allegation|claim|wrongdoing)"
)
_REFUTED = re.compile(r"false claim|\bdebunk|fact-check|none of (?:this|that|it) is true")
_ATTRIBUTED = re.compile(
    r"\b(?:sa(?:id|ys?)|told|heard|alleg|accus|claim|charg|den[iy]|suspect|according|guilty"
    r"|jailed|sentenced|convicted|admit)"
)


def of_the_kind(selection: Selection) -> Doubt | None:
    """For a text that is no running prose."""
    article, flaws = selection.article, selection.prices.flaws
    starts = {article.spans[sentence.start][0] for sentence in article.sentences}
    # The first turns may have been taken for headings.
    starts |= {line.start() for line in re.finditer(".+", article.text[: min(starts)])}
    labels = (_SPEAKER.match(article.text, start) for start in starts)
    speakers = collections.Counter(label[1] for label in labels if label)
    # A caption's label is used once.
    regulars = [count for count in speakers.values() if count > 1]
    turns = sum(regulars) if len(regulars) > 1 else 0
    if turns >= max(_MIN_TURNS, _MIN_TURN_SHARE * len(flaws)):
        message = "It seems to be a dialogue, whose decisions and speakers the summary may miss."
    elif len(flaws) <= _FEW_SENTENCES:
        return None
    elif NO_START in flaws and set(flaws) <= {NO_START, NO_END}:
        message = "It has no full stops, like a transcript, so its sentences cannot be told apart."
    elif sum(not flaws[number] for number in selection.cuts) < _MIN_PROSE * len(selection.cuts):
        message = "Little of it is whole sentences."
    else:
        return None
    return Doubt("out_of_domain", f"{message} {UNLIKE}")


def of_the_opening(selection: Selection) -> Doubt | None:
    """For a news summary that starts after its story's lead."""
    if selection.is_news and selection.kept and selection.prices.lead not in selection.kept:
        return Doubt("unsure", "The summary lacks the opening sentence, and may miss the point.")
    return None


def of_the_summary(lines: Sequence[Line], article: str) -> Iterator[Doubt]:
    """Each sentence that pays a high price, and a summary that drops the article's doubts."""
    start = 0
    for number, line in enumerate(lines, 1):
        if line.price >= NOTABLE_PRICE:
            message = f"Sentence {number} of the summary may not stand alone: {line.fault}."
            yield Doubt("unsure", message, start=start, end=start + len(line.text))
        start += len(line.text) + 1
    lower = article.lower()
    is_bare = not any(_ATTRIBUTED.search(line.text.lower()) for line in lines)
    if lines and ((is_bare and _DISPUTED.search(lower)) or _REFUTED.search(lower)):
        yield Doubt("unsure", "It tells of disputed claims, which the summary may state as facts.")
