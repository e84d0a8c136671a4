"""The `Model` that `load` and `train` return."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tablesum_tf import files
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.modeling.summarizer import Steps, Summarizer
from tablesum_tf.readers.documents import DocumentSource
from tablesum_tf.readers.tables import TableSource
from tablesum_tf.visualize import page
from tablesum_tf.visualize.sheet import write_sheet

Source = TableSource | DocumentSource
_ROWS_AT_ONCE = 1024


class Model:
    """A trained model. Get one from `load` or `train`."""

    def __init__(self, summarizer: Summarizer[Any]) -> None:
        self._summarizer = summarizer

    def summarize(self, source: Source) -> list[str]:
        """Returns a summary for each table or document of a file, list or data frame, in order."""
        return [row["summary"] for row in self.stream(source, details=False)]

    def summarize_rows(
        self, source: Source, *, heatmap: files.PathLike | None = None
    ) -> list[dict[str, Any]]:
        """Returns `id`, `summary`, `tokens` and, for a table, `unsupported` and `copies`.

        Args:
            source: As for `summarize`.
            heatmap: Where to write a PNG image of the first row's attention and gates.
        """
        return list(self.stream(source, heatmap=heatmap))

    def stream(
        self, source: Source, *, details: bool = True, heatmap: files.PathLike | None = None
    ) -> Iterator[dict[str, Any]]:
        """Checks all of `source`, then yields the rows of `summarize_rows` in flat memory.

        Without `details` they have only `id` and `summary`, which is quicker.
        """
        return self._rows(self._read(source, heatmap), details)

    def write_sheet(
        self, source: Source, output: files.PathLike, *, heatmap: files.PathLike | None = None
    ) -> None:
        """Writes the rows of `source` to a CSV, TSV or xlsx file, with a `summary` column."""
        sources = self._read(source, heatmap)
        summaries = (row["summary"] for row in self._rows(sources, details=False))
        write_sheet(output, lambda: (each.given for each in sources), summaries)

    def explain(self, source: Source, output: files.PathLike, *, max_rows: int = 100) -> None:
        """Writes one HTML page that shows where each word of the first summaries came from."""
        if Path(output).suffix.lower() not in (".html", ".htm"):
            raise TablesumError(f"--output is a web page. End {output} in .html.")
        if max_rows < 1:
            raise TablesumError(f"--max_rows must be at least 1, not {max_rows}.")
        model = self._summarizer
        sources = list(itertools.islice(model.read(source), max_rows + 1))
        if len(sources) > max_rows:
            log.warning("The page shows only the first %d; --max_rows changes that.", max_rows)
            sources.pop()
        written = model.write(sources)
        sections = [
            page.Section(each.id, model.text(each, steps), steps, model.trace(each, steps), detail)
            for each, steps, detail in zip(
                sources, written, model.details(sources, written), strict=True
            )
        ]
        if any(written) and not any(section.trace for section in sections):
            raise TablesumError(f"{model.name} has no attention to show. Use a trained network.")
        files.write_text(output, page.render(model.name, sections))

    def export(self, output: files.PathLike) -> None:
        """Writes a SavedModel that turns text into summaries without this package."""
        from tablesum_tf.export.saving import save

        save(self._summarizer, Path(output))

    def _read(self, source: Source, heatmap: files.PathLike | None) -> Iterable[Any]:
        if heatmap is not None and Path(heatmap).suffix.lower() != ".png":
            raise TablesumError(f"--heatmap writes a PNG image. End {heatmap} in .png.")
        sources = self._summarizer.read(source)
        if heatmap is not None:
            first = next(iter(sources))
            self._draw(first, self._summarizer.write([first])[0], heatmap)
        return sources

    def _draw(self, source: Any, steps: Steps, path: files.PathLike) -> None:
        from tablesum_tf.visualize.heatmap import render_png

        if not (panels := self._summarizer.panels(source, steps)):
            cause = self._summarizer.name if steps else "An empty summary"
            raise TablesumError(f"{cause} has no attention to draw. Leave out --heatmap.")
        with files.atomic_file(path) as stream:
            stream.write(render_png(panels))

    def _rows(self, sources: Iterable[Any], details: bool) -> Iterator[dict[str, Any]]:
        model, remaining = self._summarizer, iter(sources)
        while some := list(itertools.islice(remaining, _ROWS_AT_ONCE)):
            written = model.write(some)
            extras = model.details(some, written) if details else [{}] * len(some)
            for each, steps, extra in zip(some, written, extras, strict=True):
                yield {"id": each.id, "summary": model.text(each, steps), **extra}
