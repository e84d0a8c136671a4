"""The page of `tablesum explain`: each summary beside its source. It loads nothing from outside."""

import base64
import collections
import hashlib
import json
from collections.abc import Iterator, Sequence
from html import escape
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.documents.selector.choosing import Selection
from tablesum_tf.documents.selector.preprocessor import Extract
from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling.preprocessor import Evidence, Position, Summary, Trace
from tablesum_tf.modeling.summarizer import NeuralSummarizer, Summarizer
from tablesum_tf.text.tokens import locate

_KEYS = (
    "Point at a word to see its source. Tab goes to the next report, N to the next with a warning, "
    "and the arrow keys from word to word. "
)
_TEMPLATE_HELP = (
    "An outline shows the cell behind a word, and dashes the cells that it was computed from. "
    '<span class="copied">Values from this table</span> are underlined.'
)
_NETWORK_HELP = (
    "Blue shows where the model looked, an outline the cell "
    "behind a word, and dashes the cells that it was computed from. A bar shows how far a gate is "
    'open. <span class="copied">Copied words</span> are underlined, and '
    '<span class="unsupported">numbers that no cell backs</span> are red.'
)
_EXTRACT_HELP = (
    "The bluer a word, the likelier the model finds it in a summary; point at one for the figure. "
    '<span class="copied">Kept words</span> are underlined, <del>cut words</del> are struck out, '
    "and a note says why a sentence could not be chosen."
)


def render(model: Summarizer[Any], sources: Sequence[Any], total: int) -> str:
    """`sources` are the first of `total`. Every text of the user's is escaped here, and the policy
    lets only our own script run."""
    summaries = model.traced(model.summarize(sources))
    if any(each.steps for each in summaries) and not any(each.trace for each in summaries):
        raise TablesumError(f"{model.name} has no attention to show. Use a trained network.")
    sections = (_section(model, *pair) for pair in enumerate(summaries))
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
<p>{_help(model, summaries[0])}</p>
{_overview(summaries, total)}
{"".join(sections)}
<script>{script}</script>
</body>
</html>
"""


def _help(model: Summarizer[Any], summary: Summary[Any]) -> str:
    if isinstance(summary, Extract):
        return _EXTRACT_HELP
    return _KEYS + (_NETWORK_HELP if isinstance(model, NeuralSummarizer) else _TEMPLATE_HELP)


def _overview(summaries: Sequence[Summary[Any]], total: int) -> str:
    """How many there are, and a link to each doubtful one, by the kind of its warning."""
    links = collections.defaultdict(list)
    for number, each in enumerate(summaries):
        for kind in dict.fromkeys(warning.kind for warning in each.warnings):
            name = escape(str(each.source.id))
            links[kind].append(f'<a href="#report-{number}" tabindex="-1">{name}</a>')
    shown, doubted = len(summaries), sum(bool(each.warnings) for each in summaries)
    count = f"This page shows the first {shown} of {total} reports; --max_rows changes that."
    count = count if total > shown else f"Reports: {shown}."
    if not doubted:
        return f"<nav><p>{count} None has a warning.</p></nav>"
    kinds = (f"<li>{kind} ({len(each)}): {', '.join(each)}</li>" for kind, each in links.items())
    return f"""<nav><p>{count} <strong class="warning">With a warning: {doubted}.</strong>
<label><input type="checkbox" id="only"> Show only those</label></p>
<ul tabindex="-1">{"".join(kinds)}</ul></nav>"""


def _section(model: Summarizer[Any], number: int, summary: Summary[Any]) -> str:
    start = f'<section id="report-{number}" class="{"doubtful" if summary.warnings else "sound"}"'
    heading = f"<h2>{escape(str(summary.source.id))}</h2>" + "".join(
        f'<p class="warning">{each.kind}: {escape(each.message)}</p>' for each in summary.warnings
    )
    if (trace := summary.trace) is None:
        return f'{start} tabindex="0">{heading}<p>The summary is empty.</p></section>\n'
    if isinstance(summary, Extract) and summary.selection:
        article = " ".join(_article(summary.selection, trace))
        return f"""{start} tabindex="0">{heading}
<div class="output"><p class="summary" dir="auto">{escape(summary.text)}</p></div>
<p class="source" dir="auto" tabindex="-1">{article}</p>
</section>
"""
    evidence = model.evidence(summary, trace)
    data = {
        "attention": _percentages(trace.sources()),
        "gates": {name: _percentages(values) for name, values in trace.gates.items()},
        "copying": None if trace.copying is None else _percentages(trace.copying),
        "evidence": [each[:3] for each in evidence],
    }
    return f"""{start} data-trace="{escape(json.dumps(data, separators=(",", ":")))}">{heading}
<div class="output"><p class="summary" dir="auto">{"".join(_words(summary, trace, evidence))}</p>
<dl class="readout" aria-live="polite"></dl></div>
{_source(model.preprocessor.positions(summary))}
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


def _words(summary: Summary[Any], trace: Trace, evidence: Sequence[Evidence]) -> Iterator[str]:
    text, spans, position = summary.text, locate(summary.tokens, summary.text), 0
    for number, (start, end) in enumerate(spans):
        if start < end:
            classes = "word" + " copied" * (trace.origins[number] is not None)
            classes += " unsupported" * evidence[number].is_unsupported
            yield escape(text[position:start])
            yield f'<span class="{classes}" tabindex="{-bool(position)}" data-token="{number}">'
            yield f"{escape(text[start:end])}</span>"
            position = end
    yield escape(text[position:])


def _source(positions: Sequence[Position]) -> str:
    if not any(each.label for each in positions):
        words = (
            f'<span class="position">{_cell("span", 0, each.cells[0][1])}</span>'
            for each in positions
        )
        return f'<p class="source" dir="auto" tabindex="-1">{" ".join(words)}</p>'
    names = list(dict.fromkeys(name for each in positions for name, _ in each.cells.values()))
    rows = []
    for each in positions:
        cells = {name: _cell("td", at, text) for at, (name, text) in each.cells.items()}
        row = "".join(cells.get(name, "<td></td>") for name in names)
        rows.append(f'<tr class="position"><th scope="row">{escape(each.label)}</th>{row}</tr>')
    headings = "".join(f'<th scope="col">{escape(name)}</th>' for name in names)
    head = [f"<tr><td></td>{headings}</tr>"] if any(names) else []
    return f'<div class="source" tabindex="-1"><table>{"".join(head + rows)}</table></div>'


def _cell(tag: str, number: int, text: str) -> str:
    shown = escape(text) or '<em class="warning">blank</em>'
    return f'<{tag} data-cell="{number}" dir="auto">{shown}</{tag}>'
