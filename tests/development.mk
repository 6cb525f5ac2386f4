# Targets for working on Agent Lab itself. A handout does not have this file.

.PHONY: test quick lint bench bench-site mutation severity windows lock

# Without saved bytecode, each process that a test or a benchmark starts would compile the engine again.
RUN := env -u PYTHONDONTWRITEBYTECODE $(BIN)/python -m
PYTEST := $(RUN) pytest --numprocesses auto --maxprocesses 4 --dist worksteal
PIN := $(BIN)/uv pip compile --quiet --generate-hashes --no-header --no-annotate

test: lint ## run the linters and the product's own tests
	$(PYTEST) $(ARGS)

quick: .venv/developing ## run the tests that are not marked slow
	$(PYTEST) -m "not slow" $(ARGS)

lint: .venv/developing web/node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --package grader --package steps --package benchmarks
	$(BIN)/mypy lab
	$(BIN)/lint-imports --no-cache
	cd web && npm run --silent lint

bench-site: .venv/developing ## measure the site's speed and size, in Chromium
	$(RUN) benchmarks.site_speed

bench: .venv/developing ## measure speed and memory
	$(RUN) benchmarks.speed $(ARGS)

mutation: .venv/developing ## mutate the answer key, and see what the suites catch
	$(RUN) benchmarks.mutation $(ARGS)

severity: .venv/developing ## compare each mistake's harm in the trial with its score
	$(RUN) benchmarks.severity $(ARGS)

windows: .venv/developing ## run the tests of Windows' behaviour, on Windows' Python under Wine
	PATH="$(abspath $(BIN)):$$PATH" tests/windows/install.sh
	tests/windows/python.sh -m pytest $(shell grep -rl --include=test_*.py mark.windows tests) $(ARGS)

lock: .venv/developing ## write the lock files afresh; ARGS=--upgrade moves the versions on
	$(BIN)/uv pip compile --quiet --universal --python-version 3.10 --all-extras --no-header --no-annotate \
		--output-file requirements.lock $(ARGS) pyproject.toml
	$(PIN) --python-version 3.14 --python-platform wasm32-pyodide2024 --constraint requirements.lock \
		--output-file web/wheels.lock $(ARGS) web/wheels.in
	$(PIN) --universal --output-file web/node.lock $(ARGS) web/node.in

web/node_modules: web/package-lock.json
	cd web && npm ci --silent --ignore-scripts --no-audit --no-fund
	@touch $@

.venv/developing: .venv/installed
	$(INSTALL) --editable ".[dev]"
	@touch $@
