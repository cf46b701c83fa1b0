PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test quick lint scenarios acceptance benchmarks constraints

demo: $(INSTALLED)  ## Simulate a hospital and run every study on it.
	$(BIN)/readmit demo

test: lint  ## Everything but the scenarios and the acceptance checks.
	$(BIN)/pytest --numprocesses=auto --dist=loadfile

quick: $(INSTALLED)  ## The tests to run after every change.
	$(BIN)/pytest --numprocesses=auto --dist=loadfile -m "not slow and not scenario and not acceptance"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

scenarios: $(INSTALLED)  ## Long stories, such as bad nights, damage and the tutorial. Run them before a release.
	$(BIN)/pytest --numprocesses=auto --dist=loadfile -m "scenario and not acceptance"

acceptance: $(INSTALLED)  ## Accuracy and scale, which are slow to measure. Prints its figures.
	$(BIN)/pytest -m acceptance --numprocesses=auto --dist=worksteal -rsP --durations=20

benchmarks: $(INSTALLED)  ## Time and memory beside baselines. For instance: ARGS="formats --size large".
	$(BIN)/python -m benchmarks $(ARGS)

constraints:  ## Pin again after a change to the dependencies. Needs uv.
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
