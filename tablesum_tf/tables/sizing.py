"""The settings that follow from a set of training tables."""

import collections
import math
from collections.abc import Mapping, Sequence
from typing import Any

from tablesum_tf.data import Table, sample
from tablesum_tf.tables.alignment.aligner import Aligner, Mention
from tablesum_tf.tables.checking.measures import figures, most_repeated
from tablesum_tf.tables.copying.formats import Slot, TextFormat
from tablesum_tf.tables.schema.attributes import Measured
from tablesum_tf.tables.schema.formulas import is_words
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import tokenize

_LOOP, _MAX_LOOPS = 6, 0.4  # Tokens, and the share of texts that may repeat so many.
_SERIES, _OMISSION_PENALTY = 8, 2.5
_MIN_FOR_FREE_TEXT = 500  # Fewer texts may all differ and still follow a pattern.
_RARE_WORD = 0.01  # Of the texts.
_MIN_STEPS, _MAX_STEPS, _USUAL_MINUTES = 600, 12_000, 3


def settings_for(
    schema: Schema, tables: Sequence[Table], settings: Mapping[str, Any]
) -> dict[str, Any]:
    """No summary like the training ones is cut short. Few examples get a small network, small
    batches and more dropout, so that it cannot just remember them. Rare words are left out of
    a large corpus, since each slows every step."""
    summaries = [summary for table in tables for summary in table.summaries]
    longest = max(len(tokenize(text)) for text in sorted(summaries, key=len)[-200:] or [""])
    suggested: dict[str, Any] = {"max_length": max(settings["max_length"], longest * 3 // 2)}
    if not settings["sized"]:
        return suggested
    if (count := len(summaries)) < 10_000:
        suggested |= {"hidden_size": 96, "encoder_size": 48, "attention_size": 48}
        suggested |= {"embedding_size": 48, "overview_size": 96, "ordinal_steps": 24}
    else:
        suggested |= {"overview_size": 128, "ordinal_steps": 48}
    suggested |= {"batch_size": 32 if count < 10_000 else 64, "readout_size": 128}
    suggested |= {"dropout": 0.3 if count < 1000 else 0.1, "least_count": 1 + count // 4000}
    return suggested | (_for_free_text(schema, tables) if count >= 1000 else {})


def _for_free_text(schema: Schema, tables: Sequence[Table]) -> dict[str, Any]:
    """Where records vary and hardly two texts are worded alike, a decoder loses its place."""
    some = sample(tables, 1000)
    has_words = any(is_words(each.formula) for each in schema.attributes)
    if schema.wide and not has_words:
        return {}
    named = (at for at in schema.columns if not isinstance(schema.attributes[at], Measured))
    aligner = Aligner(schema, [Slot(index, TextFormat()) for index in named])
    aligned = [(table.summaries[0], aligner.align(table, table.summaries[0])) for table in some]
    if not _are_worded_freely([_own_words(*pair) for pair in aligned]):
        return {}
    repeats = sum(most_repeated(tokenize(t.summaries[0]), _LOOP)[1] > 1 for t in some)
    blocked = _LOOP if repeats < _MAX_LOOPS * len(some) else 0
    free: dict[str, Any] = {"free_text": True, "checklist": True, "max_thresholds": 0}
    free |= {"dropout": 0.25, "cell_dropout": 0.3}
    # Texts that give few of a series' cells give those at its start, or those singled out.
    lengths = [len(table.records) for table in some]
    figures_given = sum(len(figures(mentions, text)) for text, mentions in aligned)
    is_selective = max(lengths) > 3 * _SERIES and 2 * figures_given < sum(lengths)
    free |= {"max_series": _SERIES * is_selective, "omission_penalty": _OMISSION_PENALTY}
    return free | {"block_ngrams": blocked, "batch_size": 32}


def _own_words(text: str, mentions: Sequence[Mention]) -> list[str]:
    """In lower case, without numbers, signs and what cells give."""
    tokens = tokenize(text, [(mention.start, mention.end) for mention in mentions])
    return [token.text.lower() for token in tokens if not token.copied and token.text.isalpha()]


def _are_worded_freely(texts: Sequence[Sequence[str]]) -> bool:
    """Whether most are worded like no other, even without their rare words."""
    counts = collections.Counter(word for words in texts for word in set(words))
    wordings = {tuple(w for w in words if counts[w] > _RARE_WORD * len(texts)) for words in texts}
    return 2 * len(wordings) >= len(texts) >= _MIN_FOR_FREE_TEXT


def steps_for(tables: Sequence[Table], minutes: float | None) -> int:
    """About 35 passes over a small corpus, which more would overfit, and fewer over a large
    one. They grow with the user's `minutes`, so that more time always extends a run."""
    count = sum(len(table.summaries) for table in tables)
    steps = max(_MIN_STEPS, min(1.1 * count, 50 * math.sqrt(count), _MAX_STEPS))
    steps *= math.sqrt((minutes or _USUAL_MINUTES) / _USUAL_MINUTES)
    return math.ceil(steps)
