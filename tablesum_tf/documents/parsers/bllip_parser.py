"""The first stage of the BLLIP parser (Charniak and Johnson, 2005)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from tablesum_tf.documents.parsers import bllip_model
from tablesum_tf.documents.trees import escape
from tablesum_tf.errors import TablesumError

_loaded: dict[Path, Any] = {}  # BLLIP can load one model in a process, once.


class BllipParser:
    SETTINGS: ClassVar[dict[str, str]] = {"overparsing": "4", "case_insensitive": "0", "model": ""}

    def __init__(self, overparsing: str, case_insensitive: str, model: str) -> None:
        if (
            not overparsing.isdecimal()
            or not int(overparsing)
            or case_insensitive not in ("0", "1")
        ):
            raise TablesumError(
                "--parser: overparsing is a whole number above 0, and case_insensitive is 0 or 1."
            )
        try:
            from bllipparser import RerankingParser
        except ImportError as error:
            raise TablesumError(
                f"The BLLIP parser is not installed ({error}). In the checkout, run "
                '`make install-bllip`, or `pip install ".[bllip]"`.'
            ) from None
        folder = bllip_model.find(model)
        if not _loaded:
            _loaded[folder] = RerankingParser()
            _loaded[folder].load_parser_model(str(folder))
        if folder not in _loaded:
            raise TablesumError("BLLIP can load only one model in a process. Start another.")
        self._parser = _loaded[folder]
        self._parser.set_parser_options(
            overparsing=int(overparsing), case_insensitive=case_insensitive == "1", nbest=1
        )

    def parse(self, words: Sequence[str]) -> str | None:
        if not words:  # BLLIP would crash the process.
            return None
        parses = self._parser.parse(list(map(escape, words)), rerank=False)
        return str(parses[0].ptb_parse) if len(parses) else None
