"""The orthogonal options of the table network. The defaults are the paper's MHAM."""

import dataclasses

from tablesum_tf.modeling.options import NetworkOptions
from tablesum_tf.options import option


@dataclasses.dataclass(frozen=True)
class TableOptions(NetworkOptions):
    embedding_size: int = option(100, "Size of the embeddings.", least=1)
    hidden_size: int = option(400, "Size of the decoder's state.", least=1)
    encoder_size: int = option(400, "Size of the encoder's state.", least=1)
    attention_size: int = option(150, "Inner size of the record gate and attention.", least=1)
    vocabulary_size: int = option(20_000, "Most words that the decoder can generate.", least=1)
    least_count: int = option(1, "How often a word must occur to be generated.", least=1)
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
        False, "Let it copy cells of every kind, in the forms that the training texts use."
    )
    copy_reach: int = option(5, "How far a copied whole number may lie from its cell.", below=51)
    binary_numbers: bool = option(True, "Code a number's size in binary, as the paper does.")
    max_thresholds: int = option(0, "Most values to find at which the texts' wording changes.")
    cell_dropout: float = option(
        0.0, "Share of copied names and categories that training hides.", below=1
    )
    sized: bool = option(False, "Let the amount of data set the sizes, dropout and steps.")
    word_dropout: float = option(0.0, "Share of the decoder's input words hidden.", below=1)
