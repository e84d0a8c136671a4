"""Training data that is documents."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tablesum_tf import files
from tablesum_tf.api.parsing import parse
from tablesum_tf.api.training_data import TrainingData
from tablesum_tf.documents import corpus
from tablesum_tf.documents.options import SourceOptions
from tablesum_tf.documents.parsers.interface import DEFAULT_PARSER, check_name
from tablesum_tf.documents.summarizer import LeadSummarizer
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.readers.documents import read_documents
from tablesum_tf.readers.text_file import origin
from tablesum_tf.readers.values import Document


class DocumentData(TrainingData):
    def __init__(
        self, data: Any, validation: Any, hold_out: bool, base: StoredModel | None = None
    ) -> None:
        """`base` is the model to start from, if any."""
        self._base = base
        survey = corpus.Survey(read_documents(data), origin(data))
        self.training, self.held_out, self.count = survey.usable, [], survey.count
        self.hashes = {"data": survey.fingerprint, "validation": "held out"}
        self._unparsed, self._summary_words = survey.unparsed, survey.summary_words / survey.count
        self._parsers = survey.parsers
        if validation is not None:
            other = corpus.Survey(read_documents(validation), origin(validation))
            self.held_out, self.hashes["validation"] = list(other.usable), other.fingerprint
        elif hold_out:
            self.training, self.held_out = corpus.hold_out(survey.usable, self.count, origin(data))
            self.count -= len(self.held_out)

    def suggest(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Summaries are not forced to be longer than most of those in training."""
        if settings["parser"]:
            check_name(settings["parser"])
        suggested: dict[str, Any] = {
            "min_length": min(settings["min_length"], int(0.8 * self._summary_words))
        }
        if settings["syntax"] and not settings["parser"]:
            suggested["parser"] = self._parser_of_the_data()
        return suggested

    def _parser_of_the_data(self) -> str:
        if not self._parsers:
            return DEFAULT_PARSER
        if len(self._parsers) == 1 and "" not in self._parsers:
            return min(self._parsers)
        if self._lacks_trees():
            raise TablesumError(
                "Only some documents have `trees`. Name the --parser that made them, so that the "
                "others get trees of the same kind."
            )
        log.warning("No --parser says what made the trees, so `summarize` will need one for text.")
        return ""

    def _lacks_trees(self) -> bool:
        return bool(self._unparsed) or not all(document.trees for document in self.held_out)

    def complete(self, settings: Mapping[str, Any], scratch: Path) -> None:
        def parsed(documents: Iterable[Document], path: Path) -> Iterable[Document]:
            if not path.exists():
                parse(documents, path, **options.to_json())
            return read_documents(path)

        options = SourceOptions.pick(settings)
        if settings["syntax"] and self._lacks_trees():
            # Named for its inputs: until the first checkpoint, another run may take the folder.
            tag = files.digest([self.hashes, options.to_json()])[:12]
            self.training = parsed(self.training, scratch / f"train-{tag}.jsonl")
            self.held_out = list(parsed(self.held_out, scratch / f"validation-{tag}.jsonl"))

    def new_model(self, name: str, settings: Mapping[str, Any]) -> Summarizer[Any]:
        if name == LeadSummarizer.name:
            return LeadSummarizer()
        from tablesum_tf.documents.neural import NeuralDocumentSummarizer

        return NeuralDocumentSummarizer.untrained(name, self.training, settings, self._base)
