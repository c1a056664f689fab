PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint envs/constraints.txt

.PHONY: run test lint test-slurm install

run: .venv/installed
	$(BIN)/celltrail demo

install: .venv/installed

test: lint
	$(BIN)/pytest --numprocesses auto --dist loadscope --quiet

lint: .venv/installed-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

test-slurm: .venv/installed-tests
	tests/slurm/with_slurm.sh $(BIN)/pytest --quiet tests/slurm

.venv/installed: pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	$(BIN)/python -m compileall -q workflow/celltrail
	touch $@

.venv/installed-tests: .venv/installed
	$(PIP) --editable '.[test,vendor,napari]'
	touch $@
