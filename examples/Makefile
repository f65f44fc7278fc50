# Five ways to the same profile of ring.c, and the other examples.
#
#   make PERIGEE=<prefix> outside inside preload shared static
#   make PERIGEE=<prefix> heat deadlock faults hybrid sort
#
# Without PERIGEE, it is the build beside this folder, or else the perigee on the PATH.

HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
PERIGEE ?= $(or $(realpath $(HERE)../build),$(abspath $(realpath $(shell command -v perigee))/../..))
LIB := $(dir $(firstword $(wildcard $(PERIGEE)/lib*/libperigee.so $(PERIGEE)/lib/*/libperigee.so)))
MPICC ?= mpicc
MPIRUN ?= mpirun -n 2
CFLAGS ?= -O2 -g
VPATH := $(HERE)

flags_for = $$(PKG_CONFIG_PATH=$(LIB)pkgconfig pkg-config --cflags --libs $(1))

.PHONY: all outside inside preload shared static
all: ring ring-shared ring-static heat deadlock faults hybrid sort files leak

# Around the launcher: the usual way.
outside: ring
	$(PERIGEE)/bin/perigee run -o run-$@ -- $(MPIRUN) ./ring

# Around each rank, for a launcher that cannot be wrapped.
inside: ring
	$(MPIRUN) $(PERIGEE)/bin/perigee run -o run-$@ -- ./ring

# With no command at all.
preload: ring
	$(MPIRUN) env LD_PRELOAD=$(LIB)libperigee-mpi.so PERIGEE_OUTPUT=run-$@ ./ring

# Linked, so that every run is profiled.
shared static: %: ring-%
	$(MPIRUN) env PERIGEE_OUTPUT=run-$@ ./$<

ring: ring.c
	$(MPICC) $(CFLAGS) $< -o $@

ring-shared: ring.c
	$(MPICC) $(CFLAGS) $< $(call flags_for,perigee-mpi) -o $@

ring-static: ring.c
	$(MPICC) $(CFLAGS) $< $(call flags_for,perigee-mpi-static) -o $@

heat deadlock faults files: %: %.c
	$(MPICC) $(CFLAGS) $< $(call flags_for,perigee-mpi) -o $@

hybrid: hybrid.c
	$(MPICC) $(CFLAGS) -fopenmp $< -o $@

leak: leak.c
	$(CC) $(CFLAGS) $< $(call flags_for,perigee) -o $@

sort: sort.cpp
	$(CXX) $(CFLAGS) -pthread $< $(call flags_for,perigee) -o $@
