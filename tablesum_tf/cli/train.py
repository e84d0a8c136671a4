"""Trains a model on tables or documents, or resumes the same run."""

from collections.abc import Sequence

from tablesum_tf import presets
from tablesum_tf.api.training import train
from tablesum_tf.cli.flags import Flags
from tablesum_tf.errors import log


def run(arguments: Sequence[str]) -> None:
    flags = Flags("tablesum train", f"{__doc__} --model and --preset set the other defaults.")
    models = [
        f"For {family.name}: {', '.join(family.models)}; by default {family.default_model}."
        for family in presets.FAMILIES
    ]
    flags.add("data", "Tables or documents with summaries.", required=True)
    flags.add("model_dir", "A new folder, or the folder of a run to resume.", required=True)
    flags.add("validation", "Data to choose the best weights on; by default a part of --data.")
    flags.add("model", " ".join(models))
    flags.add("preset", "cpu, the default, or paper.")
    flags.add("schema", "`weathergov`, or a schema file; by default it is inferred from the data.")
    flags.add("init_from", "A model folder to fine-tune, or `weathergov` for the bundled model.")
    flags.add_options(presets.GROUPS)
    values = flags.parse(arguments)
    train(**values)
    log.info("The model is in %s.", values["model_dir"])
