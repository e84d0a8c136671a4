"""CNN/Daily Mail (Hermann et al., 2015; See et al., 2017), through TFDS or already parsed."""

import itertools
import os
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tablesum_tf.data import Document, PathLike
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.documents import Documents, read_documents

PUBLISHERS = {"cnn": [b"cnn"], "dailymail": [b"dm"], "both": [b"cnn", b"dm"]}
SIZES = {"train": 287_113, "validation": 13_368, "test": 11_490}  # Of TFDS's version 3.4.0.
GIVEN_TREES_PARSER = "bllip:overparsing=2,case_insensitive=1"
_FILES = "cnn_stories.tgz dailymail_stories.tgz all_train.txt all_val.txt all_test.txt".split()

Parts = dict[str, Iterable[Document]]


def from_folders(corpus: str) -> Parts | None:
    """The stories in `TABLESUM_DATA/cnn` and `dailymail`, if those that `corpus` needs exist.
    `GIVEN_TREES_PARSER` made CNN's trees."""
    root = os.environ.get("TABLESUM_DATA", "")
    folders = [Path(root, name) for name in ("cnn", "dailymail") if corpus in (name, "both")]
    if not root or not all(map(Path.is_dir, folders)):
        return None

    def stories(part: str) -> Documents:
        _demand(paths := [folder / f"{part}.jsonl.gz" for folder in folders])
        return Documents(lambda: itertools.chain(*map(read_documents, paths)))

    return {part: stories(part) for part in SIZES}


def from_tfds(corpus: str, data_dir: PathLike) -> Parts:
    """Prepares the whole corpus if need be. Each part streams the stories of `corpus`."""
    import tensorflow_datasets as tfds

    builder = tfds.builder("cnn_dailymail:3.4.0", data_dir=data_dir)
    if not builder.is_prepared():
        _prepare(builder)
    for part, size in SIZES.items():
        if (found := builder.info.splits[part].num_examples) != size:
            raise TablesumError(
                f"CNN/Daily Mail: expected {size} {part} stories, but found {found}. "
                f"Delete {data_dir} and run the command again."
            )
    return {part: _stream(builder, part, PUBLISHERS[corpus]) for part in SIZES}


def _prepare(builder: Any) -> None:
    import tensorflow_datasets as tfds

    root = os.environ.get("TABLESUM_DATA")
    local = Path(root, "cnn_dailymail").absolute() if root else None
    if local:
        _demand([local / name for name in _FILES])
    try:
        builder.download_and_prepare(download_config=tfds.download.DownloadConfig(manual_dir=local))
    except (
        OSError,
        ValueError,  # Google Drive has sent its page about a quota.
        tarfile.TarError,
        tfds.download.DownloadError,
        tfds.core.download.download_manager.NonMatchingChecksumError,
        tfds.core.download.extractor.ExtractError,
    ) as error:
        raise TablesumError(
            f"Cannot prepare CNN/Daily Mail: {' '.join(str(error).split()).rstrip('.')}. Get "
            f"{', '.join(_FILES)} by the links in github.com/abisee/cnn-dailymail, put them in "
            "DIR/cnn_dailymail, and set TABLESUM_DATA=DIR."
        ) from error


def _demand(paths: list[Path]) -> None:
    if missing := [path.name for path in paths if not path.is_file()]:
        raise TablesumError(
            f"TABLESUM_DATA: expected {len(paths)} files in {paths[0].parent.absolute()}, but "
            f"found {len(paths) - len(missing)}. Add {', '.join(missing)}, or unset TABLESUM_DATA "
            "to download the corpus."
        )


def _stream(builder: Any, part: str, publishers: list[bytes]) -> Documents:
    def read() -> Iterator[Document]:
        import tensorflow_datasets as tfds

        uncached = tfds.ReadConfig(try_autocache=False)
        for row in builder.as_dataset(part, read_config=uncached).as_numpy_iterator():
            if row["publisher"] in publishers:
                name, article, summary = (row[k].decode() for k in ("id", "article", "highlights"))
                yield Document(name, article, (summary,), place=f"CNN/Daily Mail, story {name}")

    return Documents(read)
