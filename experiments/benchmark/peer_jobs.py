"""Trains and decodes with OpenNMT-py's own code, under a clock. It runs in the peer's environment.

Usage: python -I peer_jobs.py FOLDER, where FOLDER holds request.json.
"""

import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any

_WARMUP_SHARE = 0.05


def _options(module: Any, folder: Path, settings: dict[str, Any]) -> Any:
    """A configuration file is YAML, of which JSON is a part."""
    path = folder / "config.yaml"
    path.write_text("".join(f"{name}: {json.dumps(value)}\n" for name, value in settings.items()))
    return module._get_parser().parse_args(["-config", str(path)])


def train(folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    """Stops after `train_steps` or at the last of `save_at`, in seconds since the first batch.

    The peer's own schedules count steps. `linear` is the one that our models get: a warm-up, then
    a straight line to 0 at the end of the time.
    """
    from onmt.bin import train as command
    from onmt.trainer import Trainer

    save_at, steps, checkpoints = list(request["save_at"]), [], []
    clock = time.process_time if request["cpu_clock"] else time.perf_counter
    accumulate = Trainer._accum_batches

    def timed_batches(trainer: Any, iterator: Any) -> Any:
        zero = seconds = 0.0

        def linear(_step: int) -> float:
            share = seconds / float(request["save_at"][-1])
            return min(1.0, (share + 0.002) / _WARMUP_SHARE) * (1 - share)

        if request["schedule"] == "linear":
            trainer.optim._learning_rate_decay_fn = linear
        for batches, normalization in accumulate(trainer, iterator):
            zero = zero or clock()
            yield batches, normalization
            seconds = clock() - zero
            steps.append({"seconds": seconds, "examples": len(batches[0]["srclen"])})
            if save_at and seconds >= save_at[0]:
                trainer.model_saver.save(len(steps))
                checkpoints.append({"seconds": seconds, "step": len(steps)})
                zero = clock() - seconds  # Saving is not on the clock.
                del save_at[0]
                if not save_at:
                    return

    Trainer._accum_batches = timed_batches
    settings = {**request["settings"], "save_model": str(folder / "model")}
    command.train(_options(command, folder, settings))
    return {"steps": steps, "checkpoints": checkpoints}


def _mend_loading() -> None:
    """Version 3.5.1 looks for a copy model's generator under other names than it saves."""
    from onmt.models.model import BaseModel

    load = BaseModel.load_state_dict

    def mended(model: Any, checkpoint: dict[str, Any], **options: Any) -> None:
        generator = {f"generator.{name}": x for name, x in checkpoint["generator"].items()}
        load(model, {"model": {**checkpoint["model"], **generator}, "generator": None}, **options)

    BaseModel.load_state_dict = mended


def _mend_copied_words() -> None:
    """A copied word's id lies past the target vocabulary. Version 3.5.1 takes the source's size."""
    from onmt.translate.translation import TranslationBuilder

    start = TranslationBuilder.__init__

    def mended(builder: Any, vocabs: dict[str, Any], *others: Any) -> None:
        start(builder, {**vocabs, "src": vocabs["tgt"]}, *others)

    TranslationBuilder.__init__ = mended


def decode(folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    """Times lines of tokens to lines of tokens, with the model loaded and warm."""
    from onmt.bin import translate as command
    from onmt.constants import CorpusTask
    from onmt.inference_engine import InferenceEnginePY
    from onmt.inputters.dynamic_iterator import build_dynamic_dataset_iter
    from onmt.utils.parse import ArgumentParser

    lines = Path(request["source"]).read_text("utf-8").splitlines()[: request["count"]]
    settings = {**request["settings"], "src": request["source"], "output": str(folder / "out.txt")}
    options = _options(command, folder, settings)
    ArgumentParser.validate_translate_opts(options)
    ArgumentParser._get_all_transform_translate(options)
    ArgumentParser._validate_transforms_opts(options)
    ArgumentParser.validate_translate_opts_dynamic(options)
    _mend_loading()
    _mend_copied_words()
    engine = InferenceEnginePY(options)

    def summarize(sources: list[str]) -> list[str]:
        """The engine's own `infer_list`, but for `copy`, which that forgets to pass."""
        batches = build_dynamic_dataset_iter(
            options,
            engine.transforms_cls,
            engine.vocabs,
            copy=engine.translator.copy_attn,
            task=CorpusTask.INFER,
            src=sources,
            device_id=engine.device_id,
        )
        return [best for best, *_ in engine._translate(batches)[1]]

    summarize(lines[:4])
    seconds, texts = [], []
    for _ in range(request["repeats"]):
        started = time.perf_counter()
        texts = summarize(lines)
        seconds.append(time.perf_counter() - started)
    return {"seconds": seconds, "texts": texts}


if __name__ == "__main__":
    importlib.import_module("torch").set_flush_denormal(True)  # As TensorFlow does; it is faster.
    place = Path(sys.argv[1])
    asked = json.loads((place / "request.json").read_bytes())
    answer = {"train": train, "decode": decode}[asked["job"]](place, asked)
    (place / "answer.json").write_text(json.dumps(answer))
