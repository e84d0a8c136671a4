"""Training data for `--model=template`, which needs no network."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tablesum_tf.data import digest
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io import files
from tablesum_tf.modeling.folder import LEARNED, TEMPLATE
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.tables.dataset import TableDataset
from tablesum_tf.tables.examples import Examples
from tablesum_tf.tables.induction import verdict

_FINGERPRINT = "training/template.json"
_KEPT = (
    "%s has your edits, and stays. The new template is %s. Copy the lines that you want from it, "
    "or the whole file to give your edits up."
)
_ABOUT_LEARNED = f"The verdict above is about {LEARNED}, and not about your edited {TEMPLATE}."


class TemplateDataset(TableDataset):
    is_for_a_template = True

    def baseline(self, settings: Mapping[str, Any]) -> Summarizer[Any]:
        assert self.teacher
        model = self.teacher.with_validation.summarizer()
        model.preprocessor.examples = Examples.taught(self.teacher)
        return model

    def _prepare(self, hold_out: bool, resumed: object) -> None:
        assert self.teacher
        if not self.teacher.template:
            raise TablesumError(
                f"{self.origin}: no sentence of the texts rests on the table in a way that they "
                "share, so there is no template to learn. Add texts that state the cells, write "
                "your own for --template, or use the default --model."
            )

    def store(self, model: Any, folder: Path) -> None:
        """A template that the user has edited stays."""
        path, source = folder / TEMPLATE, model.template.source
        is_given = bool(self.teacher and self.teacher.given)
        # The copy of a user's own template gives way only to another of theirs.
        if not is_edited(folder) or (is_given and _has_fingerprint(folder, is_given=True)):
            path.unlink(missing_ok=True)
            (folder / LEARNED).unlink(missing_ok=True)
        if path.exists() and path.read_bytes() != source.encode():
            files.write_text(folder / LEARNED, source)
            log.warning(_KEPT, path, LEARNED)
        elif not is_given:
            files.write_json(folder / _FINGERPRINT, digest(source))
        elif not path.exists():
            files.write_json(folder / _FINGERPRINT, digest([source, is_given]))
        model.save(folder)
        log.info("The template is %s. An edit takes effect at the next `summarize`.", path)

    def verdict(self, model: Summarizer[Any], folder: Path) -> list[str]:
        assert self.teacher
        if not self.teacher.examples:
            return []
        lines = verdict.table_of_scores(self.teacher, *verdict.cross_validate(self.teacher))
        lines = [*lines, *self._account(self.teacher.with_validation, folder)]
        is_about_another = is_edited(folder) and (folder / LEARNED).exists()
        return [*lines, _ABOUT_LEARNED] if is_about_another else lines


def is_edited(folder: Path) -> bool:
    """Whether its template is the user's: given, or changed since it was learned."""
    if not (path := folder / TEMPLATE).exists():
        return False
    is_taken = (folder / LEARNED).exists() and (folder / LEARNED).read_bytes() == path.read_bytes()
    return not is_taken and not _has_fingerprint(folder, is_given=False)


def _has_fingerprint(folder: Path, is_given: bool) -> bool:
    with contextlib.suppress(OSError, ValueError):
        text = (folder / TEMPLATE).read_text("utf-8")
        fingerprint = digest([text, True] if is_given else text)
        return bool(json.loads((folder / _FINGERPRINT).read_bytes()) == fingerprint)
    return False


def carry_edits(start: Path, folder: Path) -> None:
    """Makes the edited template of the model that `folder` was trained from its own."""
    if is_edited(start) and not is_edited(folder):
        files.copy(folder / TEMPLATE, folder / LEARNED)
        files.copy(start / TEMPLATE, folder / TEMPLATE)
        log.info("%s", _ABOUT_LEARNED)
        log.warning(_KEPT, folder / TEMPLATE, LEARNED)
