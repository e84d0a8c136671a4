"""The four comparisons with the peer. Each has `ours`, `peer` and `ratio`; above 1, we win."""

import statistics

from experiments.benchmark import corpora, ours, peer
from experiments.benchmark.workspace import Workspace
from experiments.markdown_tables import Result
from tablesum_tf.text.tokens import tokenize

RATIOS = ("table_time_to_bleu", "table_decode", "document_train", "document_decode")
_PEER_SECONDS, _PEER_CHECKS = 600, (0.6, 0.8, 0.9, 1.0)
_LADDER = (400, 480, 600, 850, 1200, 1700, 2400)  # Our budgets in steps, each a run of its own.
_REPEATS, _TIMED_TABLES = 3, 500
_PEER_BATCHES = (16, 64)  # It decodes at each of these, and the faster counts.


def tables(space: Workspace, tuned: Result) -> Result:
    """`tuned` holds the peer's settings."""
    corpus = ours.table_corpus(space)
    count = space.size(corpus["validation"], 8)
    save_at = [_PEER_SECONDS * share for share in _PEER_CHECKS] if not space.quick else [2]
    run = peer.train(space, "table/peer", corpus, {**peer.TABLES, **tuned}, save_at)
    curve = []
    for point in run["checkpoints"]:
        name, checkpoint = f"table/peer/{point['step']}", ("table/peer", point["step"])
        texts = peer.decode(space, name, checkpoint, corpus, count)["texts"]
        curve.append({**point, "bleu": corpora.validation_bleu(corpus, texts)})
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
    training = {
        "ours": {**median, "value": median["seconds"], "runs": tried},
        "peer": {**best, "value": best["seconds"], "curve": curve, "settings": tuned}
        | {"peak_memory_gb": run["peak_memory_gb"]},
        "ratio": best["seconds"] / median["seconds"] if median["bleu"] >= best["bleu"] else 0.0,
    }
    timed = min(count, _TIMED_TABLES)
    decoding = _decoding(space, "table", corpus, timed, median["name"], best["step"])
    return {"table_time_to_bleu": training, "table_decode": decoding, "corpus": _facts(corpus)}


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
        **{key: run[key] for key in ("preparing_seconds", "peak_memory_gb")},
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
            space, "document", corpus, count, "document/ours", steps + 1, (8, 32), **search
        ),
        "corpus": _facts(corpus),
    }


def _decoding(
    space: Workspace,
    family: str,
    corpus: Result,
    count: int,
    our_training: str,
    peer_step: int,
    peer_batches: tuple[int, ...] = _PEER_BATCHES,
    **search: int,
) -> Result:
    repeats, training = space.size(_REPEATS, 1), f"{family}/peer"

    def side(run: Result) -> Result:
        speed = count / statistics.median(run["seconds"])
        facts = {name: run[name] for name in ("seconds", "peak_memory_gb")}
        tokens = sum(len(tokenize(text)) for text in run["texts"])
        return {"value": speed, "mean_tokens": tokens / count, **facts}

    def peer_at(size: int) -> Result:
        name, saved = f"{training}/speed-{size}", (training, peer_step)
        run = peer.decode(space, name, saved, corpus, count, repeats, batch_size=size, **search)
        return {**side(run), "batch_size": size}

    theirs = max(map(peer_at, peer_batches[: space.size(2, 1)]), key=lambda run: run["value"])
    mine = side(ours.decode(space, f"{our_training}/speed", our_training, corpus, count, repeats))
    return {"ours": mine, "peer": theirs, "count": count, "ratio": mine["value"] / theirs["value"]}


def _facts(corpus: Result) -> Result:
    return {name: value for name, value in corpus.items() if name.startswith(("train", "valid"))}
