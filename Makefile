PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo stack test pytest lint lock

demo: $(READY)
	$(BIN)/dedup run examples/customers.csv --out result

stack: $(READY)
	$(BIN)/python -m deployments.stack

test: $(READY)
	$(MAKE) --no-print-directory --jobs=2 lint pytest

# In their own order, the files end in short ones. xdist's order would leave the few slow tests of production to the last.
pytest: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.14 --all-extras --no-header --no-annotate \
		pyproject.toml -o requirements.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "dedup needs Python 3.14 or later; choose one with make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

$(READY): pyproject.toml requirements.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt -e .
	touch $@
