# Each target does its own set-up, given Python 3.11 or later and Rust.
# `make PYTHON=/path/to/python ...` chooses the interpreter for a new .venv.

PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
EXTRAS := dev,accurate,embeddings,spacy,encoder,dask,serve,langchain,llamaindex
# Python is installed in place, so only these call for another build.
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find rust -name target -prune -o -type f -print)

# PyO3's build script looks for an interpreter, and the first on the path may be too old.
export PYO3_PYTHON := $(CURDIR)/$(BIN)/python
# The tests start mtsp hundreds of times, which takes half as long again without bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-networks lint benchmark
.NOTPARALLEL:

demo: .venv/has-base
	$(BIN)/mtsp demo --out demo-output

test: .venv/has-extras
	cargo test --locked
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# The tests of training in PyTorch. Its interpreter takes all else from .venv.
test-networks: .venv/has-extras .torch/has-torch
	PYTHONPATH=python:$$(echo .venv/lib/python*/site-packages) .torch/bin/python -m pytest tests/networks

lint: .venv/has-extras
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

benchmark: .venv/has-extras
	$(BIN)/python benchmarks/run.py $(ARGS)

.venv/has-pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later is needed. Install it, or set PYTHON." >&2; exit 1; }
	@command -v cargo >/dev/null || { echo "Rust is needed. Install it with rustup." >&2; exit 1; }
	"$(PYTHON)" -m venv .venv
	@touch $@

# PyPI's PyTorch brings 5 GB of CUDA libraries, and conda-forge's does not.
.torch/has-torch: .venv/has-pip
	micromamba create --yes --quiet --prefix $(CURDIR)/.torch --channel conda-forge pip pytorch-cpu \
		python=$$($(BIN)/python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
	.torch/bin/python -m pip install --quiet transformers
	@touch $@

.venv/has-base: .venv/has-pip $(SOURCES)
	@echo "Building mtsp and installing its dependencies. The first time takes a few minutes."
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/has-extras: .venv/has-pip $(SOURCES)
	@echo "Building mtsp and installing all its extras. The first time takes a few minutes."
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	@touch .venv/has-base $@
