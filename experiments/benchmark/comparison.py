"""The comparisons with the peers. Each has `ours`, `peer` and `ratio`; above 1, we win."""

import statistics
from pathlib import Path

from experiments.benchmark import corpora, ours, peer
from experiments.benchmark.workspace import Workspace
from experiments.markdown_tables import Result
from tablesum_tf.metrics.comparison import compare
from tablesum_tf.text.tokens import tokenize

UNITS = {
    **dict.fromkeys(("table_time_to_bleu", "table_time_to_bleu_whole"), "seconds"),
    **dict.fromkeys(("table_decode", "table_decode_ct2"), "tables a second"),
    **dict.fromkeys(("document_train", "document_decode"), "stories a second"),
    **dict.fromkeys(("news_vs_lexrank", "news_vs_bart"), "stories a second"),
    **dict.fromkeys(("template_vs_jinja", "small_sheet_train"), "seconds"),
    "long_table_train": "tables a second",
}
_TRANSFORMER_SECONDS, _BEAMS, _MAX_BLEU_LOST = 150, (4, 2, 1), 0.5
_TRANSFORMER_RATES = (0.004, 0.0015)
_PEER_SECONDS, _PEER_CHECKS = 600, (0.6, 0.8, 0.9, 1.0)
# The rate that is best in a short tuning run is too high for a long one, which then diverges.
_PEER_RATE_DIVISORS = (3, 6)
_COSTS = ("preparing_seconds", "peak_memory_gb")
_LADDER = (500, 700, 1000, 1400, 2000)  # Our budgets in steps, each a run of its own.
_REPEATS, _TIMED_TABLES = 3, 500
_PEER_BATCHES = (16, 64)  # It decodes at each of these, and the faster counts.


def tables(space: Workspace, tuned: Result) -> Result:
    """`tuned` holds the peer's settings."""
    corpus = ours.table_corpus(space)
    count = space.size(corpus["validation"], 8)
    save_at = [_PEER_SECONDS * share for share in _PEER_CHECKS] if not space.quick else [2]
    curve = []
    for slower in _PEER_RATE_DIVISORS[: space.size(2, 1)]:
        name, rate = f"table/peer-{slower}", {"learning_rate": tuned["learning_rate"] / slower}
        run = peer.train(space, name, corpus, {**peer.TABLES, **tuned, **rate}, save_at)
        facts = {"name": name, **rate, **{key: run[key] for key in _COSTS}}
        for point in run["checkpoints"]:
            saved = (name, point["step"])
            texts = peer.decode(space, f"{name}/{point['step']}", saved, corpus, count)["texts"]
            curve.append({**facts, **point, "bleu": corpora.validation_bleu(corpus, texts)})
    best = max(curve, key=lambda point: point["bleu"])

    # Each seed starts on the rung on which the one before it ended.
    ladder, ends, tried = list(_LADDER) if not space.quick else [3], [], []
    for seed in range(space.size(space.seeds, 1)):
        while True:
            tried.append(_our_table_run(space, corpus, count, seed, ladder[0]))
            if tried[-1]["bleu"] >= best["bleu"] or len(ladder) == 1:
                break
            del ladder[0]
        ends.append(tried[-1])
    middle = sorted(ends, key=lambda end: (end["bleu"] < best["bleu"], end["seconds"]))
    median = middle[len(middle) // 2]
    training: Result = {
        "ours": {**median, "value": median["seconds"], "runs": tried},
        "peer": {**best, "value": best["seconds"], "curve": curve, "settings": tuned},
        "ratio": best["seconds"] / median["seconds"] if median["bleu"] >= best["bleu"] else 0.0,
    }
    whole = {
        side: {**training[side], "value": training[side]["value"] + each["preparing_seconds"]}
        for side, each in {"ours": median, "peer": best}.items()
    }
    ratio = whole["peer"]["value"] / whole["ours"]["value"] * bool(training["ratio"])
    timed = min(count, _TIMED_TABLES)
    decoding = _decoding(
        space, "table", corpus, timed, median["name"], (best["name"], best["step"])
    )
    return {
        "table_time_to_bleu": training,
        "table_time_to_bleu_whole": {**whole, "ratio": ratio},
        "table_decode": decoding,
        "table_decode_ct2": _under_ct2(space, corpus, timed, median["name"]),
        "corpus": _facts(corpus),
    }


def _under_ct2(space: Workspace, corpus: Result, count: int, training: str) -> Result:
    """The peer's best model at its fastest setting that loses little BLEU, and we at that beam."""
    repeats, seconds = space.size(_REPEATS, 1), space.size(_TRANSFORMER_SECONDS, 2)
    request = {"source": Path(corpus["folder"], "validation.src"), "count": count, "beams": _BEAMS}
    request |= {"repeats": repeats, "batch_sizes": _PEER_BATCHES}

    def scored(run: Result) -> Result:
        return _side(run, corpora.validation_bleu(corpus, run["texts"]))

    def trained_at(rate: float) -> list[Result]:
        """Each way to decode, starting with the widest beam in float32."""
        name, setting = f"table/transformer-{rate}", {"learning_rate": rate}
        run = peer.train(space, name, corpus, peer.TRANSFORMER | setting, [seconds])
        model = peer.model_file(space, name, run["checkpoints"][-1]["step"])
        found = peer.measure(space, f"{name}/ct2", job="ct2", model=model, **request)
        facts = {"peak_memory_gb": found["peak_memory_gb"], **setting}
        return [scored(run) | facts for run in found["runs"]]

    models = map(trained_at, _TRANSFORMER_RATES[: space.size(2, 1)])
    sides = max(models, key=lambda sides: sides[0]["bleu"])
    kept = (side for side in sides if side["bleu"] >= sides[0]["bleu"] - _MAX_BLEU_LOST)
    fastest = max(kept, key=lambda side: side["value"])
    beam = {"beam_size": fastest["beam_size"]}
    label = f"{training}/beam-{fastest['beam_size']}"
    mine = ours.decode(space, label, training, corpus, count, repeats, **beam)
    return _versus(scored(mine | beam), fastest)


def _side(run: Result, bleu: float | None = None) -> Result:
    """Of a timed decoding."""
    kept = ("seconds", "peak_memory_gb", "beam_size", "type", "batch_size")
    return {
        "value": len(run["texts"]) / statistics.median(run["seconds"]),
        "mean_tokens": statistics.fmean(len(tokenize(text)) for text in run["texts"]),
        **{name: run[name] for name in kept if name in run},
        **({} if bleu is None else {"bleu": bleu}),
    }


def _versus(mine: Result, theirs: Result) -> Result:
    return {"ours": mine, "peer": theirs, "ratio": mine["value"] / theirs["value"]}


def news(space: Workspace) -> Result:
    """From an article's text to its summary's, on validation stories, with the bundled model."""
    corpus = space.ours("news/stories", "documents", most=220, words=1)
    source, found = Path(corpus["folder"], "validation.jsonl"), {}
    for job, full, repeats in (("lexrank", 200, _REPEATS), ("bart", 20, 1)):
        size = {"count": space.size(full, 1), "repeats": repeats}
        references = [
            [row["highlights"]] for row in corpora.read_rows(corpus, "validation", size["count"])
        ]
        request = {**size, "model": "news", "corpus": corpus, "part": "validation", "repeats": 5}
        runs = (
            space.ours(f"news/ours-{job}", "decode", **request),
            peer.measure(space, f"news/{job}", job=job, source=source, **size),
        )
        sides = (
            _side(run)
            | {
                "rouge1": compare([run["texts"]], references, ["rouge1"], False, False, "13a")[
                    "rouge1"
                ]
            }
            for run in runs
        )
        found[f"news_vs_{job}"] = _versus(*sides)
    return found


def _our_table_run(space: Workspace, corpus: Result, count: int, seed: int, steps: int) -> Result:
    name, settings = f"table/ours-{seed}-{steps}", {**ours.table_settings(), "seed": seed}
    run = ours.train(space, name, corpus, max_steps=steps, **settings)
    texts = ours.decode(space, f"{name}/score", name, corpus, count)["texts"]
    return {
        "name": name,
        "seed": seed,
        "step": steps,
        "seconds": run["steps"][-1]["seconds"],
        "bleu": corpora.validation_bleu(corpus, texts),
        **{key: run[key] for key in _COSTS},
    }


def documents(space: Workspace) -> Result:
    corpus, settings = ours.document_corpus(space), ours.document_settings()
    steps = space.size(46, 3)
    # The peer leaves its loop before it reports its last step.
    theirs = {**peer.DOCUMENTS, "train_steps": steps + 1}
    runs = {
        "ours": ours.train(space, "document/ours", corpus, max_steps=steps, **settings),
        "peer": peer.train(space, "document/peer", corpus, theirs),
    }
    sides = {
        side: {"value": ours.rate(run["steps"]), "peak_memory_gb": run["peak_memory_gb"]}
        for side, run in runs.items()
    }
    search = {name: settings[name] for name in ("min_length", "max_length")}
    count = space.size(64, 4)
    return {
        "document_train": {**sides, "ratio": sides["ours"]["value"] / sides["peer"]["value"]},
        "document_decode": _decoding(
            space,
            "document",
            corpus,
            count,
            "document/ours",
            ("document/peer", steps + 1),
            (8, 32),
            **search,
        ),
        "corpus": _facts(corpus),
    }


def _decoding(
    space: Workspace,
    family: str,
    corpus: Result,
    count: int,
    our_training: str,
    checkpoint: tuple[str, int],
    peer_batches: tuple[int, ...] = _PEER_BATCHES,
    **search: int,
) -> Result:
    repeats = space.size(_REPEATS, 1)

    def side(run: Result) -> Result:
        return _side(
            run, corpora.validation_bleu(corpus, run["texts"]) if family == "table" else None
        )

    def peer_at(size: int) -> Result:
        name = f"{checkpoint[0]}/speed-{size}"
        run = peer.decode(
            space, name, checkpoint, corpus, count, repeats, batch_size=size, **search
        )
        return {**side(run), "batch_size": size}

    theirs = max(map(peer_at, peer_batches[: space.size(2, 1)]), key=lambda run: run["value"])
    mine = side(ours.decode(space, f"{our_training}/speed", our_training, corpus, count, repeats))
    return _versus(mine, theirs)


def _facts(corpus: Result) -> Result:
    return {name: value for name, value in corpus.items() if name.startswith(("train", "valid"))}
