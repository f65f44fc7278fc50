# Five ways to the same profile of ring.c, and the other examples.
#
#   make PERIGEE=<prefix> outside inside preload shared static
#   make PERIGEE=<prefix> heat deadlock faults hybrid sort

HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
PERIGEE ?= $(abspath $(HERE)../build)
MPICC ?= mpicc
MPIRUN ?= mpirun -n 2
CFLAGS ?= -O2 -g
VPATH := $(HERE)

flags_for = $$(PKG_CONFIG_PATH=$(PERIGEE)/lib/pkgconfig pkg-config --cflags --libs $(1))

.PHONY: all outside inside preload shared static
all: ring heat deadlock faults hybrid sort files leak

# Around the launcher: the usual way.
outside: ring
	$(PERIGEE)/bin/perigee run -o run-$@ -- $(MPIRUN) ./ring

# Around each rank, for a launcher that cannot be wrapped.
inside: ring
	$(MPIRUN) $(PERIGEE)/bin/perigee run -o run-$@ -- ./ring

# With no command at all.
preload: ring
	$(MPIRUN) env LD_PRELOAD=$(PERIGEE)/lib/libperigee-mpi.so PERIGEE_OUTPUT=run-$@ ./ring

# Linked, so that every run is profiled.
shared static: %: ring-%
	$(MPIRUN) env PERIGEE_OUTPUT=run-$@ ./$<

ring: ring.c
	$(MPICC) $(CFLAGS) $< -o $@

ring-shared: ring.c
	$(MPICC) $(CFLAGS) $< $(call flags_for,perigee-mpi) -o $@

ring-static: ring.c
	$(MPICC) $(CFLAGS) $< $(PERIGEE)/lib/libperigee-mpi.a $(PERIGEE)/lib/libperigee.a -lz -lm -ldl -pthread -o $@

heat deadlock faults files: %: %.c
	$(MPICC) $(CFLAGS) $< $(call flags_for,perigee-mpi) -o $@

hybrid: hybrid.c
	$(MPICC) $(CFLAGS) -fopenmp $< -o $@

leak: leak.c
	$(CC) $(CFLAGS) $< $(call flags_for,perigee) -o $@

sort: sort.cpp
	$(CXX) $(CFLAGS) -pthread $< $(call flags_for,perigee) -o $@
