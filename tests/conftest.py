import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import tablesum_tf
from tablesum_tf.cli.main import main
from tablesum_tf.runtime import start_tensorflow
from tests import toy, toy_news

start_tensorflow()
settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpora():
    root = os.environ.get("TABLESUM_DATA")
    if not root or not Path(root).is_dir():
        pytest.skip("TABLESUM_DATA does not name a folder of corpora.")
    return Path(root).resolve()


@pytest.fixture(scope="session")
def toy_dir(tmp_path_factory):
    """A folder in which `mham_plus` has learned the toy task. Tests must not change it."""
    folder = tmp_path_factory.mktemp("toy") / "model"
    tablesum_tf.train(toy.rows(600), folder, max_steps=240, validate_every=120, **toy.SMALL)
    return folder


@pytest.fixture(scope="session")
def toy_model(toy_dir):
    return tablesum_tf.load(toy_dir)


@pytest.fixture(scope="session")
def news_dir(tmp_path_factory):
    """A folder in which `syntax_dynamic` has learned the made-up news. Tests must not change it."""
    folder = tmp_path_factory.mktemp("news") / "model"
    budget = {"max_steps": 200, "validate_every": 100}
    tablesum_tf.train(toy_news.stories(300), folder, **budget, **toy_news.SMALL)
    return folder


@pytest.fixture(scope="session")
def news_model(news_dir):
    return tablesum_tf.load(news_dir)


@pytest.fixture(scope="session")
def bundled():
    return tablesum_tf.load()


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its status, output and errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
