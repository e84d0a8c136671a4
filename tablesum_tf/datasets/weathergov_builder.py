"""WeatherGov for TensorFlow Datasets: import this, then `tfds.load("weather_gov/region")`."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds

from tablesum_tf.data import PathLike, Record, Table
from tablesum_tf.datasets import weathergov
from tablesum_tf.datasets.downloads import PublishedFile

ARCHIVE = PublishedFile(
    "weathergov/WeatherGov.zip",
    "https://raw.githubusercontent.com/niravnb/Table-Summarizer/"
    "ba944094f1a24596a5b0428e4a0124185bf704a0/WeatherGov.zip",
    "d5e201942a0c06746b7a1fd8785ee2483dafa3d7e3cd6d66650022b11e58bf3e",
)
TEST_TEXTS = PublishedFile(
    "weathergov/test.tgt",
    "https://raw.githubusercontent.com/dash-uvic/WeatherGovPlus/"
    "8173c1358d9238e46d002b7a95cac9e3ffcb68e2/evaluation/wg/test.tgt",
    "60b43f199a63db63fd64dc0e934e5029ae43cd4d23454ab4bb3869472706e333",
)
_COLUMNS = [attribute.name for attribute in weathergov.SCHEMA.attributes]
_CITATION = """@inproceedings{liang2009learning,
  title={Learning Semantic Correspondences with Less Supervision},
  author={Liang, Percy and Jordan, Michael I. and Klein, Dan},
  booktitle={ACL-IJCNLP}, pages={91--99}, year={2009}
}"""


class WeatherGov(tfds.core.GeneratorBasedBuilder):
    """29,528 weather tables and forecasts. A cell is its text, and empty where it is missing."""

    VERSION = tfds.core.Version("1.0.0")
    BUILDER_CONFIGS: ClassVar = [
        tfds.core.BuilderConfig(name="paper", description="The published archive's own split."),
        tfds.core.BuilderConfig(name="region", description="Konstas's split, by state."),
    ]

    def _info(self) -> tfds.core.DatasetInfo:
        records = tfds.features.Sequence(dict.fromkeys(["type", *_COLUMNS], np.str_))
        features = {"id": np.int64, "records": records, "summary": np.str_}
        return tfds.core.DatasetInfo(
            builder=self,
            description=WeatherGov.__doc__,
            features=tfds.features.FeaturesDict(features),
            supervised_keys=("records", "summary"),
            citation=_CITATION,
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        paths = ARCHIVE.fetch(dl_manager), TEST_TEXTS.fetch(dl_manager)
        parts = weathergov.read_corpus(*paths, self.builder_config.name)
        return {part: self._generate_examples(tables) for part, tables in parts.items()}

    def _generate_examples(self, tables: list[Table]) -> Iterator[tuple[int, dict[str, Any]]]:
        for position, table in enumerate(tables):
            records = {name: [r.cells.get(name, "") for r in table.records] for name in _COLUMNS}
            records["type"] = [record.type for record in table.records]
            yield position, {"id": table.id, "records": records, "summary": table.summaries[0]}


def load_split(split: str, data_dir: PathLike | None = None) -> dict[str, list[Table]]:
    """Prepares a split if need be, and returns its train, validation and test tables, in order."""
    builder = WeatherGov(config=split, data_dir=data_dir)
    builder.download_and_prepare()
    return {part: list(_tables(builder.as_dataset(part))) for part in weathergov.PARTS}


def _tables(dataset: Any) -> Iterator[Table]:
    for batch in dataset.padded_batch(1024).as_numpy_iterator():
        columns = [batch["records"][name].tolist() for name in ("type", *_COLUMNS)]
        for row_id, summary, *cells in zip(batch["id"], batch["summary"], *columns, strict=True):
            records = tuple(
                Record(
                    kind.decode(), {k: v.decode() for k, v in zip(_COLUMNS, row, strict=True) if v}
                )
                for kind, *row in zip(*cells, strict=True)
                if kind
            )
            yield Table(int(row_id), records, (summary.decode(),), f"WeatherGov, table {row_id}")
