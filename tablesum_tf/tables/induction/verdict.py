"""Tells the user what `train` has learned, how well, and which rows to write next."""

import collections
from collections.abc import Iterator, Sequence
from pathlib import Path

from tablesum_tf.data import Table, sample
from tablesum_tf.errors import log
from tablesum_tf.io.writer import write_rows_as_csv
from tablesum_tf.metrics.bleu import corpus_bleu
from tablesum_tf.modeling.dataset import BELOW_BASELINE
from tablesum_tf.modeling.folder import WRITE_NEXT
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.tables.alignment.search import with_computed
from tablesum_tf.tables.checking.measures import unsupported_share
from tablesum_tf.tables.induction.teacher import Teacher
from tablesum_tf.tables.nearest import NearestSummarizer
from tablesum_tf.tables.schema.attributes import list_choices
from tablesum_tf.tables.templates.rendering import Rendering
from tablesum_tf.tables.templates.summarizer import GAPS

_REASON = "why write it"
# With more texts than this, one fold says enough.
_FOLDS, _MAX_FOR_ALL_FOLDS = 5, 40
MAX_TESTED, _MAX_LISTED, _MAX_NEXT, _MAX_CANDIDATES = 100, 8, 5, 2000
_HEADINGS = ("BLEU", "Facts stated, %", "Unsupported numbers, %", "Warned of, %")
_SAMPLES, _MIN_AGREEMENT = 2, 0.9
Results = dict[str, list[Summary[Table]]]


def cross_validate(teacher: Teacher) -> tuple[str, Results]:
    """How the test was made, and what `template` and `nearest` wrote for texts that they had not
    seen. Each fold searches for its formulas anew."""
    examples = teacher.examples
    if teacher.validation:
        tested = sample(teacher.validation, MAX_TESTED)
        return f"On {len(tested)} held-out texts:", _tested(teacher, tested)
    results: Results = collections.defaultdict(list)
    folds = min(_FOLDS, len(examples)) if len(examples) > 1 else 0
    for fold in range(folds if len(examples) <= _MAX_FOR_ALL_FOLDS else 1):
        rest = [table for at, table in enumerate(examples) if at % folds != fold]
        tested = sample(examples[fold::folds], MAX_TESTED)
        own = Teacher(
            teacher.schema,
            teacher.rows,
            rest,
            (),
            teacher.settings,
            teacher.max_formulas,
            teacher.given,
        )
        for name, summaries in _tested(own, tested).items():
            results[name] += summaries
    count = len(results["nearest"])
    return f"By cross-validation, on {count} texts that were left out in turn:", results


def _tested(teacher: Teacher, tables: Sequence[Table]) -> Results:
    tables = with_computed(teacher.schema, tables)
    nearest = NearestSummarizer.fit(teacher.schema, sample(teacher.examples, 2000), {})
    written = [Summary(table, "", ()) for table in tables]
    if teacher.template:
        written = teacher.summarizer().generate(tables)
    return {"template": written, "nearest": nearest.summarize(tables)}


def scores(teacher: Teacher, summaries: Sequence[Summary[Table]]) -> dict[str, float]:
    tables, texts = [s.source for s in summaries], [summary.text for summary in summaries]
    aligner = teacher.alignment.aligner
    plain = _with_plain_schema(teacher, tables)
    return {
        "bleu": corpus_bleu(texts, [table.summaries for table in tables]),
        "facts": 100 * teacher.coverage(plain, texts),
        "unsupported": unsupported_share(aligner, with_computed(aligner.schema, plain), texts, 0),
        "warned": 100 * sum(bool(summary.warnings) for summary in summaries) / len(summaries),
    }


def _with_plain_schema(teacher: Teacher, tables: Sequence[Table]) -> list[Table]:
    """A network's tables have computed values of its own."""
    by_content = {table.content(): table for table in (*teacher.examples, *teacher.validation)}
    return [by_content.get(table.content(), table) for table in tables]


def table_of_scores(teacher: Teacher, title: str, results: Results) -> list[str]:
    if not all(results.values()):
        return ["One text is too few to test on."]
    lines = [title, " " * 12 + "".join(f"  {heading:>6}" for heading in _HEADINGS)]
    for name, summaries in results.items():
        cells = zip(scores(teacher, summaries).values(), _HEADINGS, strict=True)
        lines.append(f"  {name:<10}" + "".join(f"  {x:>{max(len(h), 6)}.1f}" for x, h in cells))
    return lines


def of_network(
    teacher: Teacher, name: str, written: Sequence[Summary[Table]], is_taught: bool
) -> list[str]:
    """`written` are the network's texts for the tables that it was validated on."""
    title, results = cross_validate(teacher)
    if teacher.validation:
        results = {name: list(written), **results}
        lines = table_of_scores(teacher, title, results)
        bleus = {key: scores(teacher, summaries)["bleu"] for key, summaries in results.items()}
        if bleus["nearest"] > bleus[name]:
            log.warning(BELOW_BASELINE, name, "nearest")
    else:
        lines = table_of_scores(teacher, title, results)
        same = sum(summary.text in summary.source.summaries for summary in written)
        if is_taught:
            lines.append(
                f"{name} learned from the template too, and writes just its text for {same} of "
                f"{len(written)} made-up rows that it had not seen."
            )
        else:
            lines.append(f"{name} writes {same} of {len(written)} held-out texts exactly.")
        if is_taught and same < _MIN_AGREEMENT * len(written):
            log.warning(
                "%s has not learned the template. Train longer, or use --model=template.", name
            )
    for summary in written[:_SAMPLES]:
        texts = (" ".join(text.split()) for text in (summary.text, summary.source.summaries[0]))
        lines += ["", "Model:     {}\nReference: {}".format(*texts)]
    return [*lines, ""]


def account(teacher: Teacher) -> Iterator[str]:
    """What the template holds, and what of the examples it does not."""
    learned = teacher.learned
    if not teacher.given:
        yield from _listed("Learned to state:", learned.formulas, len(learned.formulas))
        yield from _listed("Learned that the wording turns on:", learned.conditions)
        yield from _listed(
            "Not settled by the examples, so such rows get a warning:", learned.doubts
        )
        title = "Taken for other wordings, and never written. If one says more, edit the template:"
        yield from _listed(title, [f"{text!r:.120}" for text in learned.unwritten])
        title = "Not learned, as they are rare or rest on nothing in the table:"
        yield from _listed(title, [f"{text!r:.120} ({n})" for text, n in learned.left_out])
    slips = [
        f"{table.place}: {slip.written}" + (f", where the table gives {right}" if right else "")
        for table, slip, right in sorted(learned.slips, key=lambda found: not found[2])
    ]
    yield from _listed("Slips, or numbers that no cell or formula gives:", slips)
    schema = teacher.schema
    if len(learned.slips) > len(teacher.examples) / 2 and schema.wide and not schema.spans_rows:
        yield (
            "Many numbers are unexplained. If they come from other rows, name --group_column or "
            "--series_column. Otherwise add a column for them."
        )


def _listed(title: str, items: Sequence[str], limit: int = _MAX_LISTED) -> Iterator[str]:
    if items:
        yield title
        yield from (f"  {item}" for item in items[:limit])
    if len(items) > limit:
        yield f"  and {len(items) - limit} more"


def rows_to_write(teacher: Teacher) -> list[tuple[Table, str]]:
    """The rows without a text whose texts would teach most, each with the reason. First those that
    settle the most warnings, then those in the cases that the fewest examples are in."""
    if not (template := teacher.template):
        return []
    candidates = sample(teacher.others, _MAX_CANDIDATES)
    renderings = list(map(template.render, candidates))
    whole = [at for at, r in enumerate(renderings) if not any(d.kind in GAPS for d in r.doubts)]
    # A tie is in the data, and no text would settle it.
    reasons = {at: {d.message for d in renderings[at].doubts if d.start is None} for at in whole}
    counts = collections.Counter(reason for own in reasons.values() for reason in own)
    chosen: list[tuple[Table, str]] = []
    while counts and len(chosen) < _MAX_NEXT:
        best = max(reasons, key=lambda at: sum(counts[reason] for reason in reasons[at]))
        settled = sorted(reasons.pop(best) & counts.keys())
        chosen.append((candidates[best], " ".join(settled)))
        for reason in settled:
            del counts[reason]
    seen = collections.Counter(
        phrase
        for table in sample(teacher.examples, _MAX_CANDIDATES)
        for phrase in _phrases(template.render(table))
    )
    while reasons and len(chosen) < _MAX_NEXT:
        rarest = {
            at: min(((seen[p], p) for p in _phrases(renderings[at])), default=(0, ""))
            for at in reasons
        }
        best = min(rarest, key=rarest.__getitem__)
        count, phrase = rarest[best]
        if chosen and count >= len(teacher.examples) / 4:
            break
        reason = (
            f"{count} of the {len(teacher.examples)} examples show when to write {phrase!r:.80}."
        )
        chosen.append((candidates[best], reason))
        seen.update(_phrases(renderings[best]))
        del reasons[best]
    return chosen


def _phrases(rendering: Rendering) -> set[str]:
    """The words between its values."""
    ends = [0, *(end for copy in rendering.copies for end in copy[:2]), len(rendering.text)]
    between = (rendering.text[a:b] for a, b in zip(ends[::2], ends[1::2], strict=True))
    phrases = (phrase.strip(" .,;()$%") for words in between for phrase in words.split(". "))
    return {phrase for phrase in phrases if any(map(str.isalpha, phrase))}


def advice(rows: Sequence[tuple[Table, str]]) -> str:
    if not rows:
        return "Add rows with an empty text, and `train` will say which of them to write next."
    places = list_choices(table.place.rpartition(", ")[2] for table, _ in rows)
    return f"Write these next: {places}. {WRITE_NEXT} has them, with the reasons."


def write_rows(path: Path, rows: Sequence[tuple[Table, str]]) -> None:
    """As the user's file has them, with an empty text to fill in."""
    lines = []
    for table, reason in rows:
        first, *rest = table.original.rows or [{}]
        lines += [{**first, _REASON: reason}, *rest]
    if lines:
        write_rows_as_csv(path, lines, rows[0][0].original.dialect)
    else:
        path.unlink(missing_ok=True)
