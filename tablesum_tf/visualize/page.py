"""The page of `tablesum explain`: each summary beside its source. It loads nothing from outside."""

import base64
import dataclasses
import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.modeling.summarizer import Spot, Steps, Trace, flatten
from tablesum_tf.readers.values import RowId
from tablesum_tf.text.tokens import locate

_HELP = (
    "Point at a word, or reach it with Tab and the arrow keys. Blue shows where the model looked, "
    "and an outline the source of a copy. A bar shows how far a gate is open. "
    '<span class="copied">Copied words</span> are underlined, and '
    '<span class="unsupported">numbers that no cell backs</span> are red.'
)


@dataclasses.dataclass(frozen=True)
class Section:
    id: RowId
    text: str
    steps: Steps
    trace: Trace | None
    details: Mapping[str, Any]


def render(model: str, sections: Sequence[Section]) -> str:
    """Every text of the user's is escaped here, and the policy lets only our own script run."""
    assets = resources.files(__package__)
    style, script = (assets.joinpath(f"page.{kind}").read_text("utf-8") for kind in ("css", "js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Where each word came from</title>
<style>{style}</style>
</head>
<body>
<h1>Where each word came from <small>{escape(model)}</small></h1>
<p>{_HELP}</p>
{"".join(map(_section, sections))}
<script>{script}</script>
</body>
</html>
"""


def _section(section: Section) -> str:
    heading = f"<h2>{escape(str(section.id))}</h2>"
    if (trace := section.trace) is None:
        return f"<section>{heading}<p>The summary is empty.</p></section>\n"
    data = {
        "attention": _percentages(trace.attention),
        "gates": {name: _percentages(values) for name, values in trace.gates.items()},
        "copying": None if trace.copying is None else _percentages(trace.copying),
        "origins": trace.origins,
    }
    return f"""<section data-trace="{escape(json.dumps(data, separators=(",", ":")))}">{heading}
<div class="output"><p class="summary" dir="auto">{"".join(_words(section, trace))}</p>
<dl class="readout" aria-live="polite"></dl></div>
{_source(trace.spots)}
</section>
"""


def _percentages(values: NDArray[np.float32]) -> Any:
    return np.rint(100 * values).astype(int).tolist()


def _words(section: Section, trace: Trace) -> Iterator[str]:
    text, spans = section.text, locate(flatten(section.steps), section.text)
    unsupported, position = set(section.details.get("unsupported", ())), 0
    for number, (start, end) in enumerate(spans):
        if start < end:
            classes = "word" + " copied" * (trace.origins[number] is not None)
            classes += " unsupported" * (text[start:end] in unsupported)
            yield escape(text[position:start])
            yield f'<span class="{classes}" tabindex="0" data-token="{number}">'
            yield f"{escape(text[start:end])}</span>"
            position = end
    yield escape(text[position:])


def _source(spots: Sequence[Spot]) -> str:
    if not any(spot.label for spot in spots):
        words = (
            f'<span class="spot">{_cell("span", 0, spot.cells[0][1])}</span>' for spot in spots
        )
        return f'<p class="source" dir="auto">{" ".join(words)}</p>'
    names = list(dict.fromkeys(name for spot in spots for name, _ in spot.cells))
    rows = []
    for spot in spots:
        cells = {name: _cell("td", at, text) for at, (name, text) in enumerate(spot.cells)}
        row = "".join(cells.get(name, "<td></td>") for name in names)
        rows.append(f'<tr class="spot"><th scope="row">{escape(spot.label)}</th>{row}</tr>')
    headings = "".join(f'<th scope="col">{escape(name)}</th>' for name in names)
    head = [f"<tr><td></td>{headings}</tr>"] if any(names) else []
    return f'<div class="source"><table>{"".join(itertools.chain(head, rows))}</table></div>'


def _cell(tag: str, number: int, text: str) -> str:
    return f'<{tag} data-cell="{number}" dir="auto">{escape(text)}</{tag}>'
