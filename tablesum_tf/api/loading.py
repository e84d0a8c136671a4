"""`load`, and the `Model` that it returns."""

from pathlib import Path
from typing import Any

from tablesum_tf import files, presets
from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling import folder as model_folder
from tablesum_tf.modeling.summarizer import flatten
from tablesum_tf.readers.tables import TableSource, read_tables
from tablesum_tf.runtime import start_tensorflow
from tablesum_tf.tables.nearest import NearestSummarizer
from tablesum_tf.tables.schema import Schema
from tablesum_tf.tables.summarizer import GroundingOptions, TableSummarizer, warn_of_columns
from tablesum_tf.text.tokens import detokenize
from tablesum_tf.text.vocabulary import Vocabulary

BUNDLED_MODEL = Path(__file__).parents[1] / "bundled" / "weathergov"
ADJUSTABLE = (SearchOptions, GroundingOptions)


class Model:
    """A trained model. Get one from `load` or `train`."""

    def __init__(self, summarizer: TableSummarizer) -> None:
        self._summarizer = summarizer

    def summarize(self, source: TableSource) -> list[str]:
        """Returns a summary for each table of `source`, a file or a list of dicts, in order."""
        return [row["summary"] for row in self.summarize_rows(source)]

    def summarize_rows(
        self, source: TableSource, *, heatmap: files.PathLike | None = None
    ) -> list[dict[str, Any]]:
        """Returns `id`, `summary`, `tokens` and `unsupported` for each table.

        Args:
            source: As for `summarize`.
            heatmap: Where to write a PNG image of the first table's attention and gates.
        """
        if heatmap is not None and Path(heatmap).suffix.lower() != ".png":
            raise TablesumError(f"--heatmap writes a PNG image. End {heatmap} in .png.")
        model, tables = self._summarizer, read_tables(source)
        warn_of_columns(model.schema, tables)
        written = model.write(tables)
        if heatmap is not None:
            from tablesum_tf.visualize.heatmap import render_png

            if not (panels := model.panels(tables[0], written[0])):
                raise TablesumError(f"{model.name} has no attention to draw. Leave out --heatmap.")
            with files.atomic_file(heatmap) as stream:
                stream.write(render_png(panels))
        return [
            {
                "id": table.id,
                "summary": detokenize(tokens),
                "tokens": [token.text for token in tokens],
                **model.details(table, tokens),
            }
            for table, tokens in zip(tables, map(flatten, written), strict=True)
        ]


def load(model_dir: files.PathLike | None = None, **settings: Any) -> Model:
    """Opens a model folder; by default the bundled WeatherGov model.

    Args:
        model_dir: A folder that `train` wrote.
        **settings: `beam_size`, `min_length`, `max_length`, `length_penalty` or `tolerance`, in
            place of the model's own.
    """
    adjustable = [name for group in ADJUSTABLE for name in group.names()]
    if unknown := sorted(settings.keys() - adjustable):
        raise TablesumError(f"Unknown setting {unknown[0]!r}. Use {', '.join(adjustable)}.")
    given = {name: value for name, value in settings.items() if value is not None}
    return Model(restore(BUNDLED_MODEL if model_dir is None else Path(model_dir), given))


def restore(folder: Path, overrides: dict[str, Any]) -> TableSummarizer:
    stored = model_folder.read_model(folder)
    try:
        _check_settings(folder, stored.config["settings"])
        settings = {**stored.config["settings"], **overrides}
        for group in ADJUSTABLE:
            group.pick(settings)
        return _build(folder, stored, settings)
    except TablesumError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise model_folder.damaged(folder / model_folder.CONFIG, cause) from error


def _check_settings(folder: Path, settings: dict[str, Any]) -> None:
    path = folder / model_folder.CONFIG
    if unknown := sorted(set(settings).difference(*(group.names() for group in presets.GROUPS))):
        raise TablesumError(f"{path} has an unknown setting, {unknown[0]!r}. Upgrade tablesum_tf.")
    try:
        for group in presets.GROUPS:
            group.pick(settings)
    except TablesumError as error:
        raise model_folder.damaged(path, str(error).removeprefix("--").rstrip(".")) from error


def _build(
    folder: Path, stored: model_folder.StoredModel, settings: dict[str, Any]
) -> TableSummarizer:
    family, name = stored.config["family"], stored.config["model"]
    if family != "tables":
        raise TablesumError(f"{folder} holds an unknown family, {family!r}. Upgrade tablesum_tf.")
    schema = Schema.from_json(stored.parts["schema"])
    if name == NearestSummarizer.name:
        return NearestSummarizer(schema, stored, settings)
    start_tensorflow()
    from tablesum_tf.tables.neural import NeuralTableSummarizer

    vocabulary = Vocabulary.from_json(stored.parts["vocabulary"])
    model = NeuralTableSummarizer(name, schema, vocabulary, settings)
    variables = model.network.named_weights()
    model_folder.assign_arrays(variables, stored.weights, folder / model_folder.WEIGHTS)
    return model
