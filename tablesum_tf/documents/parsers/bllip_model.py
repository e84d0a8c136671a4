"""Finds BLLIP's trained model. Run as a module, it installs the model into this environment."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tablesum_tf.errors import TablesumError

NAME = "bllip_wsj_no_aux"
NLTK_LIMITS = (
    "nltk downloads through a proxy only with NLTK_ALLOW_PROXIED_URLOPEN=1, and ignores an "
    "nltk_data that others may write: `chmod -R go-w` it."
)


def find(model: str = "") -> Path:
    """The first-stage parser's folder within `model`, or within nltk's copy."""
    import nltk

    try:
        folder = Path(model or str(nltk.data.find(f"models/{NAME}")), "parser")
        if (folder / "terms.txt").is_file():
            return folder.resolve()
    except LookupError:
        pass
    raise TablesumError(
        f"BLLIP's model {model or NAME!r} was not found. Name its folder, as "
        f"--parser=bllip:model=FOLDER, or run: {sys.executable} -m {__spec__.name}. {NLTK_LIMITS}"
    )


def install(nltk_data: Path) -> None:
    """Asks nltk's server. Failing that, takes the model from conda-forge's `nltk_data` package."""
    import nltk

    index = os.environ.get("NLTK_DOWNLOAD_URL")  # As for nltk's own command.
    if nltk.downloader.Downloader(index).download(NAME, str(nltk_data)):
        return
    if not (conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)):
        raise TablesumError(
            f"Cannot download {NAME} from nltk's server. Unpack it into {nltk_data / 'models'} by "
            "other means, or install micromamba and run this again to get it from conda-forge. "
            + NLTK_LIMITS
        )
    print("Trying conda-forge's nltk_data instead: 500 MB, some minutes.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "environment")
        options = ["--yes", "--quiet", "--no-deps", "--override-channels", "--channel=conda-forge"]
        subprocess.run([conda, "create", *options, f"--prefix={prefix}", "nltk_data"], check=False)
        if not (found := next((path for path in prefix.rglob(NAME) if path.is_dir()), None)):
            raise TablesumError(f"{conda} did not bring {NAME} either. Its message is above.")
        # Copied aside and renamed, so that a stopped copy is not taken for the model.
        partial = shutil.copytree(found, nltk_data / "models" / f".{NAME}", dirs_exist_ok=True)
        for path in (nltk_data, partial.parent, partial, *partial.rglob("*")):
            path.chmod(path.stat().st_mode & ~0o022)  # nltk refuses data that others can write.
        partial.rename(partial.with_name(NAME))


def main() -> None:
    try:
        find()
    except TablesumError:
        install(Path(sys.prefix, "nltk_data"))
    print(f"BLLIP's model is in {find().parent}.")


if __name__ == "__main__":
    try:
        main()
    except TablesumError as error:
        sys.exit(f"Error: {error}")
