PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
PIP := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
TORCH_CPU ?= https://download.pytorch.org/whl/cpu

.PHONY: run test setup lint lab reproduce tables gpu-check

run: $(READY)
	$(BIN)/halluspan run --profile demo

test: $(READY)
	$(BIN)/pytest

setup: $(READY)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: $(READY)
	JUPYTER_PREFER_ENV_PATH=1 $(BIN)/jupyter lab notebooks

reproduce: $(READY)
	$(BIN)/halluspan run --profile replication
	$(BIN)/halluspan run --profile cpu
	$(BIN)/halluspan run --profile grounded

tables: $(READY)
	$(BIN)/halluspan tables results

gpu-check: $(READY)
	$(BIN)/halluspan gpu-check $(ARGS)

# On Linux the usual torch brings 2.7 GB of CUDA. With no NVIDIA driver, try the CPU build first.
$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "halluspan needs Python 3.11 or newer: set PYTHON")'
	$(PYTHON) -m venv $(VENV)
	@if [ "$$(uname)" = Linux ] && ! command -v nvidia-smi > /dev/null; then \
	  $(PIP) --no-deps --retries 1 --timeout 15 --index-url $(TORCH_CPU) torch \
	  || echo "The CPU build of torch could not be had, so the usual one is installed."; fi
	$(PIP) --editable '.[dev,ray,serve]'
	touch $@
