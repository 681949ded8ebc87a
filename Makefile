PYTHON ?= python3
BIN := .venv/bin
LITE ?= .venv-lite
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: run lite test test-slow check

run: .venv/installed
	$(BIN)/python -m evalcore app

lite: $(LITE)/installed
	$(LITE)/bin/python -m evalcore app

test: .venv/installed-dev
	$(PYTEST) -m "not slow"

test-slow: .venv/installed-dev
	$(PYTEST) -m slow

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt requirements-lite.txt pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install -r requirements.txt
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/python -m pip install -r requirements-dev.txt
	touch $@

$(LITE)/installed: requirements-lite.txt
	$(PYTHON) -m venv $(LITE)
	$(LITE)/bin/python -m pip install -r requirements-lite.txt
	touch $@
