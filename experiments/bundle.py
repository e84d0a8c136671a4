"""Copies the finished `mham_plus` run of the paper split into the package, with a fuller card."""

import json
import shutil

from experiments import markdown_tables, provenance, weathergov_tables
from tablesum_tf.io import files
from tablesum_tf.loading import BUNDLED
from tablesum_tf.modeling.folder import CARD

_RUN = provenance.ROOT / "runs" / "weathergov" / "paper" / "mham_plus"
_TARGET = BUNDLED / "weathergov"
_INTRODUCTION = """# The bundled WeatherGov model

`mham_plus`, trained on the paper split of WeatherGov (Liang, Jordan and Klein, 2009) by
`make reproduce-weathergov` at commit {commit}. It writes an English forecast for one day or night.

The corpus holds a few winter days in the United States, in degrees Fahrenheit and miles an hour,
and at most 20 records a table. The model imitates its texts, which round and sometimes state what
no cell holds, such as hours and amounts of rain. It is a demonstration, not a source of forecasts.

## Scores on the {count:,} test tables

{scores}

Tables in this split have close neighbours in training. Expect less on tables from elsewhere.
"""


def main() -> None:
    result = json.loads((_RUN / "scores.json").read_text(encoding="utf-8"))
    _TARGET.mkdir(parents=True, exist_ok=True)
    for path in (_RUN / "model").iterdir():
        if path.is_file():
            shutil.copyfile(path, _TARGET / path.name)
    _title, _, facts = (_TARGET / CARD).read_text(encoding="utf-8").partition("\n")
    scores = markdown_tables.scores([result], weathergov_tables.METRICS)
    introduction = _INTRODUCTION.format(**result, scores=scores)
    files.write_text(_TARGET / CARD, introduction + facts)


if __name__ == "__main__":
    main()
