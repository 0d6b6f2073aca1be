PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test examples lint benchmarks

demo: .venv/installed
	$(BIN)/quakebench run demo

EXAMPLES := tests/docs/test_examples.py::test_a_page_runs_as_written

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --deselect $(EXAMPLES)

examples: .venv/installed-dev
	$(BIN)/pytest -n 2 $(EXAMPLES)

# About an hour. A benchmark that fails, as TMB's does without R, leaves the others to run.
THREADED := commands.py sweeps.py readers.py
SINGLE := vmd.py graph_wavenet.py window_features.py csep_tests.py "signal_test.py speed" tuners.py \
	"cox_process.py large" "cox_process.py tmb"
RUN_ONE = printf '\n== %s\n' "$$each"; $(BIN)/python benchmarks/$$each || status=1
benchmarks: .venv/installed-dev
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[benchmarks]"
	@status=0; for each in $(THREADED); do $(RUN_ONE); done; \
	export OMP_NUM_THREADS=1; for each in $(SINGLE); do $(RUN_ONE); done; exit $$status

# mypy and import-linter cannot follow an editable install, so they check the import tree, assembled in a new folder.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build && tree=$$(mktemp -d build/tree.XXXXXX) && trap 'rm -rf "$(CURDIR)/$$tree"' EXIT && \
	cp -R framework $$tree/quakebench && cp -R plugins conf experiments $$tree/quakebench && cd $$tree && \
	../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache quakebench && \
	../../$(BIN)/lint-imports --no-cache ../../pyproject.toml

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
