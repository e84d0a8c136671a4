"""The orthogonal options of the document network. Sizes default to the paper's."""

import dataclasses

from tablesum_tf.modeling.options import NetworkOptions
from tablesum_tf.options import Options, option


@dataclasses.dataclass(frozen=True)
class SourceOptions(Options):
    """How an article becomes the encoder's input."""

    max_source: int = option(1200, "Most words and tree symbols read from an article.", least=1)
    max_words: int = option(400, "Most words read from an article.", least=1)
    parser: str = option(
        "", "benepar or bllip, then any settings: bllip:overparsing=2,case_insensitive=1."
    )


@dataclasses.dataclass(frozen=True)
class DocumentOptions(NetworkOptions):
    embedding_size: int = option(128, "Size of the embeddings.", least=1)
    hidden_size: int = option(256, "Size of the decoder's state.", least=1)
    encoder_size: int = option(256, "Size of the encoder's state, in each direction.", least=1)
    attention_size: int = option(256, "Inner size of the attention.", least=1)
    readout_size: int = option(256, "Size of the layer before the softmax.", least=1)
    vocabulary_size: int = option(50_000, "Most words that the decoder can generate.", least=1)
    max_target: int = option(100, "Most words of a summary to train on.", least=1)
    syntax: bool = option(False, "Encode each sentence's tree, and attend with its symbols.")
    copy_words: bool = option(False, "Let the decoder copy words from the article.")
    continuation: bool = option(False, "Favour the source word after the one just written.")
