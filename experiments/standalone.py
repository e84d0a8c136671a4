"""Do the bundled model's summaries of raw stories stand alone? A reader says, by a rubric.

With --sheet, writes 100 summaries beside their articles, for the reader. Without it, scores the
reader's labels in experiments/standalone_audit/labels.jsonl.
"""

import json
import logging
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tablesum_tf
from experiments import provenance, raw_news
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.data import digest
from tablesum_tf.errors import log
from tablesum_tf.io import files
from tablesum_tf.io.writer import emit

LABELS = Path(__file__).parent / "standalone_audit" / "labels.jsonl"
_STORIES = {"reuters": 50, "cnn": 25, "dailymail": 25}


class Case(NamedTuple):
    story: raw_news.Story
    summary: str
    is_warned_of: bool

    @property
    def key(self) -> str:
        """A label holds for one summary of a story, and not for a later model's."""
        return f"{self.story.id}:{digest(self.summary)[:8]}"


def cases() -> list[Case]:
    pool = raw_news.unseen(raw_news.stories("cnndm", raw_news.JUDGING))
    pool += raw_news.stories("reuters", raw_news.JUDGING)
    draw = random.Random(0)
    drawn = []
    for publisher, count in _STORIES.items():
        drawn += draw.sample([story for story in pool if story.publisher == publisher], count)
    draw.shuffle(drawn)
    rows = tablesum_tf.load("news").summarize_rows([{"article": s.article} for s in drawn])
    return [
        Case(story, row["summary"], bool(row["warnings"]))
        for story, row in zip(drawn, rows, strict=True)
    ]


def sheet(drawn: Sequence[Case]) -> str:
    """The reader does not see the warnings."""
    return "".join(
        f"# {number}. {case.key}\n\nSUMMARY\n{case.summary}\n\nARTICLE\n{case.story.article}\n\n"
        for number, case in enumerate(drawn, 1)
    )


def counts(drawn: Sequence[Case], labels: dict[str, dict[str, Any]]) -> dict[str, int]:
    if missing := [case.key for case in drawn if case.key not in labels]:
        raise tablesum_tf.TablesumError(
            f"{LABELS} lacks {len(missing)} of today's summaries, such as {missing[0]}. "
            "Write a --sheet, and have those read."
        )
    faulty = [c for c in drawn if labels[c.key]["misleads"] or not labels[c.key]["stands_alone"]]
    return {
        "summaries": len(drawn),
        "sound": len(drawn) - len(faulty),
        "misleading": sum(labels[case.key]["misleads"] for case in drawn),
        "with_caption": sum(labels[case.key]["caption"] for case in drawn),
        "warned_of": sum(case.is_warned_of for case in drawn),
        "faulty_and_warned_of": sum(case.is_warned_of for case in faulty),
    }


def leads() -> dict[str, int]:
    """A Reuters story opens with its lead, so this needs no judgement of which sentence that is."""
    stories = raw_news.stories("reuters", raw_news.JUDGING)
    rows = tablesum_tf.load("news").summarize_rows([{"article": s.article} for s in stories])
    return {"stories": len(rows), "with_lead": sum(row["sentences"][0]["chosen"] for row in rows)}


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.standalone", __doc__)
    flags.add("sheet", "A file for the reader. It holds news text, so keep it out of the project.")
    log.setLevel(logging.ERROR)  # The reader may be the one who runs this.
    path, drawn = flags.parse(arguments)["sheet"], cases()
    if path:
        files.write_text(Path(path), sheet(drawn))
        return
    rows = map(json.loads, LABELS.read_text("utf-8").splitlines() if LABELS.exists() else [])
    labels = {row["key"]: row for row in rows}
    result = {
        **counts(drawn, labels),
        "publishers": {
            name: counts([case for case in drawn if case.story.publisher == name], labels)
            for name in _STORIES
        },
        "reuters_leads": leads(),
        "labels": "model-labelled",
        "commit": provenance.commit(),
    }
    provenance.publish_if_clean("standalone", result)
    emit(json.dumps(result, indent=1) + "\n")


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
