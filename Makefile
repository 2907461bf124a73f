# The targets need only Python 3.11 or later. They install the rest into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo docs hooks lint test

demo: .venv/installed
	mkdir -p build
	$(BIN)/termwise train sample/train.csv -o build/demo.termwise
	$(BIN)/termwise evaluate build/demo.termwise sample/test.csv --report build/demo.html
	$(BIN)/termwise predict build/demo.termwise sample/test.csv --reasons 3 -o build/demo.csv
	head -n 5 build/demo.csv
	$(BIN)/termwise explain build/demo.termwise "我的快递还没到, where is my parcel?"

# Any warning, such as a broken link or a malformed docstring, fails the build.
docs: .venv/installed-dev
	rm -rf build/site docs/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	@echo "The manual is at build/site/docs/index.html"

hooks: .venv/installed-dev
	$(BIN)/pre-commit install

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Tests run in parallel, where BLAS's idle threads would only spin.
test: export OPENBLAS_NUM_THREADS = 1
# The second run repeats the kernels' tests with every index checked.
test: lint docs
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n auto --maxprocesses 4 -m kernels -k "not plain"

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
