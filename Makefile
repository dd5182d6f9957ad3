PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The torch that the figures were measured with. Where it has no wheel, as on macOS 13, the
# install below takes the newest one that has.
TORCH := torch==2.13.0
PYTEST := -m pytest -n auto --maxprocesses 4

.PHONY: demo install test lint test-lowest

demo: install
	$(BIN)/konkyo demo

install: $(VENV)/installed

test: lint
	$(BIN)/python $(PYTEST)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests, with each direct dependency at its lower bound. Use Python 3.11, the lowest too.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	grep -oE '"[a-z0-9-]+(\[[a-z0-9]+\])?>=[0-9.]+"' pyproject.toml \
	    | sed -E 's/"//g; s/\[.*\]//; s/>=/==/' > .venv-lowest/bounds.txt
	.venv-lowest/bin/python -m pip install -c .venv-lowest/bounds.txt -e '.[dev]'
	.venv-lowest/bin/python $(PYTEST)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$@ -m pip install --no-deps $(TORCH) || echo "There is no $(TORCH) here, so another is used."

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e '.[dev]'
	touch $@ $(VENV)/installed
