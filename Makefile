# ETNA needs Python 3.10 to 3.12.
FITS = import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))
PYTHON ?= $(shell for p in python3 python3.12 python3.11 python3.10; do $$p -c '$(FITS)' 2>/dev/null && echo $$p && break; done)
BIN = .venv/bin
ETNA = ts-etna==3.0.0 --hash=sha256:1da5233d09f68f42287fc4050c41f9d2d4271080935f29f2f15b44614fcbd1df

# The tests' workers share the cores, so an idle OpenMP thread must sleep rather than spin.
PYTEST = OMP_WAIT_POLICY=passive $(1)/pytest -q -n 2 --dist loadfile
QUICK = -m 'not slow and not pretrained'

.PHONY: demo test test-slow test-pretrained lint test-without-etna lower-bounds reference figures leaderboard

demo: .venv/has-etna
	$(BIN)/tsselect demo

test: .venv/has-dev
	$(call PYTEST,$(BIN)) $(QUICK)

# Statistical tests that need many draws, and the examples of other libraries.
test-slow: .venv/has-dev
	$(call PYTEST,$(BIN)) -m 'slow and not pretrained'

# In a virtualenv of its own, because torch is large. The test downloads the model.
test-pretrained: .venv-pretrained/ready
	.venv-pretrained/bin/pytest -q -m pretrained tests/forecast/test_chronos.py

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The newest numpy, pandas and scikit-learn, which ETNA holds back.
test-without-etna: .venv/ready
	$(BIN)/uv venv -q --allow-existing --python $(or $(NEWEST_PYTHON),$(BIN)/python) .venv-current
	$(BIN)/uv pip install -q --upgrade --python .venv-current/bin/python -e '.[test,dask]'
	NUMBA_CACHE_DIR=.venv-current/kernels $(call PYTEST,.venv-current/bin) $(QUICK)

# The oldest versions that pyproject.toml claims, without ETNA. OLDEST_PYTHON names an interpreter.
lower-bounds: .venv/ready
	$(BIN)/uv pip compile -q --python-version 3.10 --extra etna pyproject.toml >/dev/null
	$(BIN)/uv venv -q --allow-existing --python $(or $(OLDEST_PYTHON),$(BIN)/python) .venv-oldest
	$(BIN)/uv pip compile -q --python .venv-oldest/bin/python --resolution lowest-direct --only-binary :all: \
		--no-deps --no-header --extra dask pyproject.toml >.venv-oldest/bounds.txt
	$(BIN)/uv pip install -q --python .venv-oldest/bin/python -c .venv-oldest/bounds.txt -e '.[test,dask]'
	NUMBA_CACHE_DIR=.venv-oldest/kernels $(call PYTEST,.venv-oldest/bin) $(QUICK)

reference: .venv/has-dev
	$(BIN)/python scripts/write_reference.py

# Rewrites the measured tables and the pictures. DATA has the benchmark datasets; RELEASED is a checkout of 0.2.0.
figures: .venv/has-bench
	@test -n "$(DATA)" -a -n "$(RELEASED)" || { echo "Usage: make figures DATA=folder RELEASED=checkout"; exit 1; }
	PYTHONPATH=$(RELEASED) $(BIN)/python benchmarks/effects.py --data $(DATA) holidays
	$(BIN)/python benchmarks/waiting.py $(RELEASED)
	$(BIN)/python scripts/draw_guide.py
	$(BIN)/python benchmarks/search.py --data $(DATA)
	for script in effects accuracy pooled calibration verdicts intervals checks leaks inputs tutorial search_speed \
		commands speed toolbox scale cluster; do \
		$(BIN)/python benchmarks/$$script.py --data $(DATA) || exit 1; done
	$(BIN)/tsselect demo && cp tsselect-demo/runtime.png docs/demo.png

# Rewrites docs/benchmarks/leaderboard.md, on one core. TASKS is a folder of copies, or one of fev's tasks.yaml files.
leaderboard: .venv-leaderboard/ready
	@test -n "$(TASKS)" || { echo "Name the tasks: make leaderboard TASKS=folder"; exit 1; }
	OMP_NUM_THREADS=1 .venv-leaderboard/bin/python benchmarks/leaderboard.py --tasks $(TASKS) --blend --time-chronos

.venv/ready:
	@test -n "$(PYTHON)" || { echo "ETNA needs Python 3.10 to 3.12. Name one: make PYTHON=path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv
	echo '$(ETNA)' > .venv/etna.txt
	$(BIN)/pip install -q --no-deps --require-hashes -r .venv/etna.txt
	$(BIN)/pip install -q uv
	touch $@

.venv-pretrained/ready: PACKAGES = -e '.[pretrained,test]'
.venv-leaderboard/ready: PACKAGES = -e '.[pretrained]' 'fev>=0.10'
.venv-pretrained/ready .venv-leaderboard/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q torch==2.13.0
	$(@D)/bin/pip install -q $(PACKAGES)
	touch $@

.PRECIOUS: .venv/has-%
.venv/has-%: .venv/ready pyproject.toml
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -e '.[$*]'
	touch $@
