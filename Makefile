PYTHON ?= python3
BIN := .venv/bin
SPLIT ?= paper
PRESET ?= cpu
MODELS ?=
FLAGS ?=

.PHONY: demo install test lint reproduce-weathergov docs

demo: install
	$(BIN)/tablesum summarize --input=examples/forecast.csv --heatmap=runs/demo/heatmap.png
	@echo "The heatmap is runs/demo/heatmap.png"

install: .venv/installed

.venv/installed: setup.py
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@

test: install
	$(BIN)/python -m pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reproduce-weathergov: install
	$(BIN)/python -m experiments.reproduce_weathergov --split=$(SPLIT) --preset=$(PRESET) \
		$(if $(MODELS),--models="$(MODELS)") $(FLAGS)

# Rewrites the tables of figures in the docs from experiments/results.
docs: install
	$(BIN)/python -m experiments.update_docs
