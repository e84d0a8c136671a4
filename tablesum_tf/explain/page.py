"""The page of `tablesum explain`: each summary beside its source. It loads nothing from outside."""

import base64
import functools
import hashlib
import itertools
import json
from collections.abc import Collection, Iterator, Sequence
from html import escape
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.documents.selector.choosing import Selection
from tablesum_tf.documents.selector.preprocessor import Extract
from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling.preprocessor import Position, Preprocessor, Summary, Trace
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.text.tokens import locate

_HELP = (
    "Point at a word, or reach it with Tab and the arrow keys. Blue shows where the model looked, "
    "and an outline the source of a copy. A bar shows how far a gate is open. "
    '<span class="copied">Copied words</span> are underlined, and '
    '<span class="unsupported">numbers that no cell backs</span> are red.'
)
_EXTRACT_HELP = (
    "The bluer a word, the likelier the model finds it in a summary; point at one for the figure. "
    '<span class="copied">Kept words</span> are underlined, <del>cut words</del> are struck out, '
    "and a note says why a sentence could not be chosen."
)


def render(model: Summarizer[Any], sources: Sequence[Any]) -> str:
    """Every text of the user's is escaped here, and the policy lets only our own script run."""
    summaries = model.generate(sources)
    traces = model.traces(summaries)
    if any(summary.steps for summary in summaries) and not any(traces):
        raise TablesumError(f"{model.name} has no attention to show. Use a trained network.")
    sections = map(functools.partial(_section, model.preprocessor), summaries, traces)
    assets = resources.files(__package__)
    style, script = (assets.joinpath(f"page.{kind}").read_text("utf-8") for kind in ("css", "js"))
    sha256 = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{sha256}'"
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
<h1>Where each word came from <small>{escape(model.name)}</small></h1>
<p>{_EXTRACT_HELP if isinstance(summaries[0], Extract) else _HELP}</p>
{"".join(sections)}
<script>{script}</script>
</body>
</html>
"""


def _section(preprocessor: Preprocessor[Any], summary: Summary[Any], trace: Trace | None) -> str:
    heading = f"<h2>{escape(str(summary.source.id))}</h2>"
    heading += "".join(f'<p class="warning">{escape(m)}</p>' for m in summary.warnings.values())
    if trace is None:
        return f"<section>{heading}<p>The summary is empty.</p></section>\n"
    if isinstance(summary, Extract) and summary.selection:
        article = " ".join(_article(summary.selection, trace))
        return f"""<section>{heading}
<div class="output"><p class="summary" dir="auto">{escape(summary.text)}</p></div>
<p class="source" dir="auto">{article}</p>
</section>
"""
    unsupported = preprocessor.details(summary, trace).get("unsupported", ())
    data = {
        "attention": _percentages(trace.attention),
        "gates": {name: _percentages(values) for name, values in trace.gates.items()},
        "copying": None if trace.copying is None else _percentages(trace.copying),
        "origins": trace.origins,
    }
    return f"""<section data-trace="{escape(json.dumps(data, separators=(",", ":")))}">{heading}
<div class="output"><p class="summary" dir="auto">{"".join(_words(summary, trace, unsupported))}</p>
<dl class="readout" aria-live="polite"></dl></div>
{_source(preprocessor.positions(summary))}
</section>
"""


def _article(selection: Selection, trace: Trace) -> Iterator[str]:
    """Each sentence, with every token's chance and fate."""
    text, spans = selection.article.text, selection.article.spans
    chances, kept = _percentages(trace.attention[0]), trace.gates["Kept"][0]
    for number, (start, end, _) in enumerate(selection.article.sentences):
        tokens, is_chosen = [], kept[start:end].any()
        for at in range(start, end):
            tag = "del" if is_chosen and not kept[at] else "span"
            space = " " * (at > start and spans[at][0] > spans[at - 1][1])
            kind, word = "position" + " copied" * bool(kept[at]), escape(text[slice(*spans[at])])
            tokens.append(
                f'{space}<{tag} class="{kind}" title="{chances[at]}%" '
                f'style="--attention:{chances[at] / 100}">{word}</{tag}>'
            )
        note = selection.reason_against(number)
        yield "".join(tokens) + f' <small class="note">[{note}]</small>' * bool(note)


def _percentages(values: NDArray[np.float32]) -> Any:
    return np.rint(100 * values).astype(int).tolist()


def _words(summary: Summary[Any], trace: Trace, unsupported: Collection[str]) -> Iterator[str]:
    text, spans, position = summary.text, locate(summary.tokens, summary.text), 0
    for number, (start, end) in enumerate(spans):
        if start < end:
            classes = "word" + " copied" * (trace.origins[number] is not None)
            classes += " unsupported" * (text[start:end] in unsupported)
            yield escape(text[position:start])
            yield f'<span class="{classes}" tabindex="0" data-token="{number}">'
            yield f"{escape(text[start:end])}</span>"
            position = end
    yield escape(text[position:])


def _source(positions: Sequence[Position]) -> str:
    if not any(each.label for each in positions):
        words = (
            f'<span class="position">{_cell("span", 0, each.cells[0][1])}</span>'
            for each in positions
        )
        return f'<p class="source" dir="auto">{" ".join(words)}</p>'
    names = list(dict.fromkeys(name for each in positions for name, _ in each.cells.values()))
    rows = []
    for each in positions:
        cells = {name: _cell("td", at, text) for at, (name, text) in each.cells.items()}
        row = "".join(cells.get(name, "<td></td>") for name in names)
        rows.append(f'<tr class="position"><th scope="row">{escape(each.label)}</th>{row}</tr>')
    headings = "".join(f'<th scope="col">{escape(name)}</th>' for name in names)
    head = [f"<tr><td></td>{headings}</tr>"] if any(names) else []
    return f'<div class="source"><table>{"".join(itertools.chain(head, rows))}</table></div>'


def _cell(tag: str, number: int, text: str) -> str:
    return f'<{tag} data-cell="{number}" dir="auto">{escape(text)}</{tag}>'
