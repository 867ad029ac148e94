PYTHON ?= python3
BIN := .venv/bin
# A tree or an rvjdk.toml around this checkout does not change the recipes.
export RVJDK_CEILING := $(CURDIR)

.PHONY: run run-patched test test-unit test-slow benchmarks lint setup setup-dev lock gdb-scripts

run: setup
	$(BIN)/rvjdk check --matrix quick --qemu debian --suite stubs,api,timing,jtreg \
		--api-cpu zvkn --api-cpu rv64gc --jtreg-cpu zvkn

run-patched: setup
	$(BIN)/rvjdk check --jdk patched --matrix core --suite jtreg \
		--expect aescrypt_encryptBlock,ghash_processBlocks,updateBytesCRC32C

test: setup-dev
	$(BIN)/rvjdk doctor --fetch
	$(BIN)/pytest -n auto --dist loadgroup

test-unit: setup-dev
	$(BIN)/pytest -n auto --dist worksteal tests/unit

test-slow: setup-dev
	$(BIN)/rvjdk build-jdk
	$(BIN)/pytest -n auto --dist loadgroup -m slow

BENCHMARKS = jtreg_cpu_time check_times both_qemus matrices mainline instruction_counts cycle_estimates mutation_rates \
	proof_soundness proof_times rare_faults quad_keccak host_faults debug_review report_scale source_lines unit_tests \
	board lost_boards \
	$(if $(EARLIER),against_release)

# A script that misses its target does not keep the later ones from running.
benchmarks: setup-dev
	$(BIN)/rvjdk doctor --fetch
	$(BIN)/rvjdk build-jdk
	@missed=; for script in cold_start.py 'latencies.py $(IMAGE)' $(BENCHMARKS:%=%.py); do \
		echo "benchmarks/$$script"; $(BIN)/python benchmarks/$$script || missed="$$missed $$script"; \
	done; test -z "$$missed" || { echo "failed or missed a target:$$missed"; exit 1; }

lint: setup-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

setup: .venv/installed

.venv/installed: pyproject.toml requirements.lock tools/install.py
	$(PYTHON) tools/install.py

setup-dev: .venv/installed-dev

.venv/installed-dev: .venv/installed
	$(PYTHON) tools/install.py --dev

gdb-scripts: setup-dev
	$(BIN)/python tools/sync_gdb_scripts.py

lock: setup-dev
	$(BIN)/python tools/lock.py > requirements.lock
