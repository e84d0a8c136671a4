import dataclasses

from tablesum_tf.errors import TablesumError
from tablesum_tf.options import Options, option


@dataclasses.dataclass(frozen=True)
class SearchOptions(Options):
    beam_size: int = option(4, "Candidates kept at each word; 1 is greedy.", least=1, below=257)
    min_length: int = option(1, "Fewest tokens in a summary; a set phrase counts as one.")
    max_length: int = option(
        120, "Most tokens in a summary, counted alike.", least=1, below=100_000
    )
    block_ngrams: int = option(0, "Never repeat this many tokens in a row; 0 for no such rule.")
    length_penalty: float = option(
        1.0, "Summaries are ranked by log-probability / length ** this.", below=10
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_length > self.max_length:
            raise TablesumError(
                f"--min_length ({self.min_length}) cannot exceed --max_length ({self.max_length})."
            )
