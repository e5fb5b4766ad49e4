PYTHON ?= python3
BIN := .venv/bin
# The tests run side by side, with servers and browsers, so more threads would only wait.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest

.PHONY: install run test lint starter

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/python -m pip install -r requirements-dev.txt
	touch $@

run: install
	$(BIN)/odm serve

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	sh tests/install_programs.sh
	$(PYTEST) --ignore tests/browser --numprocesses 2 --dist loadfile
	$(PYTEST) tests/browser

starter: install
	$(BIN)/python -m odm.learning.starter
	$(BIN)/python -m odm.learning.image_starter
	$(BIN)/python -m odm.analysis.embedding_map
