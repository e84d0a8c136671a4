"""`load`, and the `Model` that it and `train` return."""

import collections
import functools
import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tablesum_tf import config, loading
from tablesum_tf.api.outputs import refuse_overwriting
from tablesum_tf.api.processes import map_in_order
from tablesum_tf.data import Arrays, PathLike, RowId, chunked
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.bad_rows import BadRows, BadTable
from tablesum_tf.io.documents import DocumentSource
from tablesum_tf.io.streams import Spool, collection_paused, suffix
from tablesum_tf.io.tables import TableSource
from tablesum_tf.io.writer import SHEETS, write_output
from tablesum_tf.modeling.preprocessor import Doubt
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.options import given_settings

Source = TableSource | DocumentSource
_ROWS_AT_ONCE, _ROWS_TO_WARN_OF = 1024, 10


def load(
    model_dir: PathLike | None = None, *, keep_going: bool | None = None, **settings: Any
) -> "Model":
    """Opens a model folder; by default the bundled WeatherGov model.

    Args:
        model_dir: A folder that `train` wrote, or the name of a bundled model.
        keep_going: Give a table with a bad cell an empty text and the warning `bad_row`.
        **settings: Any that `tablesum summarize --help` lists, such as `beam_size`, in place of
            the model's own.
    """
    folder = loading.find_model(model_dir or loading.BUNDLED / "weathergov")
    settings = given_settings(settings, config.ADJUSTABLE, "summarize")
    model = Model(loading.restore(folder, settings), folder, settings, bool(keep_going))
    if keep_going and model._preprocessor.family != config.TABLES.name:
        log.warning("A model for documents has no use for --keep_going.")
    loading.warn_if_untrained(folder)
    return model


def convert(model_dir: PathLike) -> None:
    """Stores a model's ONNX graphs in its folder, as `train` does, unless they are there."""
    loading.store_graphs(loading.find_model(model_dir))


class Model:
    """A trained model. Get one from `load` or `train`."""

    def __init__(
        self,
        summarizer: Summarizer[Any],
        folder: Path | None = None,
        settings: dict[str, Any] | None = None,
        keeps_going: bool = False,
    ) -> None:
        self._summarizer, self._preprocessor = summarizer, summarizer.preprocessor
        self._keeps_going = keeps_going
        self._origin = None
        if folder is not None:  # A name like lead3 is no folder.
            self._origin = (folder.absolute() if folder.exists() else folder, settings or {})

    @property
    def network(self) -> Any:
        """The Keras network. From its first use on, the model runs on it, and not on ONNX."""
        return loading.keras_network(self._summarizer)

    def summarize(self, source: Source) -> list[str]:
        """Returns a summary for each table or document of a file, list or data frame, in order."""
        return [row["summary"] for row in self.stream(source, details=False)]

    def summarize_rows(
        self, source: Source, *, heatmap: PathLike | None = None
    ) -> list[dict[str, Any]]:
        """Returns the fields of `--format=jsonl`: `id`, `summary`, `tokens` and others.

        Args:
            source: As for `summarize`.
            heatmap: Where to write a PNG image of the first row's attention and gates.
        """
        return list(self.stream(source, heatmap=heatmap))

    def stream(
        self, source: Source, *, details: bool = True, heatmap: PathLike | None = None
    ) -> Iterator[dict[str, Any]]:
        """Checks all of `source`, then yields the rows of `summarize_rows` in flat memory.

        Without `details` they have only `id` and `summary`, which is quicker.
        """
        outputs = self._outputs(self._read(source, heatmap), details)
        return ({"id": output.id, "summary": output.text, **output.fields} for output in outputs)

    def write_sheet(
        self, source: Source, output: PathLike, *, heatmap: PathLike | None = None
    ) -> None:
        """Writes the rows of `source` to a CSV, TSV or xlsx file, with `summary` and `warnings`."""
        if suffix(output) not in SHEETS:
            raise TablesumError(f"End {output} in one of {', '.join(SHEETS)}.")
        sources = self._read(source, heatmap, output)
        rows = (
            {
                "summary": written.text,
                "warnings": " ".join(f"{w.kind}: {w.message}" for w in written.warnings),
            }
            for written in self._outputs(sources, details=False)
        )
        write_output(output, suffix(output), rows, sources)

    def explain(self, source: Source, output: PathLike, *, max_rows: int | None = None) -> None:
        """Writes one HTML page in which to check, correct and approve the summaries.

        Args:
            source: As for `summarize`. The texts and decisions of a reviewed sheet are kept.
            output: The page's path.
            max_rows: The most to show, those with a warning first; by default 5,000 if the model
                has a template, else 200. The sheet that the page gives has all.
        """
        from tablesum_tf.explain import review

        refuse_overwriting(source, output)
        review.explain(self._summarizer, source, output, max_rows)

    def export(self, output: PathLike) -> None:
        """Writes a SavedModel that turns text into summaries without this package."""
        from tablesum_tf.export.saving import save

        save(self._summarizer, Path(output))

    def _read(
        self, source: Source, heatmap: PathLike | None, output: PathLike | None = None
    ) -> Iterable[Any]:
        refuse_overwriting(source, output, heatmap=heatmap)
        if heatmap is not None and Path(heatmap).suffix.lower() != ".png":
            raise TablesumError(f"--heatmap writes a PNG image. End {heatmap} in .png.")
        try:
            sources = self._preprocessor.read(source)
        except BadRows as error:
            if not self._keeps_going:
                raise
            sources = error.tables
        if heatmap is not None:
            from tablesum_tf.explain.heatmap import write_heatmap

            first = next((table for table in sources if not isinstance(table, BadTable)), None)
            if first is None:
                raise TablesumError("--heatmap needs a row that can be read. Leave it out.")
            write_heatmap(self._summarizer, first, heatmap)
        return sources

    def _outputs(self, sources: Iterable[Any], details: bool) -> Iterator["_Output"]:
        """Logs the first warnings in full, and then how many there were."""
        write = functools.partial(_written, self, details)
        if isinstance(sources, Spool) and self._can_be_spread():
            written = map_in_order(write, sources.parts(), sources.part_count)
        else:
            written = map(write, chunked(sources, _ROWS_AT_ONCE))
        outputs = itertools.chain.from_iterable(written)
        kinds, doubted, total = collections.Counter[str](), 0, 0
        for output in outputs:
            total += 1
            if output.warnings:
                doubted += 1
                kinds.update({doubt.kind: 1 for doubt in output.warnings})
                if doubted <= _ROWS_TO_WARN_OF:
                    messages = " ".join(doubt.message for doubt in output.warnings)
                    is_placed = messages.startswith(output.place)
                    log.warning("%s", messages if is_placed else f"{output.place}: {messages}")
            yield output
        if doubted > _ROWS_TO_WARN_OF:
            log.warning(
                "%d of the %d texts have warnings: %s. A sheet or --format=jsonl has them all.",
                doubted,
                total,
                ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()),
            )

    def _can_be_spread(self) -> bool:
        """Whether more processes would help. Keras and the decoders of documents already fill the
        cores with threads."""
        if self._origin is None or self._keras_weights() is not None:
            return False
        is_for_tables = self._preprocessor.family == config.TABLES.name
        return is_for_tables or self._summarizer.name in config.SELECTORS

    def _keras_weights(self) -> Arrays | None:
        backend = getattr(self._summarizer, "backend", None)
        return backend.weights() if backend and hasattr(backend, "network") else None

    def __reduce__(self) -> tuple[Any, ...]:
        """By its folder and settings, and any weights that `network` may have changed."""
        if self._origin is None:
            raise TablesumError("Only a model from `load` or `train` can be copied or pickled.")
        state = (self._keeps_going, _fingerprint(self._summarizer), self._keras_weights())
        return _reopen, (*self._origin, *state)


class _RefusedModel(Model):
    """A copy that says at its first use why it could not be loaded. An error while it is unpickled
    would end a pool's process, and `pool.map` would wait for ever."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __getattr__(self, name: str) -> Any:
        raise TablesumError(self._reason)


class _Output(NamedTuple):
    """What is written for a source. `fields` are those that follow its text in JSON."""

    id: RowId
    place: str
    text: str
    warnings: Sequence[Doubt]
    fields: dict[str, Any]


@collection_paused()
def _written(model: Model, details: bool, part: Iterable[Any]) -> list[_Output]:
    sources = list(part)
    good = [source for source in sources if not isinstance(source, BadTable)]
    summaries = model._summarizer.summarize(good) if good else []
    fields = model._summarizer.details(summaries) if details and good else [{}] * len(good)
    found, outputs = zip(summaries, fields, strict=True), []
    for source in sources:
        if isinstance(source, BadTable):
            outputs.append(_bad_row(source, details))
        else:
            summary, own = next(found)
            outputs.append(_Output(source.id, source.place, summary.text, summary.warnings, own))
    return outputs


def _bad_row(table: BadTable, details: bool) -> _Output:
    by_message = {fault.message: Doubt("bad_row", *fault) for fault in reversed(table.faults)}
    doubts = list(reversed(by_message.values()))
    warnings = [doubt.to_json() for doubt in doubts]
    fields = {"tokens": [], "warnings": warnings, "unsupported": [], "copies": []}
    return _Output(table.id, table.place, "", doubts, fields if details else {})


def _fingerprint(summarizer: Summarizer[Any]) -> str:
    """Of what an edit of its folder or more training would change."""
    template, backend = (getattr(summarizer, name, None) for name in ("template", "backend"))
    found = hashlib.sha256(template.source.encode() if template else b"")
    for _, weight in sorted(backend.weights().items()) if backend else ():
        found.update(weight.tobytes())
    return found.hexdigest()


def _reopen(
    folder: Path,
    settings: dict[str, Any],
    keeps_going: bool,
    fingerprint: str,
    weights: Arrays | None,
) -> Model:
    try:
        model = load(folder, keep_going=keeps_going, **settings)
    except TablesumError as error:
        return _RefusedModel(str(error))
    if weights is not None:
        for name, variable in model.network.named_weights().items():
            variable.assign(weights[name])
    if _fingerprint(model._summarizer) != fingerprint:
        return _RefusedModel(f"{folder} has changed since this model was loaded. Load it again.")
    return model
