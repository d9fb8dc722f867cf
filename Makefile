PYTHON ?= python$(file < .python-version)
BIN := .venv/bin

.PHONY: install demo docs test lint test-slow clean

install: .venv/.installed

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/.installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

# Reads VIDEO and COOPD_STATE_DIR from the environment, where make puts its variables too.
demo: install
	@$(BIN)/python -m demo

docs: install
	$(BIN)/python -m docs.api_page

# Tests start hundreds of processes. Under PYTHONDONTWRITEBYTECODE each would compile the source.
test: lint
	$(BIN)/python -m compileall -q coopd plugins migrations
	$(BIN)/coopd models pull
	$(BIN)/pytest --numprocesses auto --dist worksteal -ra

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Crash and reconnect marathons, the soak, a real systemd, and parity with the reference libraries.
test-slow: .venv/.installed-dev .venv-oracle/.installed
	$(BIN)/coopd models pull
	COOPD_ORACLE_PYTHON=$(CURDIR)/.venv-oracle/bin/python $(BIN)/pytest -m slow --numprocesses 2 --dist loadgroup -ra

.venv-oracle/.installed: tests/models/oracle.txt
	$(PYTHON) -m venv .venv-oracle
	.venv-oracle/bin/pip install --quiet --requirement $<
	@touch $@

# `make bench-tracking` runs benchmarks/tracking.py, and so on. ARGS goes to the script.
bench-%: .venv/.installed-dev
	$(BIN)/coopd models pull
	$(BIN)/python -m benchmarks.$* $(ARGS)

clean:
	rm -rf .venv .venv-* build
