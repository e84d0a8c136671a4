"""Reads JSON Lines, or one JSON document, as rows."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from tablesum_tf.errors import TablesumError
from tablesum_tf.readers.rows import Row, refuse_repeats
from tablesum_tf.readers.text_file import first_line


def starts_with_object(stream: IO[str]) -> bool:
    return re.match(r'\{\s*"', first_line(stream)) is not None


def json_rows(stream: IO[str], name: str) -> Iterator[Row]:
    """Reads an object a line, or else one JSON document: an object or a list of them."""
    start = first_line(stream)
    if start.startswith("[") or (not start.endswith("}") and _count_openings(stream) == 1):
        document = _parse_json(stream.read(), name, 1)
        for number, value in enumerate(document if start.startswith("[") else [document], 1):
            yield Row.of(value, f"{name}, item {number}")
        return
    for number, line in enumerate(stream, 1):
        if line.strip():
            yield Row.of(_parse_json(line.rstrip(), name, number), f"{name}, line {number}")


def _count_openings(stream: IO[str]) -> int:
    """How many lines open an object at the margin. Rewinds the stream."""
    count = sum(line.startswith("{") for line in iter(stream.readline, ""))
    stream.seek(0)
    return count


def _parse_json(text: str, name: str, line: int) -> Any:
    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(value := dict(pairs)) < len(pairs):
            refuse_repeats([key for key, _ in pairs], f"{name}, line {line}")
        return value

    try:
        return json.loads(text, object_pairs_hook=as_object)
    except TablesumError:
        raise
    except json.JSONDecodeError as error:
        place, cause = f"line {line + error.lineno - 1}", f"{error.msg}, column {error.colno}"
    except (ValueError, RecursionError):
        place, cause = f"line {line}", "nested too deeply, or a number too long"
    raise TablesumError(f"{name}, {place}: not valid JSON ({cause}). Write one object a line.")
