# Needs only Python 3.11 or later, git and make. Everything is installed into .venv.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PLUGINS := $(sort $(dir $(wildcard adapters-contrib/*/pyproject.toml)))
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test lint docs

run: $(VENV)/.runtime  ## a read-only scan; ARGS="~/src" narrows it
	@$(BIN)/cleanfw scan $(ARGS)

test: $(VENV)/.dev $(VENV)/.plugins  ## the core's tests, then each plugin's
	$(BIN)/pytest -q -n auto $(ARGS)
	set -e; for plugin in $(PLUGINS); do \
		(cd $$plugin && PATH="$(CURDIR)/$(VENV)/plugins/bin:$$PATH" pytest -q -n auto tests); \
	done

lint: $(VENV)/.dev $(VENV)/.plugins
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --python-executable $(VENV)/plugins/bin/python $(addsuffix src,$(PLUGINS))
	$(BIN)/lint-imports
	$(BIN)/python docs/generate.py --check

docs: $(VENV)/.runtime  ## rewrite the generated blocks
	$(BIN)/python docs/generate.py

$(VENV)/.runtime: pyproject.toml core/cleanfw/_disk/_native.c
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cleanfw needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.runtime
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@

# The plugins get an environment of their own, so that the core's tests see only the shipped adapters.
$(VENV)/.plugins: $(VENV)/.runtime $(addsuffix pyproject.toml,$(PLUGINS))
	$(PYTHON) -m venv $(VENV)/plugins
	$(VENV)/plugins/bin/python -m pip install --quiet --editable . $(addprefix --editable ,$(PLUGINS)) \
		hypothesis jsonschema pytest pytest-xdist types-pyyaml
	@touch $@
