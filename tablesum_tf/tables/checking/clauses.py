"""Keeps of a summary only the clauses that other summaries of the same table share.

Within a sentence it cuts only where it knows that the rest is whole, which takes English. Otherwise
the sentence goes.
"""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tablesum_tf.text.tokens import Token

_ENDS = set(".!?\n\u3002")
_ABBREVIATION = re.compile(r"[A-Z]|Mrs?|Ms|Dr|St|No|Inc|Ltd|Co|approx|vs|avg|incl|excl|ca|Nr|e|g|i")
_MARKS, _LINKS = {",", ";", ":", "\u2013", "\u2014"}, {"and", "but", "while", "whereas", "with"}
_VERB = re.compile(
    r"is|are|was|were|has|have|had|did|does|will|should|must|can|[a-z]{2,}[^e]ed|sold|made|rose|fell|grew|won"
    r"|lost|paid|spent|took|brought|came|went|got|ran|led|left|met|held|sent|saw|stood|kept|beat|bought"
    r"|lent|found|put|set|cut|hit|shot|flew|drove|taught|caught|sat|let|built|gave|drew|wrote|read|says|serves|leads|stands|offers|holds|makes|sells|shows|remains"
)
_OPENS = re.compile(r"as|if|when|while|after|before|although|though|because|since")  # A subclause.
_LEANS = re.compile(  # A clause that opens so needs the one before.
    r"up|down|or|which|who|whose|where|that|of|against|versus|vs|compared|plus|so"
    r"|it|its|this|these|they|their|he|she|his|her"
)
_NO_VERBS = {"with", "from", "over", "under", "near", "about", "around", "after", "before", "until"}
_RELATIVE = {"who", "which", "whose", "that", "where"}


class Kept(NamedTuple):
    """A token, and its position in the summary."""

    token: Token
    at: int


@dataclasses.dataclass
class _Clause:
    """`link` is the marks and the word that join it to the one before."""

    link: list[Kept]
    body: list[Kept]

    @property
    def text(self) -> str:
        return " ".join(each.token.text for each in self.body)

    @property
    def words(self) -> list[str]:
        """Those that were generated; a copy counts as an empty one."""
        tokens = (each.token for each in self.body)
        return ["" if t.copied else t.text.lower() for t in tokens if t.copied or t.text.isalpha()]

    @property
    def joint(self) -> str:
        return self.link[-1].token.text if self.link else ""

    @property
    def leans(self) -> bool:
        first = "".join(self.words[:1])
        return bool(_LEANS.fullmatch(first)) or (self.joint == "," and first.endswith("ing"))

    @property
    def has_subject_and_verb(self) -> bool:
        words = self.words
        # As in "<name> lent <number>", whatever the verb.
        if len(words) > 2 and words[1] and words[0] == words[2] == "" and words[1] not in _NO_VERBS:
            is_name = self.body[0].token.text[:1].isupper() and self.body[1].token.text.islower()
            if is_name and len(words[1]) > 3:
                return True
        verb = next((at for at, word in enumerate(words) if _VERB.fullmatch(word)), 0)
        return (
            verb > 0
            and _RELATIVE.isdisjoint(words[:verb])
            and words[verb - 1] not in ("a", "an", "the")
        )


def shared(tokens: Sequence[Token], others: Sequence[Sequence[Token]]) -> list[Kept]:
    every = [_numbered(each) for each in (tokens, *others)]
    asides = [{_text(aside) for aside in _asides(each)} for each in every]
    every = [_without_asides(each, set.intersection(*asides)) for each in every]
    own, *theirs = ([(_clauses(body), end) for body, end in _sentences(each)] for each in every)
    texts = [{c.text for clauses, _ in each for c in clauses} for each in (own, *theirs)]
    sound, kept, follows_a_cut = set.intersection(*texts), [], False
    for clauses, end in own:
        rest = [] if follows_a_cut and clauses[0].leans else _prune(clauses, sound)
        follows_a_cut = len(rest) < len(clauses)
        kept += [each for clause in rest for each in clause.link + clause.body] + end * bool(rest)
    return kept


def sentence_starts(tokens: Sequence[Token]) -> list[int]:
    return [body[0].at for body, _ in _sentences(_numbered(tokens))]


def _prune(clauses: list[_Clause], sound: set[str]) -> list[_Clause]:
    kept: list[_Clause] = []
    gone: list[_Clause] = []  # Since the last one that was kept.
    for number, clause in enumerate(clauses):
        is_main = clause.has_subject_and_verb and not clause.leans
        is_main &= clause.joint in (";", "and", "but", "while", "whereas")
        is_listed = any(each.joint == "and" for each in clauses[number:]) and not clause.leans
        is_listed &= clause.joint in (",", "and") and not any(c.has_subject_and_verb for c in gone)
        if clause.text not in sound or (gone and not is_main and not (kept and is_listed)):
            gone.append(clause)
            continue
        if gone and not kept:
            (first, at), *rest = clause.body
            capital = first.text if first.copied else first.text[:1].upper() + first.text[1:]
            clause = _Clause([], [Kept(first._replace(text=capital), at), *rest])
        elif gone and not is_main and gone[0].joint in ("with", ":"):
            clause = _Clause(gone[0].link, clause.body)
        kept, gone = [*kept, clause], []
    ends_a_list = len(kept) > 1 and gone and (kept[-1].joint, gone[0].joint) == (",", "and")
    if ends_a_list and kept[-1].words[:1] == gone[0].words[:1] and not kept[-1].leans:
        kept[-1] = _Clause(gone[0].link[-1:], kept[-1].body)
    is_whole = any(c.has_subject_and_verb and not _OPENS.fullmatch(c.words[0]) for c in kept[:2])
    return kept if len(kept) == len(clauses) or is_whole else []


def _numbered(tokens: Sequence[Token]) -> list[Kept]:
    return [Kept(token, at) for at, token in enumerate(tokens)]


def _text(tokens: Sequence[Kept]) -> tuple[str, ...]:
    return tuple(each.token.text for each in tokens)


def _sign(each: Kept) -> str:
    return "" if each.token.copied else each.token.text


def _asides(tokens: Sequence[Kept]) -> Iterator[Sequence[Kept]]:
    """Each pair of round brackets that a space precedes, and what is in them."""
    start = None
    for at, each in enumerate(tokens):
        if _sign(each) == "(" and not each.token.joins_left:
            start = at
        elif _sign(each) == ")" and start is not None:
            yield tokens[start : at + 1]
            start = None


def _without_asides(tokens: list[Kept], sound: set[tuple[str, ...]]) -> list[Kept]:
    gone = {each.at for aside in _asides(tokens) if _text(aside) not in sound for each in aside}
    return [each for each in tokens if each.at not in gone]


def _sentences(tokens: list[Kept]) -> Iterator[tuple[list[Kept], list[Kept]]]:
    """Each one's body, and the signs that end it."""
    body: list[Kept] = []
    end: list[Kept] = []
    for each in tokens:
        is_closer = each.token.joins_left and not each.token.text.isalnum()
        if end and not is_closer:
            yield body, end
            body, end = [], []
        is_stop = _sign(each) in _ENDS and bool(body) and not _is_inner_stop(body[-1], each)
        (end if end or is_stop else body).append(each)
    if body:
        yield body, end


def _is_inner_stop(before: Kept, stop: Kept) -> bool:
    is_short = bool(_ABBREVIATION.fullmatch(_sign(before))) and not before.token.joins_left
    return stop.token.text == "." and (stop.token.joins_right or is_short)


def _clauses(tokens: list[Kept]) -> list[_Clause]:
    """One with no word of its own, as in "March 5, 2026" or "5, 7 and 9", joins its neighbour."""
    clauses, depth = [_Clause([], [])], 0
    for each in tokens:
        sign, last = _sign(each), clauses[-1]
        depth += (sign == "(") - (sign == ")")
        is_pair = (
            sign == "and"
            and not {"between", "both"}.isdisjoint(last.words)
            and "and" not in last.words
        )
        is_link = sign in _LINKS or (sign in _MARKS and not each.token.joins_right)
        if depth > 0 or is_pair or not is_link or not (last.body or last.link):
            last.body.append(each)
        elif last.body:
            clauses.append(_Clause([each], []))
        else:
            last.link.append(each)
    merged = clauses[:1]
    for clause in clauses[1:]:
        if any(clause.words) and any(merged[-1].words):
            merged.append(clause)
        else:
            merged[-1].body += clause.link + clause.body
    return merged
