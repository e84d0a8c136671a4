"""`load`, and the `Model` that it returns."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from tablesum_tf import files, presets
from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.documents.options import SourceOptions
from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling import folder as model_folder
from tablesum_tf.modeling.summarizer import Summarizer, flatten
from tablesum_tf.readers.documents import DocumentSource
from tablesum_tf.readers.tables import TableSource
from tablesum_tf.runtime import start_tensorflow
from tablesum_tf.tables.nearest import NearestSummarizer
from tablesum_tf.tables.schema import Schema
from tablesum_tf.tables.summarizer import GroundingOptions
from tablesum_tf.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from tablesum_tf.modeling.neural import NeuralSummarizer

BUNDLED_MODEL = Path(__file__).parents[1] / "bundled" / "weathergov"
ADJUSTABLE = (SearchOptions, GroundingOptions, SourceOptions)


class Model:
    """A trained model. Get one from `load` or `train`."""

    def __init__(self, summarizer: Summarizer[Any]) -> None:
        self._summarizer = summarizer

    def summarize(self, source: TableSource | DocumentSource) -> list[str]:
        """Returns a summary for each table or document of `source`, a file or a list, in order."""
        return [row["summary"] for row in self.summarize_rows(source)]

    def summarize_rows(
        self, source: TableSource | DocumentSource, *, heatmap: files.PathLike | None = None
    ) -> list[dict[str, Any]]:
        """Returns `id`, `summary`, `tokens` and, for a table, `unsupported`.

        Args:
            source: As for `summarize`.
            heatmap: Where to write a PNG image of the first row's attention and gates.
        """
        if heatmap is not None and Path(heatmap).suffix.lower() != ".png":
            raise TablesumError(f"--heatmap writes a PNG image. End {heatmap} in .png.")
        model = self._summarizer
        sources = model.read(source)
        written = model.write(sources)
        if heatmap is not None:
            from tablesum_tf.visualize.heatmap import render_png

            if not (panels := model.panels(sources[0], written[0])):
                cause = model.name if written[0] else "An empty summary"
                raise TablesumError(f"{cause} has no attention to draw. Leave out --heatmap.")
            with files.atomic_file(heatmap) as stream:
                stream.write(render_png(panels))
        return [
            {
                "id": each.id,
                "summary": model.text(each, steps),
                "tokens": [token.text for token in flatten(steps)],
                **model.details(each, flatten(steps)),
            }
            for each, steps in zip(sources, written, strict=True)
        ]


def load(model_dir: files.PathLike | None = None, **settings: Any) -> Model:
    """Opens a model folder; by default the bundled WeatherGov model.

    Args:
        model_dir: A folder that `train` wrote.
        **settings: Any that `tablesum summarize --help` lists, such as `beam_size`, in place of
            the model's own.
    """
    adjustable = [name for group in ADJUSTABLE for name in group.names()]
    if unknown := sorted(settings.keys() - adjustable):
        raise TablesumError(f"Unknown setting {unknown[0]!r}. Use {', '.join(adjustable)}.")
    given = {name: value for name, value in settings.items() if value is not None}
    return Model(restore(BUNDLED_MODEL if model_dir is None else Path(model_dir), given))


def restore(folder: Path, overrides: dict[str, Any]) -> Summarizer[Any]:
    stored = model_folder.read_model(folder)
    try:
        _check_settings(folder, stored.config)
        settings = presets.overlay(stored.config["settings"], overrides)
        for group in ADJUSTABLE:
            group.pick(settings)
        return _build(folder, stored, settings)
    except TablesumError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise model_folder.damaged(folder / model_folder.CONFIG, cause) from error


def _check_settings(folder: Path, config: dict[str, Any]) -> None:
    path, family, settings = folder / model_folder.CONFIG, config["family"], config["settings"]
    groups = next((each.groups for each in presets.FAMILIES if each.name == family), None)
    if groups is None:
        raise TablesumError(f"{folder} holds an unknown family, {family!r}. Upgrade tablesum_tf.")
    if unknown := sorted(set(settings).difference(*(group.names() for group in groups))):
        raise TablesumError(f"{path} has an unknown setting, {unknown[0]!r}. Upgrade tablesum_tf.")
    try:
        for group in groups:
            group.pick(settings)
    except TablesumError as error:
        raise model_folder.damaged(path, str(error).removeprefix("--").rstrip(".")) from error


def _build(
    folder: Path, stored: model_folder.StoredModel, settings: dict[str, Any]
) -> Summarizer[Any]:
    family, name = stored.config["family"], stored.config["model"]
    model: NeuralSummarizer[Any]
    if family == "tables":
        schema = Schema.from_json(stored.parts["schema"])
        if name == NearestSummarizer.name:
            return NearestSummarizer(schema, stored, settings)
        start_tensorflow()
        from tablesum_tf.tables.neural import NeuralTableSummarizer

        vocabulary = Vocabulary.from_json(stored.parts["vocabulary"])
        model = NeuralTableSummarizer(name, schema, vocabulary, settings)
    else:
        from tablesum_tf.documents.summarizer import LeadSummarizer

        if name == LeadSummarizer.name:
            return LeadSummarizer()
        start_tensorflow()
        from tablesum_tf.documents.neural import NeuralDocumentSummarizer

        vocabulary = Vocabulary.from_json(stored.parts["vocabulary"])
        model = NeuralDocumentSummarizer(name, vocabulary, stored.parts["symbols"], settings)
    variables = model.network.named_weights()
    model_folder.assign_arrays(variables, stored.weights, folder / model_folder.WEIGHTS)
    return model
