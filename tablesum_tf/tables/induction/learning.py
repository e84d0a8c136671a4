"""From example texts to a template, with an account of what was learned and what was not."""

import collections
import dataclasses
from collections.abc import Collection, Sequence
from typing import Self

import numpy as np

from tablesum_tf.data import Table, sample
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.alignment.arithmetic import Finding
from tablesum_tf.tables.alignment.families import Contents
from tablesum_tf.tables.alignment.search import search, with_computed, with_findings
from tablesum_tf.tables.induction import doubting
from tablesum_tf.tables.induction.agreement import Agreement
from tablesum_tf.tables.induction.ambiguity import names_by_turn, with_usual_formulas
from tablesum_tf.tables.induction.articles import Articles
from tablesum_tf.tables.induction.clauses import with_clauses_apart
from tablesum_tf.tables.induction.menus import Menus
from tablesum_tf.tables.induction.messages import Message, find_messages, with_runs_joined
from tablesum_tf.tables.induction.planning import Planner
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question
from tablesum_tf.tables.induction.reading import read_sentences
from tablesum_tf.tables.induction.sentences import (
    Sentence,
    Slip,
    Wording,
)
from tablesum_tf.tables.induction.trees import Tree
from tablesum_tf.tables.induction.wordings import Chooser, owners
from tablesum_tf.tables.induction.writing import Passage, Writer
from tablesum_tf.tables.schema.context import keeping_results
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.language import detect_language

_MAX_TEXTS, _MAX_OTHERS = 400, 200


@dataclasses.dataclass(frozen=True)
class Alignment:
    """What the examples show of their facts. `schema` has the formulas that were found."""

    schema: Schema
    aligner: Aligner
    findings: Sequence[Finding] = ()

    @classmethod
    def fit(
        cls, schema: Schema, examples: Sequence[Table], others: Sequence[Table], max_formulas: int
    ) -> Self:
        findings = search(schema, examples, others)[:max_formulas] if max_formulas else []
        some, others = sample(examples, _MAX_TEXTS), sample(others, _MAX_OTHERS)
        schema = with_findings(schema, findings, [*some, *others])
        aligner = Aligner.fit(schema, with_computed(schema, some), 0, with_computed(schema, others))
        return cls(schema, aligner, findings)


@dataclasses.dataclass(frozen=True)
class Learned:
    """Attributes:
    source: The template; empty if the examples gave no sentence.
    formulas, questions: What it states, and what it asks.
    quantities: The formulas that its questions compare.
    conditions, doubts: For a person: its questions, and what the examples leave open.
    slips: Each with its table, and what that has in its place, if this is known.
    left_out: A sentence of each message that it does not write, with the message's count.
    unwritten: Sentences with words that several examples have, and that it never writes.
    sound_examples: Those with no slip, no typo, and no such sentence.
    """

    source: str
    formulas: Sequence[str]
    questions: Sequence[Question]
    quantities: Sequence[str]
    conditions: Sequence[str]
    doubts: Sequence[str]
    slips: Sequence[tuple[Table, Slip, str]]
    left_out: Sequence[tuple[str, int]]
    unwritten: Sequence[str]
    sound_examples: Sequence[Table]


def learn_template(
    alignment: Alignment, examples: Sequence[Table], others: Sequence[Table]
) -> Learned:
    """`others` are tables without a text. Both may lack the computed values."""
    schema = alignment.schema
    originals = sample(examples, _MAX_TEXTS)
    examples = list(map(keeping_results, with_computed(schema, originals)))
    known = [*examples, *with_computed(schema, sample(others, _MAX_OTHERS))]
    is_english = detect_language(" ".join(table.summaries[0] for table in examples)) == "en"
    sentences, slips = read_sentences(alignment.aligner, examples, is_english)
    agreement = Agreement(sentences if is_english else [])
    articles = Articles(sentences if is_english else [])
    sentences = list(map(articles.removed, sentences))
    sentences = with_runs_joined(list(map(agreement.in_plural, with_clauses_apart(sentences))))
    counts = collections.Counter(formula for sentence in sentences for formula in sentence.figures)
    with np.errstate(all="ignore"):
        stated = [formula for formula, count in counts.most_common() if count > len(examples) / 10]
        # The texts may give a finding in words of their own.
        stated += [found.formula for found in alignment.findings if found.formula not in counts]
        named = {fact.formula for sentence in sentences for fact in sentence.facts}
        quantities = Quantities(Contents(schema, known))
        menus = Menus(quantities, stated, named)
        messages = find_messages(sentences, quantities)
        sentences = _settle_ambiguous_names(messages, sentences, quantities)
        choices: list[Tree[Wording]] = []
        trees = _plan(messages, sentences, quantities, menus, alignment.aligner, agreement, choices)
        written = {at for at, tree in enumerate(trees) if tree.question or tree.value}
        passages = [Passage(trees[at], _breaks(messages[at])) for at in sorted(written)]
        writer = Writer(schema, passages, choices, articles)
        doubts = [
            doubt for passage in passages for doubt in doubting.of_branches(passage.tree, choices)
        ]
        fixed = [messages[at] for at in sorted(written) if not trees[at].question]
        said = {id(s) for at in written for s in messages[at].sentences if s.is_explained}
        doubts += doubting.of_unexplained_alternatives(
            fixed, [s for s in sentences if id(s) not in said]
        )
        unwritten = [message for at, message in enumerate(messages) if at not in written]
        doubts += doubting.of_lost_figures(unwritten, writer.formulas, len(examples))
        doubts += doubting.of_repeated_cells(writer.formulas, quantities, len(examples))
        doubts += doubting.of_formats(passages, quantities)
        used = [found for found in alignment.findings if found.formula in writer.formulas]
        doubts += doubting.of_rival_formulas(schema, used, known, len(examples))
    doubts = list({doubt.formula: doubt for doubt in doubts}.values())
    left_out = [(message.sentences[0].text, len(message.rows)) for message in unwritten]
    left_out += [(s.text, 1) for s in sentences if not s.figures and not s.is_explained]
    kept = [
        s for at in written for s in messages[at].sentences if s.is_explained and not s.is_mended
    ]
    unsound = collections.Counter(sentence.row for sentence in sentences)
    unsound.subtract(sentence.row for sentence in kept)
    corrections = [(slip, _instead(slip, quantities)) for slip in slips]
    return Learned(
        writer.source(doubts) if passages else "",
        writer.formulas,
        writer.questions,
        writer.quantities,
        list(map(writer.test, writer.questions)),
        list(dict.fromkeys(map(writer.reason, doubts))),
        # A figure that cannot be worked out, as in the first row of a series, is no slip.
        [(examples[s.row], s, right) for s, right in corrections if right or not s.formula],
        sorted(left_out, key=lambda pair: -pair[1]),
        _unwritten([messages[at] for at in sorted(written)], writer.words),
        [table for row, table in enumerate(originals) if not unsound[row]],
    )


def _settle_ambiguous_names(
    messages: Sequence[Message], sentences: Sequence[Sentence], quantities: Quantities
) -> list[Sentence]:
    """Changes the `messages`, and returns the `sentences` as changed."""

    def cell(formula: str, row: int) -> str:
        return quantities.values(formula)[row].text

    changed: dict[int, Sentence] = {}
    for message in messages:
        settled = with_usual_formulas(message.sentences, names_by_turn, cell)
        changed.update(zip(map(id, message.sentences), settled, strict=True))
        message.sentences = settled
    return [changed.get(id(sentence), sentence) for sentence in sentences]


def _plan(
    messages: Sequence[Message],
    sentences: Sequence[Sentence],
    quantities: Quantities,
    menus: Menus,
    aligner: Aligner,
    agreement: Agreement,
    choices: list[Tree[Wording]],
) -> list[Tree[Wording]]:
    """A tree for each message."""
    weights = list({sentence.row: sentence.weight for sentence in sentences}.values())
    counts = [collections.defaultdict[str, float](float) for _ in messages]
    for message, own in zip(messages, counts, strict=True):
        for sentence in message.sentences:
            for formula in {fact.formula for fact in sentence.facts} - {""}:
                own[formula] += sentence.weight
    chooser = Chooser(sentences, aligner.style)
    trees = []
    for message, owned in zip(messages, owners(counts), strict=True):
        owned = owned & message.figures if message.figures else owned
        planner = Planner(message, owned, weights, quantities, menus, chooser, agreement, choices)
        trees.append(planner.plan())
    return trees


def _unwritten(messages: Sequence[Message], written: Collection[str]) -> list[str]:
    """A sentence for each set of such words, the commonest first."""
    sentences = [s for message in messages for s in message.sentences if s.is_explained]
    counts = collections.Counter(word for s in sentences for word in set(s.words))
    lost = {word for word, count in counts.items() if count > 1 and word.isalpha()} - set(written)
    texts = []
    while lost:
        best = max(sentences, key=lambda s: sum(counts[w] for w in lost & {*s.words}))
        texts.append(best.text)
        lost.difference_update(best.words)
    return texts


def _breaks(message: Message) -> int:
    return collections.Counter(s.breaks for s in message.sentences).most_common(1)[0][0]


def _instead(slip: Slip, quantities: Quantities) -> str:
    if not slip.formula or not slip.format:
        return ""
    value = quantities.values(slip.formula)[slip.row]
    right = slip.format(value.text) if value.text else ""
    return "" if right == slip.written else right
