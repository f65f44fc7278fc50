# Goals for working on Perigee: tests, linters, benchmarks and the demonstration.

PYTHON := /usr/bin/python3
PYTEST := PYTHONDONTWRITEBYTECODE=1 TEST_BUILD=$(BUILD) $(PYTHON) -m pytest -q

# The tests also need the wrappers for MPICH.
.PHONY: mpich-build
mpich-build: $(BUILD)/config.mk
	@if command -v mpicc.mpich >/dev/null; then $(MAKE) BUILD=$(BUILD)/mpich MPICC=mpicc.mpich all; fi

check: all mpich-build
	$(PYTEST) -n 2
