"""Scores the bundled news model as it is in the package, and writes the scores on its card."""

import hashlib
import json
import sys
from typing import Any

import tablesum_tf
from experiments import cnndm_data, cnndm_tables, news_tuning, provenance, raw_news, runs
from experiments.markdown_tables import Result
from tablesum_tf.cli.main import run_command
from tablesum_tf.data import digest
from tablesum_tf.documents.selector import judge
from tablesum_tf.errors import TablesumError
from tablesum_tf.io import files
from tablesum_tf.io.writer import emit
from tablesum_tf.loading import BUNDLED
from tablesum_tf.metrics.novelty import novel_share
from tablesum_tf.modeling.folder import CARD, WEIGHTS
from tablesum_tf.text.segmenter import segment

_RESULT = "cnndm-compressive-both"
_METRICS = [*cnndm_tables.METRICS]
_FACTS = "\n## Data\n"  # Where the card that `train` wrote begins.
_CARD = """# The bundled news model

`compressive`, trained by `make news` on stories of CNN/Daily Mail (Hermann et al., 2015; See et
al., 2017) from 2007 to 2015. It keeps a few sentences of an English news story, and cuts asides
from them. It holds weights and a list of words, and none of the stories.

It favours what those publishers put in their highlights. A sentence can mislead without its
neighbours, so check a summary against the story before you rely on it.

It was trained in two stages. The data and settings below are those of the second.

## Scores

{scores}
"""


def lead_share(model: tablesum_tf.Model) -> dict[str, Any]:
    """The percentage of summaries that have their story's first sentence, for a third publisher."""
    articles = [story.article for story in raw_news.stories("reuters", raw_news.JUDGING)]
    rows = model.summarize_rows([{"article": article} for article in articles])
    with_lead = sum(
        row["spans"][0][0] < next(segment(article)).end
        for article, row in zip(articles, rows, strict=True)
    )
    return {"stories": len(articles), "with_lead": 100 * with_lead / len(articles)}


def _training_facts(weights: dict[str, str]) -> Result:
    """Those of a run in this checkout, or else the recorded ones, if they are of these weights."""
    if news_tuning.TRAINING.exists():
        facts: Result = json.loads(news_tuning.TRAINING.read_bytes())
        return facts | {"training_commit": facts["commit"]}
    recorded: Result = json.loads((provenance.RESULTS / f"{_RESULT}.json").read_bytes())
    if recorded["weights_sha256"] != weights:
        raise TablesumError("No run tells how the bundled weights were trained. Run `make news`.")
    return recorded


def main() -> None:
    commit, model = provenance.commit(), tablesum_tf.load("news")
    weights = {
        folder.name: hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()
        for folder in (BUNDLED / "news", judge.FOLDER)
    }
    training = _training_facts(weights)
    parts, source = cnndm_data.load("both", news_tuning.RUNS)
    test = list(parts["test"])
    texts = model.summarize(test)
    rows = [{"id": story.id, "summary": text} for story, text in zip(test, texts, strict=True)]
    references = [{"id": story.id, "summary": story.summaries[0]} for story in test]
    cnn = {story.id for story in cnndm_data.load("cnn", news_tuning.RUNS)[0]["test"]}
    result: Result = {
        **training,
        **{"model": "compressive", "corpus": "both", "source": source},
        **runs.evaluate(rows, references, _METRICS, news_tuning.FOLDER, {}),
        "novel": [novel_share(texts, [story.article for story in test], n) for n in (1, 2, 3)],
        "cnn": tablesum_tf.score(
            [row for row in rows if row["id"] in cnn],
            [row for row in references if row["id"] in cnn],
            metrics=_METRICS,
        ),
        "data_sha256": {"test": digest(references)},
        "weights_sha256": weights,
        "commit": commit,
    }
    if raw_news.folder().is_dir():
        result["reuters"] = lead_share(model)
    provenance.publish_if_clean(_RESULT, result)
    baseline = json.loads((provenance.RESULTS / "cnndm-lead3-both.json").read_bytes())
    scores, card = cnndm_tables.scores(baseline, [result]), BUNDLED / "news" / CARD
    facts = card.read_text("utf-8").partition(_FACTS)[2]
    files.write_text(card, _CARD.format(scores=scores) + _FACTS + facts)
    emit(scores + "\n")


if __name__ == "__main__":
    sys.exit(run_command(main))
