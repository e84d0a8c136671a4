"""The shape of the project: its imports, its docs and its wheel."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys

from experiments import provenance, update_docs
from tablesum_tf import config
from tests.toy import EXAMPLE, ROOT

PACKAGE = ROOT / "tablesum_tf"
# Each may import only those after it.
ORDER = """__main__ cli __init__ research api training export explain datasets loading backends
    tables documents modeling decoding layers metrics io text config runtime options data
    errors""".split()


def test_imports_point_one_way():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                ours = [alias.name for alias in node.names if alias.name.startswith("tablesum_tf")]
                assert not ours or (own, ours) == ("cli", ["tablesum_tf"]), f"{path} imports {ours}"
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tablesum_tf"):
                for name in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    assert ORDER.index(name) >= ORDER.index(own), f"{path} imports {name}"
                    assert {own, name} != {"tables", "documents"}, f"{path} imports {name}"


def test_no_layer_or_model_knows_about_weather():
    weather = re.compile(
        r"(?<![a-z])(weather|temperature|wind(?!ow)|gust|rain|snow|sky|forecast)", re.I
    )
    folders = ("layers", "tables", "modeling", "decoding", "training")
    sources = [path for folder in folders for path in (PACKAGE / folder).rglob("*.py")]
    assert sources
    assert not [path.name for path in sources if weather.search(path.read_text("utf-8"))]


def test_the_docs_figures_are_those_of_the_result_files():
    for page in update_docs.PAGES:
        text = page.read_text("utf-8")
        assert "<!-- results:" in text
        assert update_docs.updated(text) == text, "Run `make docs`."


def test_every_result_is_of_a_clean_commit():
    commits = {
        path.name: json.loads(path.read_text("utf-8"))["commit"]
        for path in provenance.RESULTS.glob("*.json")
    }
    assert commits
    assert not [name for name, commit in commits.items() if not provenance.is_clean(commit)]


def test_the_docs_list_every_setting():
    text = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert not [n for group in config.GROUPS for n in group.names() if f"`--{n}`" not in text]


def test_the_wheel_works_outside_the_checkout_and_starts_quietly(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(PACKAGE, source / "tablesum_tf")
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run([*pip, "--no-build-isolation", f"--target={site}", source], check=True)
    assert (site / "tablesum_tf" / "datasets" / "region-split.json").exists()
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TF_")}
    result = subprocess.run(
        [sys.executable, site / "bin" / "tablesum", "summarize", "--input=-"],
        input=EXAMPLE.read_text(),
        cwd=tmp_path,
        env={**environment, "PYTHONPATH": str(site), "LC_ALL": "C", "TF_ENABLE_ONEDNN_OPTS": "1"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "high near" in result.stdout
