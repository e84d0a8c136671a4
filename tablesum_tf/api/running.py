"""Holds a model folder for one run, and takes prepared data through it."""

import contextlib
import dataclasses
from typing import TYPE_CHECKING, Any, cast

from tablesum_tf import files, presets
from tablesum_tf.api.loading import restore
from tablesum_tf.api.training_data import TrainingData
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.modeling.folder import write_model
from tablesum_tf.runtime import start_tensorflow
from tablesum_tf.training.card import Card
from tablesum_tf.training.cluster import read_cluster
from tablesum_tf.training.options import Budget, Placement, TrainingOptions
from tablesum_tf.training.run_folder import RunFolder, RunIdentity, RunState

if TYPE_CHECKING:
    from tablesum_tf.training.team import Team


def run(
    data: TrainingData,
    settings: dict[str, Any],
    folder: RunFolder,
    identity: RunIdentity,
    card: Card,
) -> bool:
    """Returns whether this process is the chief: the only one, or the worker that writes."""
    strategy = Placement.pick(settings).strategy
    if card.model == presets.family_of(card.model).baseline:
        if strategy == "multi_worker":
            raise TablesumError(f"{card.model} needs only one process. Leave out --strategy.")
        with folder.claim(identity):
            _write_notes(data, folder)
            _store_baseline(data, settings, folder, card)
        return True
    is_chief = strategy != "multi_worker" or read_cluster()[1] == 0
    with folder.claim(identity) if is_chief else contextlib.nullcontext():
        if is_chief:
            _write_notes(data, folder)
        start_tensorflow()
        from tablesum_tf.training.team import assemble

        team = assemble(strategy)
        with team.explaining_loss_of_contact():
            _complete_in_turn(data, settings, folder, identity, team)
            _fit(data, settings, folder, card, team)
    return is_chief


def _write_notes(data: TrainingData, folder: RunFolder) -> None:
    for name, text in data.notes().items():
        path = folder.model_dir / name
        if not path.exists() or not folder.has_checkpoint():  # A resume keeps the user's edits.
            files.write_text(path, text)
        log.info("To change the schema, edit %s, and train anew with --schema.", path)


def _store_baseline(
    data: TrainingData, settings: dict[str, Any], folder: RunFolder, card: Card
) -> None:
    model, state = data.new_model(card.model, settings), RunState()
    if data.held_out:
        texts = list(map(model.text, data.held_out, model.write(data.held_out)))
        state.best = model.score(texts, [source.summaries for source in data.held_out])
        log.info("Validation %s %.2f", model.metric.upper(), state.best[model.metric])
    write_model(folder.model_dir, model.stored())
    card.write(folder.model_dir, state)
    folder.save(state, {})


def _complete_in_turn(
    data: TrainingData,
    settings: dict[str, Any],
    folder: RunFolder,
    identity: RunIdentity,
    team: "Team",
) -> None:
    """The chief prepares the data, and the other workers then find it in the folder."""
    team.wait()
    team.require_same(
        {
            "their data or settings": dataclasses.astuple(identity)[1:],
            "their budget": Budget.pick(settings).to_json(),
            "the folder that they see": [folder.is_claimed(), folder.has_checkpoint()],
        }
    )
    if team.is_chief:
        data.complete(settings, folder.scratch)
    team.wait()
    if not team.is_chief:
        data.complete(settings, folder.scratch)


def _fit(
    data: TrainingData, settings: dict[str, Any], folder: RunFolder, card: Card, team: "Team"
) -> None:
    import keras

    from tablesum_tf.modeling.neural import NeuralSummarizer
    from tablesum_tf.training.fit import fit

    amount = f"{data.count} {presets.family_of(card.model).name}"
    log.info("Training %s on %s, validating on %d.", card.model, amount, len(data.held_out))
    keras.utils.set_random_seed(settings["seed"])
    # On a resume, the stored vocabulary is the one that the weights fit.
    resuming, free = folder.has_checkpoint(), {"recompute": settings["recompute"]}
    with team.strategy.scope():
        model = (
            restore(folder.model_dir, free) if resuming else data.new_model(card.model, settings)
        )
    options, budget = TrainingOptions.pick(settings), Budget.pick(settings)
    fit(
        cast(NeuralSummarizer[Any], model),
        data.training,
        data.held_out,
        options,
        budget,
        folder,
        card,
        team,
    )
