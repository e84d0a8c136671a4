"""`load`: from a model folder to a `Model`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from tablesum_tf import files, presets
from tablesum_tf.api.model import Model
from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.documents.options import SourceOptions
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.modeling import folder as model_folder
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.readers.options import FileOptions, LayoutOptions
from tablesum_tf.runtime import start_tensorflow
from tablesum_tf.tables.nearest import NearestSummarizer
from tablesum_tf.tables.schema import Schema
from tablesum_tf.tables.summarizer import GroundingOptions
from tablesum_tf.tables.wording import Wording
from tablesum_tf.text.vocabulary import Vocabulary
from tablesum_tf.training.run_folder import RunFolder

if TYPE_CHECKING:
    from tablesum_tf.modeling.neural import NeuralSummarizer

BUNDLED_MODEL = Path(__file__).parents[1] / "bundled" / "weathergov"
ADJUSTABLE = (SearchOptions, GroundingOptions, SourceOptions, LayoutOptions, FileOptions)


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
    folder = BUNDLED_MODEL if model_dir is None else Path(model_dir)
    model = Model(restore(folder, given))
    warn_if_untrained(folder)
    return model


def warn_if_untrained(folder: Path) -> None:
    if RunFolder(folder).is_untrained():
        message = "%s holds untrained weights, which write nonsense. Run its `train` command again."
        log.warning(message, folder)


def restore(folder: Path, overrides: dict[str, Any]) -> Summarizer[Any]:
    stored = model_folder.read_model(folder)
    try:
        check_settings(folder, stored.config)
        settings = presets.overlay(stored.config["settings"], overrides)
        for group in ADJUSTABLE:
            group.pick(settings)
        return _build(folder, stored, settings)
    except TablesumError:
        raise
    except (IndexError, KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise model_folder.damaged(folder / model_folder.CONFIG, cause) from error


def check_settings(folder: Path, config: dict[str, Any]) -> None:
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
        model = NeuralTableSummarizer(
            name, schema, vocabulary, Wording.from_parts(stored.parts), settings
        )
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
