"""`train`, `score` and `parse`."""

import collections
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from tablesum_tf.api.model import Model
from tablesum_tf.api.outputs import refuse_overwriting, refuse_training_on_a_report
from tablesum_tf.data import PathLike
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.documents import DocumentSource, read_documents
from tablesum_tf.io.streams import origin, suffix
from tablesum_tf.io.summaries import SummarySource, pair, pooled_references, read_summaries
from tablesum_tf.io.tables import TableReader, TableSource
from tablesum_tf.metrics.comparison import compare, default_tokenizer, metric_names
from tablesum_tf.metrics.novelty import novel_share
from tablesum_tf.options import (
    FieldOptions,
    FileOptions,
    GroundingOptions,
    LayoutOptions,
    SourceOptions,
    given_settings,
)


def train(
    data: TableSource | DocumentSource,
    model_dir: PathLike,
    *,
    validation: TableSource | DocumentSource | None = None,
    model: str | None = None,
    preset: str | None = None,
    schema: PathLike | None = None,
    init_from: PathLike | None = None,
    template: PathLike | None = None,
    callbacks: Sequence[Any] | None = None,
    **settings: Any,
) -> Model:
    """Trains a model into `model_dir`, or resumes the same run there, and returns it.

    Args:
        data: Tables or documents with summaries: a file, a list of dicts or a data frame.
        model_dir: A new or empty folder, or the folder of this same run.
        validation: Data to choose the best weights on; by default a part of `data`.
        model: A model's name; by default `mham_plus` for tables, `compressive` for documents.
        preset: `paper` or, by default, `cpu`.
        schema: For tables, `weathergov` or a schema file; by default it is inferred.
        init_from: The folder of a model to fine-tune, or the bundled `weathergov` or `news`.
        template: A Liquid file to use in place of a learned one. The model is then `template`,
            unless you name `mham_plus`, which learns from its texts.
        callbacks: Keras callbacks, or names of registered functions that each return one.
        **settings: Any setting that `tablesum train --help` lists, such as `max_minutes=3`.
    """
    from tablesum_tf.datasets.weathergov import SCHEMA
    from tablesum_tf.tables.schema.editing import SchemaFile
    from tablesum_tf.training.plan import make_plan
    from tablesum_tf.training.retraining import Request, find_retraining
    from tablesum_tf.training.run import run

    refuse_training_on_a_report([data, validation], Path(model_dir))
    data = list(data) if isinstance(data, Iterator) else data
    given = {name: value for name, value in settings.items() if value is not None}
    request = Request(data, model, schema, init_from, template, given)
    if retraining := find_retraining(request, Path(model_dir)):
        data, model, schema, init_from, template, given = retraining.request
    columns = SCHEMA if schema == "weathergov" else None if schema is None else SchemaFile(schema)
    folder, callbacks = Path(model_dir), callbacks or ()
    plan = make_plan(
        data, validation, folder, model, preset, columns, init_from, given, template, callbacks
    )
    return Model(retraining.finish(run(plan)) if retraining else run(plan), folder)


def score(
    predictions: SummarySource,
    references: SummarySource,
    *,
    metrics: Sequence[str] | None = None,
    baseline: SummarySource | None = None,
    lowercase: bool = False,
    unicode: bool = False,
    tolerance: float | None = None,
    tokenizer: str | None = None,
    by: str | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Scores `predictions` from 0 to 100.

    Args:
        predictions: A file, or a list of texts or of dicts with `id` and `summary`.
        references: The same, where a list of texts in place of one gives several references.
        metrics: Any of `bleu`, `cbleu`, `rouge1`, `rouge2` and `rougeL`; by default all.
        baseline: Other predictions for the same references, for a paired test.
        lowercase: Makes BLEU and cBLEU ignore case, as ROUGE always does.
        unicode: Makes ROUGE count words of every script, not only a to z.
        tolerance: How far a number may lie from a cell that backs it; by default 0.
        tokenizer: For BLEU and cBLEU: one of sacrebleu's, or `webnlg`. By default `13a`, but
            `zh` or `char` for references without spaces.
        by: A field of the references, for whose every value the rows are also scored alone.
        **reading: How to read the references, such as `summary_column`.

    Returns:
        Each metric's score under its name; `intervals`, each metric's 95% interval; `count`;
        `distinct`, the percentage of predictions that differ; if the references have their tables,
        `unsupported`, the percentage of written numbers that no cell backs; if they have their
        articles, `novel`, the percentages of new 1-, 2- and 3-grams; and with a baseline,
        `baseline`, which has `score`, `difference`, `interval` and `p_value` for each metric.
        With `by`, `by` has the same for each value, without `unsupported` and `novel`.
    """

    metric_names(metrics)  # A wrong name shows before any file is read.
    reading = given_settings(reading, [LayoutOptions, FileOptions], "score")
    file_options, grounding = FileOptions.pick(reading), GroundingOptions(tolerance or 0.0)
    entries = read_summaries(references, TableReader(LayoutOptions.pick(reading), file_options))
    plain = TableReader(options=FileOptions(encoding=file_options.encoding))
    systems = [
        pair(
            read_summaries(source, plain, len(entries)),
            entries,
            f"{origin(source)} and {origin(references)}",
        )
        for source in ([predictions] if baseline is None else [predictions, baseline])
    ]
    if systems[0].keys() != systems[-1].keys():
        raise TablesumError(f"{origin(baseline)} must cover the same rows as the predictions.")
    pools = pooled_references(entries)
    truths = [pools[row] for row in systems[0]]
    groups, split = collections.defaultdict(list), tokenizer or default_tokenizer(truths)
    for row in systems[0] if by else ():
        groups[entries[row].field(str(by))].append(row)

    def measure(rows: Collection[int]) -> dict[str, Any]:
        texts, known = (
            [[each[row] for row in rows] for each in systems],
            [pools[row] for row in rows],
        )
        return compare(texts, known, metrics, lowercase, unicode, split)

    result = measure(systems[0])
    if by:
        result["by"] = {value: measure(rows) for value, rows in sorted(groups.items())}
    written, articles = list(systems[0].values()), [entries[row].article for row in systems[0]]
    if any(articles):
        result["novel"] = [novel_share(written, articles, order) for order in (1, 2, 3)]
    tables = [table for row in systems[0] if (table := entries[row].table)]
    if len(tables) == len(truths):
        from tablesum_tf.tables.fitting import audit

        known = [texts[0] for texts in truths]
        result |= audit(tables, written, known, file_options, grounding.tolerance)
    return result


def parse(
    source: DocumentSource,
    output: PathLike,
    *,
    workers: int | None = None,
    beam: Sequence[str] | None = None,
    **settings: Any,
) -> None:
    """Writes the documents to `output`, JSON Lines, with `trees`. The same call resumes.

    Args:
        source: A file or folder of documents, or a list of texts or dicts.
        output: A `.jsonl` or `.jsonl.gz` file. It appears when all are parsed.
        workers: Processes to use; by default one for each core.
        beam: Apache Beam's options, such as `["--runner=FlinkRunner"]`, to parse as a Beam
            pipeline; `[]` for its local runner.
        **settings: Any that `tablesum parse --help` lists, such as `parser`.
    """
    from tablesum_tf.documents.parsers.interface import DEFAULT_PARSER, check_name
    from tablesum_tf.documents.parsers.job import parse_corpus

    settings = given_settings(settings, [SourceOptions, FileOptions, FieldOptions], "parse")
    options = SourceOptions.pick(settings)
    check_name(options.parser or DEFAULT_PARSER)
    if workers is not None and workers < 1:
        raise TablesumError(f"--workers must be at least 1, not {workers}.")
    if isinstance(beam, str) or not isinstance(beam, Sequence | None):
        raise TablesumError('beam is a list of options, such as ["--runner=FlinkRunner"], or [].')
    if suffix(output) != ".jsonl":
        raise TablesumError(f"--output is JSON Lines. End {output} in .jsonl or .jsonl.gz.")
    refuse_overwriting(source, output)
    documents = read_documents(source, FileOptions.pick(settings), LayoutOptions.pick(settings))
    parse_corpus(documents, Path(output), options, workers, beam)
