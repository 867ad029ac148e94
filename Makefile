PYTHON ?= python3
BIN := .venv/bin

.PHONY: run run-patched test test-slow benchmarks lint setup lock gdb-scripts

run: setup
	$(BIN)/rvjdk check --matrix quick --suite stubs,api,jtreg --jtreg-cpu zvkn

run-patched: setup
	$(BIN)/rvjdk check --jdk patched --matrix core --suite jtreg --strict \
		--expect aescrypt_encryptBlock,ghash_processBlocks,updateBytesCRC32C

test: setup
	$(BIN)/rvjdk doctor --fetch
	$(BIN)/pytest -n auto --dist loadgroup

test-slow: setup
	$(BIN)/rvjdk build-jdk
	$(BIN)/pytest -n auto --dist loadgroup -m slow

benchmarks: setup
	$(BIN)/python benchmarks/cold_start.py
	$(BIN)/rvjdk doctor --fetch
	$(BIN)/rvjdk build-jdk
	$(BIN)/python benchmarks/latencies.py $(IMAGE)
	$(BIN)/python benchmarks/jtreg_cpu_time.py
	$(BIN)/python benchmarks/check_times.py
	$(BIN)/python benchmarks/both_qemus.py
	$(BIN)/python benchmarks/matrices.py
	$(BIN)/python benchmarks/mainline.py
	$(BIN)/python benchmarks/instruction_counts.py
	$(BIN)/python benchmarks/mutation_rates.py
	$(BIN)/python benchmarks/host_faults.py
	$(BIN)/python benchmarks/report_scale.py
	$(if $(EARLIER),$(BIN)/python benchmarks/against_release.py)
	$(BIN)/python benchmarks/cycle_estimates.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

setup: .venv/installed

.venv/installed: pyproject.toml requirements.lock tools/install.py
	$(PYTHON) tools/install.py

gdb-scripts: setup
	$(BIN)/python tools/sync_gdb_scripts.py

lock: setup
	$(BIN)/python tools/lock.py > requirements.lock
