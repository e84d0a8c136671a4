"""Trains a model on tables and their summaries, or resumes the same run."""

from collections.abc import Sequence

from tablesum_tf import presets
from tablesum_tf.api.training import train
from tablesum_tf.cli.flags import Flags
from tablesum_tf.errors import log


def run(arguments: Sequence[str]) -> None:
    flags = Flags("tablesum train", f"{__doc__} --model and --preset set the other defaults.")
    flags.add("data", "A file of tables with summaries.", required=True)
    flags.add("model_dir", "A new folder, or the folder of a run to resume.", required=True)
    flags.add("validation", "Tables to choose the best weights on; by default a tenth of --data.")
    flags.add("model", f"One of {', '.join(presets.MODELS)}; by default {presets.DEFAULT_MODEL}.")
    flags.add(
        "preset", f"One of {', '.join(presets.PRESETS)}; by default {presets.DEFAULT_PRESET}."
    )
    flags.add("schema", "`weathergov`, or a schema file; by default it is inferred from the data.")
    flags.add_options(presets.GROUPS)
    values = flags.parse(arguments)
    train(**values)
    log.info("The model is in %s.", values["model_dir"])
