PYTHON ?= python3
READY := .venv/ready
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: book test check mutate refresh bench pdf clean

book: $(READY)
	.venv/bin/jupyter-book build --warningiserror --keep-going .

# Two processes run at once, so each gets one BLAS thread.
test check mutate refresh: export OPENBLAS_NUM_THREADS = 1
test: $(READY)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/pytest -q -n 2 --doctest-modules --ignore tests/site src tests
	.venv/bin/pytest -q -n 2 --dist loadscope --nbval book
	.venv/bin/jupyter-book build --all --warningiserror --keep-going .
	.venv/bin/pytest -q -n 2 -rs tests/site

check: $(READY)
	.venv/bin/python -m tools.check $(CHAPTERS)

mutate: $(READY)
	.venv/bin/python -m tools.mutate $(CHAPTERS)

refresh: $(READY)
	.venv/bin/python -m tools.refresh $(CHAPTERS)

bench: export POSTERIOR_CONSISTENCY_QUIET = 1
bench: $(READY)
	.venv/bin/python -m benchmarks

pdf: $(READY)
	.venv/bin/jupyter-book build --builder pdflatex .

clean:
	rm -rf _build

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	.venv/bin/python -c "import matplotlib.pyplot"  # builds the font cache
	touch $@
