"""Every setting, in frozen and checked groups. Each field is a flag and a keyword argument."""

import csv
import dataclasses
import math
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeVar

import numpy as np

from tablesum_tf.data import fold
from tablesum_tf.errors import TablesumError

T = TypeVar("T")
_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def option(
    default: T,
    text: str,
    *,
    minimum: float = 0,
    below: float = math.inf,
    choices: tuple[str, ...] = (),
) -> T:
    """Declares a field of the type of `default`. A number must lie in `[minimum, below)`."""
    metadata = {"help": text, "minimum": minimum, "below": below, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Options:
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, kind = getattr(self, field.name), type(field.default)
            value = value.item() if isinstance(value, np.generic) else value
            value = float(value) if kind is float and type(value) is int else value
            object.__setattr__(self, field.name, value)
            if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
                raise TablesumError(f"--{field.name} must be {_KIND_NAMES[kind]}, not {value!r}.")
            if (choices := field.metadata["choices"]) and value not in choices:
                raise TablesumError(
                    f"--{field.name} must be {' or '.join(choices)}, not {value!r}."
                )
            minimum, below = field.metadata["minimum"], field.metadata["below"]
            if isinstance(value, int | float) and not minimum <= value < below:
                limit = f" and below {below}" if below < math.inf else ""
                raise TablesumError(
                    f"--{field.name} must be at least {minimum}{limit}, not {value}."
                )

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def pick(cls, settings: Mapping[str, Any]) -> Self:
        """Builds the group from those of `settings` that belong to it."""
        return cls(**{name: settings[name] for name in cls.names() if name in settings})

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def given_settings(
    settings: Mapping[str, Any], groups: Iterable[type[Options]], command: str
) -> dict[str, Any]:
    """Those that are not None. Refuses a name that is in none of `groups`."""
    if unknown := sorted(set(settings).difference(*(group.names() for group in groups))):
        advice = f"`tablesum {command} --help` lists them."
        raise TablesumError(f"Unknown setting {unknown[0]!r}. {advice}")
    return {name: value for name, value in settings.items() if value is not None}


SUMMARY_FIELDS = ("summary", "highlights")


def _quoted_if_needed(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if "," in name or '"' in name else name


def _column_names(text: str) -> tuple[str, ...]:
    """They are listed as in a line of CSV, so one with a comma goes in double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return tuple(name.strip() for row in rows for name in row if name.strip())


@dataclasses.dataclass(frozen=True)
class LayoutOptions(Options):
    """How rows make tables. A model remembers these."""

    form: str = option(
        "auto",
        "wide, a row for each example, or long, a row for each record; by default inferred.",
        choices=("auto", "wide", "long"),
    )
    id_column: str = option("id", "The column that names each table or document.")
    type_column: str = option("type", "In the long form, the column that names a record's type.")
    summary_column: str = option("summary", "The column that holds the texts.")
    group_column: str = option(
        "", "Rows that agree in these columns, such as year,month, are ranked and averaged."
    )
    series_column: str = option(
        "", "Rows that agree in this column, such as store, follow each other in the file."
    )

    def __post_init__(self) -> None:
        for flag in ("group_column", "series_column"):
            names = getattr(self, flag)
            if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
                object.__setattr__(self, flag, ",".join(map(_quoted_if_needed, names)))
        super().__post_init__()

    @property
    def group_columns(self) -> tuple[str, ...]:
        return _column_names(self.group_column)

    @property
    def series_columns(self) -> tuple[str, ...]:
        return _column_names(self.series_column)

    @property
    def id_name(self) -> str:
        return fold(self.id_column)

    @property
    def type_name(self) -> str:
        return fold(self.type_column)

    @property
    def summary_names(self) -> tuple[str, ...]:
        name = fold(self.summary_column)
        return SUMMARY_FIELDS if name == SUMMARY_FIELDS[0] else (name,)


@dataclasses.dataclass(frozen=True)
class FieldOptions(Options):
    """The part of `LayoutOptions` that documents have too."""

    id_column: str = option("id", "The column or field that names each document.")
    summary_column: str = option("summary", "The column or field that holds the summaries.")


@dataclasses.dataclass(frozen=True)
class FileOptions(Options):
    """What one file may leave open. A model does not remember these."""

    sheet: str = option("", "The sheet of a workbook; by default that with most known columns.")
    decimal: str = option(
        "auto",
        "point or comma: the decimal mark in numbers like 1.234.",
        choices=("auto", "point", "comma"),
    )
    encoding: str = option("", "The encoding of text files, such as cp1251; by default UTF-8.")
    date_order: str = option(
        "auto", "dmy or mdy: the order in dates like 03/04/2026.", choices=("auto", "dmy", "mdy")
    )
    article_column: str = option("article", "The column or field that holds each document.")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            b"a".decode(self.encoding or "utf-8", "ignore")
        except LookupError:
            raise TablesumError(f"Unknown --encoding {self.encoding!r}. Try cp1251.") from None


@dataclasses.dataclass(frozen=True)
class SearchOptions(Options):
    beam_size: int = option(4, "Candidates kept at each word; 1 is greedy.", minimum=1, below=257)
    min_length: int = option(1, "Fewest tokens in a summary; a set phrase counts as one.")
    max_length: int = option(
        120, "Most tokens in a summary, counted alike.", minimum=1, below=100_000
    )
    block_ngrams: int = option(0, "Never repeat this many tokens in a row; 0 allows.", below=2**31)
    length_penalty: float = option(
        1.0, "Summaries are ranked by log-probability / length ** this.", below=10
    )
    omission_penalty: float = option(
        0.0, "With --checklist: the cost, in nats, of each usual cell that a text leaves out."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_length > self.max_length:
            raise TablesumError(
                f"--min_length ({self.min_length}) cannot exceed --max_length ({self.max_length})."
            )


@dataclasses.dataclass(frozen=True)
class NetworkOptions(Options):
    dropout: float = option(0.0, "Share of units dropped in training.", below=1)
    gate: str = option(
        "none",
        "The selective gate: none, static or dynamic.",
        choices=("none", "static", "dynamic"),
    )
    gate_form: str = option(
        "vector",
        "vector, a gate for each unit, as in the paper; or scalar, one for each word or record.",
        choices=("vector", "scalar"),
    )
    gate_bias: float = option(0.0, "The gate's first bias; 2 starts it mostly open.")
    coverage_input: bool = option(False, "Let attention see coverage, as in See et al.")
    recompute: bool = option(
        False, "Run the decoder's steps again for the gradient: slower, in far less memory."
    )
    precision: str = option(
        "float32",
        "float32; or mixed_bfloat16, for training's matrix products on hardware that has it.",
        choices=("float32", "mixed_bfloat16"),
    )
    attention_layer: str = option("", "Your registered layer to attend with.")
    encoder_layer: str = option("", "Your registered layer to follow the encoder.")
    network: str = option("", "Your registered network, in place of the model's own.")


@dataclasses.dataclass(frozen=True)
class TableOptions(NetworkOptions):
    embedding_size: int = option(100, "Size of the embeddings.", minimum=1)
    hidden_size: int = option(400, "Size of the decoder's state.", minimum=1)
    encoder_size: int = option(400, "Size of the encoder's state.", minimum=1)
    attention_size: int = option(150, "Inner size of the record gate and attention.", minimum=1)
    vocabulary_size: int = option(20_000, "Most words that the decoder can generate.", minimum=1)
    least_count: int = option(1, "How often a word must occur to be generated.", minimum=1)
    phrase_merges: int = option(0, "Joins of set phrases, each then written in one step.")
    uniform_embeddings: bool = option(True, "Start encoder embeddings in [-1, 1), not Glorot.")
    attribute_attention: bool = option(True, "Attend over attributes (MHAM), not join them (NHM).")
    feed_previous_word: bool = option(True, "Give the decoder the last word; Eq. 11 omits it.")
    ordinal_steps: int = option(0, "Steps of a thermometer code for numbers; 0 for binary alone.")
    typed_records: bool = option(
        False, "Add the type to each record, normalise it, and attend to present attributes only."
    )
    word_in_query: bool = option(False, "Let record attention see the last word.")
    overview_size: int = option(0, "Size of a whole-table vector for the decoder; 0 for none.")
    readout_size: int = option(0, "Size of a hidden layer before the softmax; 0 for none.")
    copy_numbers: bool = option(False, "Let the decoder copy a number from a cell.")
    copy_cells: bool = option(
        False, "Let it copy cells of every kind, in the formats that the texts use."
    )
    copy_reach: int = option(5, "How far a copied whole number may lie from its cell.", below=51)
    binary_numbers: bool = option(True, "Code a number's size in binary, as the paper does.")
    max_thresholds: int = option(0, "Most values to find at which the texts' wording changes.")
    max_formulas: int = option(0, "Most totals, differences and the like to find in the texts.")
    taught_rows: int = option(
        0, "Learn a template too. With under half so many texts, train on so many of its texts."
    )
    checklist: bool = option(False, "Tell the decoder which cells it has copied so far.")
    free_text: bool = option(
        False, "The texts follow no pattern: copy single words too, and check names and labels."
    )
    max_series: int = option(0, "Most records of one type that the network reads; 0 for all.")
    lstm: bool = option(False, "Encode and decode with LSTMs, as Mei et al. do, not with GRUs.")
    selected_records: float = option(0.0, "Mei et al.'s target for the sum of the static gates.")
    attribute_scale: float = option(
        1.0, "Multiplies each record's vector after attribute attention."
    )
    cell_dropout: float = option(
        0.0, "Share of copied names and categories that training hides.", below=1
    )
    sized: bool = option(False, "Let the amount of data set the sizes, dropout and steps.")
    word_dropout: float = option(0.0, "Share of the decoder's input words hidden.", below=1)


@dataclasses.dataclass(frozen=True)
class SourceOptions(Options):
    """How an article becomes the encoder's input."""

    max_source: int = option(1200, "Most words and tree symbols read from an article.", minimum=1)
    max_words: int = option(400, "Most words read from an article.", minimum=1)
    parser: str = option(
        "", "benepar or bllip, then any settings: bllip:overparsing=2,case_insensitive=1."
    )


@dataclasses.dataclass(frozen=True)
class DocumentOptions(NetworkOptions):
    embedding_size: int = option(128, "Size of the embeddings.", minimum=1)
    hidden_size: int = option(256, "Size of the decoder's state.", minimum=1)
    encoder_size: int = option(256, "Size of the encoder's state, in each direction.", minimum=1)
    attention_size: int = option(256, "Inner size of the attention.", minimum=1)
    readout_size: int = option(256, "Size of the layer before the softmax.", minimum=1)
    vocabulary_size: int = option(50_000, "Most words that the decoder can generate.", minimum=1)
    max_target: int = option(100, "Most words of a summary to train on.", minimum=1)
    syntax: bool = option(False, "Encode each sentence's tree, and attend with its symbols.")
    copy_words: bool = option(False, "Let the decoder copy words from the article.")
    select: bool = option(False, "Read the sentences that a selector ranks highest, not the first.")
    selector: str = option("news", "The model for --select: a folder, or the bundled news.")
    continuation: bool = option(False, "Favour the source word after the one just written.")


@dataclasses.dataclass(frozen=True)
class TrainingOptions(Options):
    """What decides the weights at a given step. A resumed run must repeat these."""

    seed: int = option(0, "Seed for the weights, the order of the data and dropout.", below=2**31)
    batch_size: int = option(64, "Examples in a step.", minimum=1)
    optimizer: str = option("adam", "adam, adagrad or muon.", choices=("adam", "adagrad", "muon"))
    learning_rate: float = option(1e-4, "The optimiser's highest learning rate.")
    decay: bool = option(False, "Warm the rate up, then lower it to 0 as the budget runs out.")
    weight_decay: float = option(0.0, "Decoupled weight decay of matrices, as in AdamW.")
    clip_norm: float = option(0.0, "Limit on the global gradient norm; 0 for none.")
    coverage_weight: float = option(0.0, "Weight of the loss for attending to a place again.")
    loss: str = option("", "Your registered function that gives the loss to train on.")
    coverage_from: float = option(0.8, "Share of the budget after which that loss counts.", below=1)
    averaging: float = option(
        0.0,
        "Momentum of a moving average of the weights, kept in their place; 0 for none.",
        below=1,
    )


@dataclasses.dataclass(frozen=True)
class Budget(Options):
    """How long to train. A resumed run may change these. 0 is no limit."""

    max_minutes: float = option(0.0, "Minutes of training and validation, over all resumes.")
    max_steps: int = option(0, "Steps to train for.")
    max_epochs: int = option(0, "Passes over the training data.")
    validate_every: int = option(0, "Steps between validations; 0 for each tenth of the budget.")
    patience: int = option(
        0, "End early after a perfect validation, or so many without a gain; 0 never does."
    )


@dataclasses.dataclass(frozen=True)
class Placement(Options):
    """Where to train. A resumed run may change this."""

    strategy: str = option(
        "single",
        "single, for one device; mirrored, for this machine's GPUs; or multi_worker, for the "
        "machines in TF_CONFIG.",
        choices=("single", "mirrored", "multi_worker"),
    )


@dataclasses.dataclass(frozen=True)
class GroundingOptions(Options):
    tolerance: float = option(0.0, "How far a written number may lie from a cell that backs it.")
    strict: bool = option(False, "Write only backed numbers, and withhold a text with a warning.")
    min_confidence: float = option(
        0.0, "Warn of a text with a word less likely than this; 0 for never.", below=1
    )


@dataclasses.dataclass(frozen=True)
class BackendOptions(Options):
    """A model does not remember this."""

    backend: str = option(
        "onnx",
        "onnx, which starts without TensorFlow, or keras. With keras, `train` stores no graph.",
        choices=("onnx", "keras"),
    )


@dataclasses.dataclass(frozen=True)
class ExtractOptions(Options):
    summary_words: int = option(0, "For a selector: most words in a summary; 0 lets it choose.")
    summary_sentences: int = option(0, "For a selector: sentences in a summary; 0 lets it choose.")
    summary_ratio: float = option(
        0.0, "For a selector: a summary's share of the words, such as 0.2.", below=1
    )
    query: str = option("", "For a selector: favour the sentences about this.")
    cut: bool = option(False, "For compressive: cut parts of sentences. --nocut keeps them whole.")
