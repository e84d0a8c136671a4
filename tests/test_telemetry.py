"""ONNX Runtime's telemetry is off before it is imported. Only a stand-in for it is imported."""

import os
import re
import subprocess
import sys

import pytest

from tests.toy import ROOT

STAND_IN = """
import os

print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
os._exit(0)
"""


@pytest.mark.parametrize("given", [{}, {"ORT_DISABLE_TELEMETRY": "0"}])
@pytest.mark.parametrize(
    "arguments",
    [
        ["-c", "import tablesum_tf; tablesum_tf.load()"],
        ["-c", "import tablesum_tf.backends.conversion"],
        ["-m", "tablesum_tf", "summarize", f"--input={ROOT / 'examples' / 'story.txt'}"],
    ],
)
def test_telemetry_is_off_when_onnx_runtime_is_imported(tmp_path, arguments, given):
    (tmp_path / "onnxruntime.py").write_text(STAND_IN)
    environment = {name: text for name, text in os.environ.items() if not name.startswith("ORT_")}
    environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(ROOT)])
    result = subprocess.run(
        [sys.executable, *arguments],
        env=environment | given,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (result.stdout, result.stderr) == ("1\n", "")


def test_only_the_backends_import_onnx_runtime_or_tf2onnx():
    statement = re.compile(r"^\s*(import|from) (onnxruntime|tf2onnx)\b", re.MULTILINE)
    sources = [*ROOT.glob("tablesum_tf/**/*.py"), *ROOT.glob("experiments/**/*.py")]
    folders = {path.parent for path in sources if statement.search(path.read_text("utf-8"))}
    assert folders == {ROOT / "tablesum_tf" / "backends"}
