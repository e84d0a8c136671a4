"""The E2E Challenge corpus (Novikova, Dušek and Rieser, 2017; CC BY-SA 4.0) as wide CSV files."""

import csv
import hashlib
import io
import os
import re
import zipfile
from pathlib import Path

from experiments import runs
from tablesum_tf.errors import TablesumError

COLUMNS = "name,eatType,food,priceRange,customer rating,area,familyFriendly,near".split(",")
_URL = "https://raw.githubusercontent.com/tuetschek/e2e-dataset/ab0d967dd5729ce455ef14ba9ffafc456a335264"
_FILES = {
    "train": ("trainset.csv", "f27d48df45815288ab15619d47a79028c300fbb7f42e373668aba0b98c1d57c6"),
    "validation": (
        "devset.csv",
        "fc26b78cdb849c80545f513b223d1e051138b43882eeb79e3eb153e689c864f9",
    ),
    "test": (
        "testset_w_refs.csv",
        "edc8db685e39bb9824d5bd70c18b1c9b0412d14b527aa960e2d1c8251ee15ccd",
    ),
}
HASHES = {part: sha256 for part, (_, sha256) in _FILES.items()}


def convert(folder: Path) -> dict[str, Path]:
    """Writes a CSV file for each part, with a column for each attribute and `summary`."""
    paths = {}
    for part, published in _FILES.items():
        rows = [
            {**dict(re.findall(r"\s*([^,\[]+)\[(.*?)\]", row["mr"])), "summary": row["ref"]}
            for row in csv.DictReader(io.StringIO(_published(*published, folder).decode()))
        ]
        paths[part] = runs.write_csv(folder / f"{part}.csv", rows, [*COLUMNS, "summary"])
    return paths


def _published(name: str, sha256: str, folder: Path) -> bytes:
    """From `e2e/e2e-dataset.zip` in `TABLESUM_DATA`, or else as any published file."""
    root = os.environ.get("TABLESUM_DATA")
    if root and (path := Path(root, "e2e", "e2e-dataset.zip")).is_file():
        try:
            with zipfile.ZipFile(path) as archive:
                found = [archive.read(n) for n in archive.namelist() if n.split("/")[-1] == name]
        except zipfile.BadZipFile:
            found = []
        if not found or hashlib.sha256(found[0]).hexdigest() != sha256:
            raise TablesumError(f"{path} does not hold {name} as published at {_URL}. Replace it.")
        return found[0]
    with runs.using_tfds():
        import tensorflow_datasets as tfds

        from tablesum_tf.datasets.downloads import PublishedFile

        manager = tfds.download.DownloadManager(download_dir=folder / "downloads")
        return PublishedFile(f"e2e/{name}", f"{_URL}/{name}", sha256).fetch(manager).read_bytes()
