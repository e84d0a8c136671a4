"""Turns each example into sentences, with a fact in place of each span that its table gives."""

import collections
import dataclasses
import re
from collections.abc import Iterator, Sequence

from tablesum_tf.data import Table, TypedRecord
from tablesum_tf.tables.alignment.aligner import Aligner, Mention
from tablesum_tf.tables.alignment.spans import find_numbers, sentence_spans
from tablesum_tf.tables.copying.formats import DateFormat, Format, NumberFormat, TextFormat
from tablesum_tf.tables.induction.corrections import corrected
from tablesum_tf.tables.induction.sentences import (
    Fact,
    Sentence,
    Slip,
    Token,
    Word,
    Wording,
)
from tablesum_tf.tables.schema.formulas import reference
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import locate, tokenize

# A number in words that no cell gives is wording, as in "the three largest", if this share of the
# texts, by their weight, have it after the same word.
_FIXED_SHARE = 0.25
# The texts that come later count for more, since wording drifts. The weight halves over this share
# of them, but over no fewer than so many.
_HALF_LIFE_SHARE, _MIN_HALF_LIFE = 1 / 12, 12
# With more records of a type and no key, a category picks one of them only by chance.
_MAX_RECORDS_TO_NAME = 3


def read_sentences(
    aligner: Aligner, tables: Sequence[Table], is_english: bool
) -> tuple[list[Sentence], list[Slip]]:
    texts = [table.summaries[0] for table in tables]
    aligned = [aligner.align(table, text) for table, text in zip(tables, texts, strict=True)]
    spelled = [_spelled(text, mentions) for text, mentions in zip(texts, aligned, strict=True)]
    varying = _words_after_varying_numbers(texts, aligned)
    half_life = max(_MIN_HALF_LIFE, _HALF_LIFE_SHARE * len(tables))
    weights = [2 ** ((row - len(tables)) / half_life) for row in range(len(tables))]
    fixed = _fixed_spellings(spelled, weights)
    sentences: list[Sentence] = []
    for row, (table, mentions) in enumerate(zip(tables, aligned, strict=True)):
        facts = {
            (mention.start, mention.end): _fact(aligner.schema, table, mention)
            for mention in mentions
            if not mention.is_wording or _next_word(texts[row], mention) in varying
        }
        facts = _with_whole_dates(facts)
        for span, key in spelled[row].items():
            if key not in fixed:
                facts[span] = Fact("", written=key[1])
        weight = weights[row]
        for sentence in _split(row, texts[row], facts):
            wording = _with_one_article(sentence.wording) if is_english else sentence.wording
            sentences.append(dataclasses.replace(sentence, wording=wording, weight=weight))
    return corrected(sentences, aligner.schema, tables)


def _next_word(text: str, mention: Mention) -> str:
    found = re.match(r" ([^\W\d]+)", text[mention.end :])
    return found[1] if found else ""


def _words_after_varying_numbers(
    texts: Sequence[str], aligned: Sequence[Sequence[Mention]]
) -> set[str]:
    """The 2 of "2 days late" is no fixed wording, however common, if other texts have 3 and 6."""
    numbers = collections.defaultdict(list)
    for text, mentions in zip(texts, aligned, strict=True):
        for mention in mentions:
            if not mention.cell:
                numbers[_next_word(text, mention)].append(mention.is_wording)
    return {
        word
        for word, are_fixed in numbers.items()
        if word and are_fixed.count(False) > max(1, _FIXED_SHARE * len(are_fixed))
    }


def _spelled(text: str, mentions: Sequence[Mention]) -> dict[tuple[int, int], tuple[str, str]]:
    """The numbers in words that no cell gives, each with the word before it."""
    ends = {mention.end for mention in mentions}

    def word_before(start: int) -> str:
        """None after a name, which differs in each text."""
        return "" if start - 1 in ends else "".join(text[:start].split()[-1:])

    return {
        (number.start, number.end): (word_before(number.start), number.text)
        for number in find_numbers(text)
        if number.is_word
        and not any(m.start < number.end and number.start < m.end for m in mentions)
    }


def _fixed_spellings(
    spelled: Sequence[dict[tuple[int, int], tuple[str, str]]], weights: Sequence[float]
) -> set[tuple[str, str]]:
    """Those that are wording. `spelled` and `weights` are of each text."""
    uses = collections.defaultdict(list)
    for own, weight in zip(spelled, weights, strict=True):
        for key in set(own.values()):
            uses[key].append(weight)
    least = _FIXED_SHARE * sum(weights)
    return {key for key, own in uses.items() if len(own) > 1 and sum(own) >= least}


def _fact(schema: Schema, table: Table, mention: Mention) -> Fact:
    written = table.summaries[0][mention.start : mention.end]
    if not mention.cell or not mention.format:
        return Fact("", written=written, cell="?" if mention.cell else "")
    record, attribute = table.typed[mention.cell[0]], schema.attributes[mention.cell[1]]
    if attribute.formula:
        is_named = attribute.name != attribute.formula
        formula = reference(attribute.name) if is_named else attribute.formula
    elif schema.wide:
        formula = reference(attribute.name)
    else:
        formula = _cell_of_a_record(schema, table, record, mention.cell[1])
    is_figure = isinstance(mention.format, NumberFormat) or bool(attribute.formula)
    cell = record.cells[mention.cell[1]].text
    return Fact(formula, _part(mention.format), True, is_figure, mention.format, cell, written)


def _cell_of_a_record(schema: Schema, table: Table, record: TypedRecord, index: int) -> str:
    """Its formula in the long form; empty if there is none. "One of the records" is nothing to
    write, but an export repeats the table's own name or date on all of them."""
    column, kind = schema.attributes[index].name, schema.types[record.type]
    fellows = [other for other in table.typed if other.type == record.type]
    if len(fellows) > 1 and all(other.cells.get(index) == record.cells[index] for other in fellows):
        return f"first({reference(kind, column)})"
    others = {name for r in table.typed if r is not record for name in schema.names(r)}
    label = next((name for name in schema.names(record) if name not in others), "")
    is_picked = label and (len(fellows) <= _MAX_RECORDS_TO_NAME or schema.keys)
    return reference(label, column) if is_picked else ""


def _with_whole_dates(facts: dict[tuple[int, int], Fact]) -> dict[tuple[int, int], Fact]:
    """The parts of "May 5, 2026" are of one date, even if another has that month or year too."""
    runs: list[list[tuple[int, int]]] = []
    for span in (span for span in sorted(facts) if isinstance(facts[span].format, DateFormat)):
        if runs and span[0] - runs[-1][-1][1] <= len(", "):
            runs[-1].append(span)
        else:
            runs.append([span])
    whole = dict(facts)
    for run in runs:
        parts = [facts[span] for span in run]
        for date in parts:
            if all(part.format and part.format(date.cell) == part.written for part in parts):
                for span, part in zip(run, parts, strict=True):
                    whole[span] = dataclasses.replace(part, formula=date.formula, cell=date.cell)
                break
    return whole


def _part(cell_format: Format) -> str:
    if isinstance(cell_format, DateFormat):
        return cell_format.pattern
    if isinstance(cell_format, NumberFormat):
        return f"{cell_format.scale} {cell_format.spelled.lower()}"
    if isinstance(cell_format, TextFormat) and cell_format.split not in ("", "(", "_"):
        return f"{cell_format.split}{cell_format.part} {cell_format.case == 'initial'}"
    return ""


def _split(row: int, text: str, facts: dict[tuple[int, int], Fact]) -> Iterator[Sentence]:
    # No stop within a cell ends a sentence. One at its end may, as in "Acme Ltd. It".
    shown = list(text)
    for start, end in facts:
        has_stop = text[end - 1] == "." and re.match(r"\s*$|\s+[^\Wa-z]", text[end:])
        if end - start == 1:  # "X." would read as an initial.
            continue
        shown[start:end] = "X" + "x" * (end - start - 1)
        if has_stop or text[end - 1].isdigit():  # After a digit, "m." is a unit and no initial.
            shown[end - 1] = text[end - 1]
    spans = sentence_spans("".join(shown))
    for number, (first, last) in enumerate(spans):
        own = sorted((a - first, b - first) for a, b in facts if first <= a and b <= last)
        sentence = text[first:last]
        tokens: list[Token] = []
        position = 0
        for start, end in [*own, (len(sentence), len(sentence))]:
            between = sentence[position:start]
            for a, b in locate(tokenize(between), between):
                tokens.append(Word(between[a:b], between[a - 1 : a].isspace()))
            if start < end:
                fact = facts[first + start, first + end]
                tokens.append(dataclasses.replace(fact, is_spaced=between[-1:].isspace()))
            position = end
        if isinstance(tokens[-1], Fact) and sentence.endswith("."):
            tokens.append(Word(".", False))
        breaks = text.count("\n", spans[number - 1][1], first) if number else 0
        yield Sentence(row, sentence, tuple(tokens), (number + 0.5) / len(spans), breaks=breaks)


def _with_one_article(wording: Wording) -> Wording:
    """Rendering chooses between "a" and "an" before a value."""
    tokens = list(wording)
    for at, token in enumerate(wording[:-1]):
        is_article = isinstance(token, Word) and token.text in ("an", "An")
        if isinstance(token, Word) and is_article and isinstance(wording[at + 1], Fact):
            tokens[at] = token._replace(text=token.text[0])
    return tuple(tokens)
