PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# An editable install compiles nothing, and start-up is slow without bytecode.
COMPILE_BYTECODE := $(BIN)/python -m compileall -q ptodialect verifiers printers

.PHONY: example test lint generated clean

example: $(VENV)/installed
	$(BIN)/pto-opt --verify docs/examples/vector_add.mlir
	@echo "The example is valid. To use pto-opt and pto-run: . $(BIN)/activate"

test: $(VENV)/installed-dev
	$(BIN)/pytest -n 2

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

generated: $(VENV)/installed-dev
	$(BIN)/python -m ptodialect.cli.indexes
	$(BIN)/python -m ptodialect.cli.reference docs
	$(BIN)/python -m ptodialect.python.builders.stub

clean:
	rm -rf .venv build dist *.egg-info .*_cache .hypothesis

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "ptodialect needs Python 3.11 or later: make PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@$(COMPILE_BYTECODE)
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@$(COMPILE_BYTECODE)
	@touch $@ $(VENV)/installed
