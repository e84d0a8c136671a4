"""Writes one HTML page that shows where each word of each summary came from."""

from collections.abc import Sequence

from tablesum_tf.api.loading import load
from tablesum_tf.cli.summarize import model_flags, refuse_overwriting


def run(arguments: Sequence[str]) -> None:
    flags = model_flags("tablesum explain", __doc__)
    flags.add("output", "The .html file to write.", required=True)
    flags.add("max_rows", "Most tables or documents to show; by default 100.", int)
    values = flags.parse(arguments)
    source, output, most = map(values.pop, ("input", "output", "max_rows"))
    refuse_overwriting(source, output)
    load(**values).explain(source, output, **({} if most is None else {"max_rows": most}))
