"""Writes a SavedModel that summarises without this package."""

from collections.abc import Sequence

from tablesum_tf.api.loading import load
from tablesum_tf.cli.flags import Flags
from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.errors import log


def run(arguments: Sequence[str]) -> None:
    flags = Flags("tablesum export", __doc__)
    flags.add("model_dir", "A model folder; by default the bundled WeatherGov model.")
    flags.add("output", "A new or empty folder for the SavedModel.", required=True)
    flags.add_options([SearchOptions])
    flags.add("strict", "Only --nostrict: a SavedModel has no strict search.", bool)
    values = flags.parse(arguments)
    output = values.pop("output")
    load(**values).export(output)
    log.info("The SavedModel is in %s. Its README.md shows how to call it.", output)
