BIN := .venv/bin
# An environment has this file only if the right Python made it. Any other is built afresh.
PYTHON := bin/python$(shell cat .python-version)
PYTEST := $(BIN)/python -m pytest
BOTH_CORES := -n 2 --dist loadgroup
LESSONS := $(PYTEST) --nbval-lax --nbval-current-env --nbval-cell-timeout=900 tutorials

.PHONY: lab setup lint test test-quick test-full lessons book papers bench

lab: setup
	$(BIN)/stan-irt-tutor

setup: .venv/ready

.venv/$(PYTHON) .bench/$(PYTHON):
	python=$$(sh scripts/find_python.sh) && "$$python" -m venv --clear $(@:/$(PYTHON)=)

.venv/ready: pyproject.toml .venv/$(PYTHON)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-quick: setup
	$(PYTEST) $(BOTH_CORES) -m 'not slow and not full'

test: setup lint
	$(LESSONS)
	$(PYTEST) $(BOTH_CORES) -m 'not full'

# What `test` leaves out: the studies, both engines, installs, the Windows build under Wine, and the
# course after setup and with no CmdStan.
test-full: setup
	$(PYTEST) $(BOTH_CORES) -m full
	$(LESSONS)
	STAN_IRT_TUTOR_ENGINE=embedded $(LESSONS)

lessons: setup
	PATH="$(CURDIR)/$(BIN):$$PATH" python scripts/run_lessons.py $(ONLY)

book: setup
	$(BIN)/python -m mkdocs build --strict

papers: setup
	$(BIN)/python benchmarks/papers.py

bench: .bench/ready
	MPLBACKEND=agg .bench/bin/python benchmarks/run.py $(ONLY)

.bench/ready: pyproject.toml .bench/$(PYTHON)
	.bench/bin/python -m pip install --quiet --editable . edstan pymc nutpie numpyro
	touch $@
