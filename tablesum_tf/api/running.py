"""Holds a model folder for one run, and takes prepared data through it."""

from typing import Any, cast

from tablesum_tf import presets
from tablesum_tf.api.loading import restore
from tablesum_tf.api.training_data import TrainingData
from tablesum_tf.errors import log
from tablesum_tf.modeling.folder import write_model
from tablesum_tf.runtime import start_tensorflow
from tablesum_tf.training.card import Card
from tablesum_tf.training.options import Budget, TrainingOptions
from tablesum_tf.training.run_folder import RunFolder, RunIdentity, RunState


def run(
    data: TrainingData,
    settings: dict[str, Any],
    folder: RunFolder,
    identity: RunIdentity,
    card: Card,
) -> None:
    with folder.claim(identity):
        is_baseline = card.model == presets.family_of(card.model).baseline
        (_store_baseline if is_baseline else _fit)(data, settings, folder, card)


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


def _fit(data: TrainingData, settings: dict[str, Any], folder: RunFolder, card: Card) -> None:
    data.complete(settings, folder.scratch)
    start_tensorflow()
    import keras

    from tablesum_tf.modeling.neural import NeuralSummarizer
    from tablesum_tf.training.fit import fit

    amount = f"{data.count} {presets.family_of(card.model).name}"
    log.info("Training %s on %s, validating on %d.", card.model, amount, len(data.held_out))
    keras.utils.set_random_seed(settings["seed"])
    # On a resume, the stored vocabulary is the one that the weights fit.
    resuming = folder.has_checkpoint()
    model = restore(folder.model_dir, {}) if resuming else data.new_model(card.model, settings)
    options, budget = TrainingOptions.pick(settings), Budget.pick(settings)
    fit(
        cast(NeuralSummarizer[Any], model),
        data.training,
        data.held_out,
        options,
        budget,
        folder,
        card,
    )
