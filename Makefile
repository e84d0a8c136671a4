PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
SPLIT ?= paper
CORPUS ?= cnn
MAX_SOURCE ?=
PRESET ?= cpu
MODELS ?=
FLAGS ?=

.PHONY: demo install install-benepar install-bllip test lint reproduce-weathergov reproduce-cnndm \
	reproduce-e2e benchmark docs

demo: install
	$(BIN)/tablesum summarize --input=examples/forecast.csv --heatmap=runs/demo/heatmap.png
	@echo "The heatmap is runs/demo/heatmap.png"

install: .venv/installed

.venv/installed: setup.py
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --editable ".[dev]"
	touch $@

# Each parser's target installs its library, then its model.
install-benepar: install
	$(PIP) --editable ".[benepar]"
	USE_TF=0 $(BIN)/python -c "import benepar; benepar.download('benepar_en3', raise_on_error=True)"

install-bllip: install
	$(PIP) --editable ".[bllip]"
	$(BIN)/python -m tablesum_tf.documents.parsers.bllip_model

test: install
	$(BIN)/python -m pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reproduce-weathergov: install
	$(BIN)/python -m experiments.reproduce_weathergov --split=$(SPLIT) --preset=$(PRESET) \
		$(if $(MODELS),--models="$(MODELS)") $(FLAGS)

reproduce-cnndm: install
	$(BIN)/python -m experiments.reproduce_cnndm --corpus=$(CORPUS) --preset=$(PRESET) \
		$(if $(MODELS),--models="$(MODELS)") $(if $(MAX_SOURCE),--max_source=$(MAX_SOURCE)) $(FLAGS)

reproduce-e2e: install
	$(BIN)/python -m experiments.reproduce_e2e $(if $(MODELS),--models="$(MODELS)") $(FLAGS)

benchmark: install
	$(BIN)/python -m experiments.benchmark $(FLAGS)

# Rewrites the tables of figures in the docs from experiments/results.
docs: install
	$(BIN)/python -m experiments.update_docs
