PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test screenshots requirements benchmark forward

run: .venv/installed
	$(BIN)/recsys app

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

screenshots: .venv/installed-dev
	$(BIN)/python -m docs.take_screenshots

# The pinned list that a host installs.
requirements: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make requirements" pyproject.toml --output-file requirements.txt

# The peers get an environment of their own. MOVIELENS is the path of MovieLens 100K's u.data.
benchmark: .venv/installed-dev
	$(BIN)/uv venv --quiet --allow-existing .venv/peers
	$(BIN)/uv pip install --quiet --python .venv/peers --editable . --group benchmarks
	.venv/peers/bin/python -m benchmarks.peers "$(MOVIELENS)"

# DATA is the folder of public data sets that docs/performance.md lists.
forward: .venv/installed-dev
	$(BIN)/uv venv --quiet --allow-existing .venv/forward-peers
	$(BIN)/uv pip install --quiet --python .venv/forward-peers --group forward-peers
	$(BIN)/python -m benchmarks.forward "$(DATA)" --peers .venv/forward-peers/bin/python

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --requirement requirements.txt --editable ".[dev]"
	touch $@
