"""Runs each peer's own code, under a clock. It runs in the peers' environment.

Usage: python -I peer_jobs.py FOLDER, where FOLDER holds request.json.
"""

import importlib
import itertools
import json
import os
import re
import sys
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

_STARTED, _WARMUP_SHARE = time.perf_counter(), 0.05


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
    accumulate, facts = Trainer._accum_batches, dict[str, float]()

    def timed_batches(trainer: Any, iterator: Any) -> Any:
        zero = seconds = 0.0

        def linear(_step: int) -> float:
            share = seconds / float(request["save_at"][-1])
            return min(1.0, (share + 0.002) / _WARMUP_SHARE) * (1 - share)

        if request["schedule"] == "linear":
            trainer.optim._learning_rate_decay_fn = linear
        for batches, normalization in accumulate(trainer, iterator):
            zero = zero or clock()
            facts.setdefault("preparing_seconds", time.perf_counter() - _STARTED)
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
    return {"steps": steps, "checkpoints": checkpoints, **facts}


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

    return _timed(summarize, request)


def _timed(summarize: Callable[[list[str]], list[str]], request: dict[str, Any]) -> dict[str, Any]:
    """The source has an input a line, as text or as JSON with an `article`."""
    lines = Path(request["source"]).read_text("utf-8").splitlines()[: request["count"]]
    if request["source"].endswith(".jsonl"):
        lines = [json.loads(line)["article"] for line in lines]
    summarize(lines[:1])
    seconds, texts = [], []
    for _ in range(request["repeats"]):
        started = time.perf_counter()
        texts = summarize(lines)
        seconds.append(time.perf_counter() - started)
    return {"seconds": seconds, "texts": texts}


def ct2(folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    """Converts a Transformer, and times it in each number type, at each beam and batch size."""
    import ctranslate2

    ctranslate2.converters.OpenNMTPyConverter(request["model"], True).convert(str(folder / "ct2"))

    def at(kind: str, beam: int, batch_size: int) -> dict[str, Any]:
        threads = {"inter_threads": int(os.environ["OMP_NUM_THREADS"]), "intra_threads": 1}
        engine = ctranslate2.Translator(str(folder / "ct2"), compute_type=kind, **threads)

        def summarize(lines: list[str]) -> list[str]:
            search = {"beam_size": beam, "max_batch_size": batch_size, "disable_unk": True}
            found = engine.translate_batch([line.split() for line in lines], **search)
            return [" ".join(each.hypotheses[0]) for each in found]

        facts = {"type": kind, "beam_size": beam, "batch_size": batch_size}
        return facts | _timed(summarize, request)

    settings = itertools.product(("float32", "int8"), request["beams"], request["batch_sizes"])
    return {"runs": list(itertools.starmap(at, settings))}


def lexrank(folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    """Three sentences. It is spared nltk's tokenizers, as the stories have a sentence a line."""
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.nlp.stemmers import Stemmer
    from sumy.summarizers.lex_rank import LexRankSummarizer
    from sumy.utils import get_stop_words

    rank = LexRankSummarizer(Stemmer("english"))
    rank.stop_words = get_stop_words("english")
    words = types.SimpleNamespace(to_words=re.compile(r"[^\W\d_]+").findall)

    def one(article: str) -> str:
        sentences = [Sentence(line, words) for line in article.splitlines()]
        return "\n".join(map(str, rank(ObjectDocumentModel([Paragraph(sentences)]), 3)))

    return _timed(lambda articles: list(map(one, articles)), request)


def bart(folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    """With the search settings that it is published with."""
    from transformers import pipeline

    model = pipeline("summarization", "facebook/bart-large-cnn", device="cpu")
    model.tokenizer.model_max_length = model.model.config.max_position_embeddings
    return _timed(lambda texts: [x["summary_text"] for x in model(texts, truncation=True)], request)


if __name__ == "__main__":
    importlib.import_module("torch").set_flush_denormal(True)  # As TensorFlow does; it is faster.
    place = Path(sys.argv[1])
    asked = json.loads((place / "request.json").read_bytes())
    jobs = {job.__name__: job for job in (train, decode, ct2, lexrank, bart)}
    answer = jobs[asked["job"]](place, asked)
    (place / "answer.json").write_text(json.dumps(answer))
