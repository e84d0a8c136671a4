"""Draws attention and gates as labelled heatmaps (Jain et al., Figure 3)."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from tablesum_tf.data import PathLike
from tablesum_tf.errors import TablesumError
from tablesum_tf.io import files
from tablesum_tf.modeling.preprocessor import Panel
from tablesum_tf.modeling.summarizer import Summarizer

# In inches: a cell, a character of a label, and the gap between panels.
_CELL, _CHARACTER, _GAP = 0.22, 0.085, 0.7
_LONGEST_LABEL, _MARK = 32, "#e07000"
_MAX_LABELS = 200  # Beyond this the cells shrink, and only every nth is labelled.


def render_array(panels: Sequence[Panel]) -> NDArray[np.uint8]:
    """Draws panels that share their rows side by side, as `(height, width, 3)` pixels."""
    rows = panels[0].rows
    left = _label_room(rows)
    bottom = _label_room([label for panel in panels for label in panel.columns])
    height = _extent(rows)
    spans = [max(_extent(panel.columns), len(panel.title) * _CHARACTER) for panel in panels]
    width = left + sum(spans) + _GAP * len(panels) + 0.3
    figure = Figure((width, bottom + height + 0.45), dpi=100)

    def box(start: float, span: float) -> tuple[float, float, float, float]:
        total = figure.get_figheight()
        return start / width, bottom / total, span / width, height / total

    start = left
    for index, (panel, span) in enumerate(zip(panels, spans, strict=True)):
        axes = figure.add_axes(box(start, _extent(panel.columns)))
        image = axes.imshow(
            panel.values, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest"
        )
        for row, column in panel.marks:
            axes.add_patch(
                Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, color=_MARK, lw=2)
            )
        axes.set_title(panel.title, loc="left", fontsize=10)
        # parse_math=False: a label such as "$5 or $6" is text, not a formula.
        axes.set_xticks(*_ticks(panel.columns), rotation=90, fontsize=9, parse_math=False)
        axes.set_yticks(*_ticks(rows if index == 0 else []), fontsize=9, parse_math=False)
        start += span + _GAP / 2
    figure.colorbar(image, figure.add_axes(box(start, 0.12)))

    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def in_parts(panel: Panel, size: int) -> Iterator[Panel]:
    """Of `size` columns each, which stay legible in a small picture."""
    for start in range(0, len(panel.columns), size):
        part = slice(start, start + size)
        marks = [(row, at - start) for row, at in panel.marks if start <= at < start + size]
        yield panel._replace(columns=panel.columns[part], values=panel.values[:, part], marks=marks)


def write_heatmap(model: Summarizer[Any], source: Any, path: PathLike) -> None:
    (summary,) = model.traced(model.summarize([source]))
    if (trace := summary.trace) is None:
        cause = model.name if summary.steps else "An empty summary"
        raise TablesumError(f"{cause} has no attention to draw. Leave out --heatmap.")
    with files.atomic_file(path) as stream:
        imsave(cast(Any, stream), render_array(model.panels(summary, trace)), format="png")


def _extent(labels: Sequence[str]) -> float:
    return _CELL * min(max(len(labels), 1), _MAX_LABELS)


def _label_room(labels: Sequence[str]) -> float:
    return 0.3 + _CHARACTER * min(max(map(len, labels), default=0), _LONGEST_LABEL)


def _ticks(labels: Sequence[str]) -> tuple[range, list[str]]:
    positions = range(0, len(labels), 1 + max(len(labels) - 1, 0) // _MAX_LABELS)
    return positions, [_shorten(labels[position]) for position in positions]


def _shorten(label: str) -> str:
    label = label.replace("\n", "\N{PILCROW SIGN}")
    if len(label) <= _LONGEST_LABEL:
        return label
    return label[: _LONGEST_LABEL - 1] + "\N{HORIZONTAL ELLIPSIS}"
