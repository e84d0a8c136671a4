"""Runs a model's stored graphs on ONNX Runtime, without TensorFlow.

A graph holds no weights: it gets them from `weights.npz` when it is opened. So it is small, and
stays right when a run is extended.
"""

import hashlib
import json
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnxruntime

from tablesum_tf import config
from tablesum_tf.data import Arrays, digest
from tablesum_tf.io import files
from tablesum_tf.modeling.folder import StoredModel

GRAPHS = "graphs.json"
GRAPH_VERSION = 1  # Raise it when stored graphs would fail, or give other results.


class OnnxBackend:
    """`graphs` are serialised ONNX models. Each is opened when it is first needed."""

    def __init__(self, graphs: Mapping[str, bytes], weights: Arrays) -> None:
        self._graphs, self._weights = graphs, weights
        self._values = [onnxruntime.OrtValue.ortvalue_from_numpy(w) for w in weights.values()]
        self._sessions: dict[str, Any] = {}
        self._opening = threading.Lock()

    def run(self, graph: str, batch: Arrays) -> Arrays:
        with self._opening:
            if graph not in self._sessions:
                self._sessions[graph] = self._open(self._graphs[graph])
        session = self._sessions[graph]
        outputs = session.run(None, {each.name: batch[each.name] for each in session.get_inputs()})
        return dict(zip((each.name for each in session.get_outputs()), outputs, strict=True))

    def _open(self, graph: bytes) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Whole batches run side by side instead.
        options.log_severity_level = 4
        options.add_external_initializers(list(self._weights), self._values)
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def weights(self) -> Arrays:
        return self._weights


def read_graphs(folder: Path, stored: StoredModel) -> dict[str, bytes]:
    """Raises LookupError, with the cause, unless `folder` has whole graphs of this very model."""
    if not (folder / GRAPHS).exists():
        raise LookupError("has no ONNX graph")
    try:
        index = json.loads((folder / GRAPHS).read_bytes())
        graphs = {name: (folder / f"{name}.onnx").read_bytes() for name in index["graphs"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise LookupError("has a damaged ONNX graph") from None
    if index != _index(graphs, stored):
        raise LookupError("has an ONNX graph that is stale or damaged")
    return graphs


def write_graphs(folder: Path, graphs: Mapping[str, bytes], stored: StoredModel) -> None:
    for name, graph in graphs.items():
        with files.atomic_file(folder / f"{name}.onnx") as stream:
            stream.write(graph)
    files.write_json(folder / GRAPHS, _index(graphs, stored))


def _index(graphs: Mapping[str, bytes], stored: StoredModel) -> dict[str, Any]:
    """Ties the graphs to all that shaped them. Settings that `load` takes are not among that."""
    free = {name for group in config.ADJUSTABLE for name in group.names()}
    free.add("free_text")  # It shapes only the parts, which have their own digests.
    settings = {k: v for k, v in stored.config["settings"].items() if k not in free}
    shapes = {name: [array.shape, array.dtype.name] for name, array in stored.weights.items()}
    return {
        "graph_version": GRAPH_VERSION,
        "model": digest([settings, stored.config["parts"], shapes]),
        "graphs": {name: hashlib.sha256(graph).hexdigest() for name, graph in graphs.items()},
    }
