"""The audit of real runs: the POP model's worked cases, and examples with a fault planted."""
import os
import re
import shutil
import subprocess
import sys

import pytest

from support import OPEN_MPI, ROOT, Run, execute, link_flags, perigee, require, start, stop

pytestmark = pytest.mark.alone
FAULTS = ROOT / "examples" / "faults.c"
BOUND = ["--bind-to", "hwthread"]
# mpirun turns away a rank that says it is another user.
AS_THE_SAME_USER = ["--map-current-user", "--keep-caps"]


@pytest.mark.parametrize("case, ranks, unit_ms, load_balance, communication", [
    ("staircase", 4, 300, 0.625, 1), ("token", 4, 300, 1, 0.25),
    ("swapped", 2, 300, 1, 0.75), ("exchange", 2, 500, 1, 0.8)])
def test_the_worked_cases(compiled, case, ranks, unit_ms, load_balance, communication):
    OPEN_MPI.profile(ranks, compiled("mpi/pop.c", compiler=OPEN_MPI.cc), case, unit_ms)
    efficiency = Run().json()["efficiency"]
    assert [efficiency[key] for key in ("load_balance", "communication", "parallel")] == (
        pytest.approx([load_balance, communication, load_balance * communication], abs=0.02))


@pytest.fixture
def audit_of(compiled):
    def run(fault, *prefix, ranks=2, options=BOUND, flags=(), settings=()):
        require(len(os.sched_getaffinity(0)) >= 2, "two CPUs")
        program = compiled(FAULTS, *link_flags(mpi=True), *flags, compiler=OPEN_MPI.cc)
        perigee("run", "-o", "run", *settings, "--", *OPEN_MPI.launch(ranks), *options, *prefix,
                program, fault)
        text = Run().report().splitlines()
        assert len(text) <= 45 and max(map(len, text)) <= 80
        return Run().json()
    return run


def test_a_balanced_run_is_told_that_it_is_healthy(audit_of):
    report = audit_of("none")
    assert report["findings"] == [] and report["audit"]["healthy"]
    assert "This run is healthy" in Run().report()


@pytest.mark.parametrize("fault, evidence", [
    ("load_imbalance", "'solve'"), ("serial_section", "'write_output'"),
    ("small_messages", "MPI_Sendrecv_replace in shift (faults.c:"),
    ("collectives", "MPI_Allreduce in communicate (faults.c:"), ("polling", "MPI_Iprobe"),
    ("point_to_point", "MPI_Recv"), ("step_time_growth", "Quarter"), ("memory_growth", " MB to "),
    ("overhead", "'crunch'"), ("mpi_io", "MPI_File_"), ("other_mpi", "MPI_Comm_dup"),
    ("early_end", "paused"), ("unmeasured_children", "the children of rank")])
def test_a_planted_fault_ranks_first(audit_of, fault, evidence):
    first = audit_of(fault)["findings"][0]
    assert first["kind"] == fault and evidence in first["evidence"][0]
    assert first["gain"] and first["advice"] and f"1. {first['title']}" in Run().report()


def test_an_unoptimised_build_ranks_first(audit_of):
    (finding,) = audit_of("none", flags=["-O0"])["findings"]
    assert finding["kind"] == "unoptimised_build" and "-O0" in finding["evidence"][0]


def test_unbound_ranks_rank_first_on_a_node_with_two_memory_domains(audit_of):
    if len(os.sched_getaffinity(0)) < os.cpu_count():
        pytest.skip("this process is itself bound to some of the CPUs")
    domains = ["--metadata", "system.numa_nodes=2"]
    first = audit_of("unbound_ranks", options=["--bind-to", "none"],
                     settings=domains)["findings"][0]
    assert (first["kind"], first["ranks"]) == ("unbound_ranks", "0-1")
    shutil.rmtree("run")
    assert audit_of("unbound_ranks", settings=domains)["findings"] == []


def test_ranks_on_one_core_rank_first(audit_of):
    cpu = min(os.sched_getaffinity(0))
    report = audit_of("shared_cores", "taskset", "-c", cpu, options=[])
    first = report["findings"][0]
    assert (first["kind"], first["ranks"]) == ("shared_cores", "0-1")
    assert first["cost_s"] == pytest.approx(report["audit"]["elapsed_s"] / 2, rel=0.3)


def test_a_slow_node_ranks_first(audit_of):
    own_name = ["unshare", "--uts"] + (AS_THE_SAME_USER if os.geteuid() else [])
    if not shutil.which("unshare") or execute(*own_name, "true", status=None).returncode:
        pytest.skip("this user cannot make a namespace with a host name of its own")
    report = audit_of("slow_node", *own_name, "sh", "-c",
                      'hostname "n$((OMPI_COMM_WORLD_RANK / 2))" && exec "$@"', "sh", ranks=4,
                      options=["--mca", "btl_vader_single_copy_mechanism", "none"])
    first = report["findings"][0]
    assert (first["kind"], first["nodes"], first["ranks"]) == ("slow_node", ["n1"], "2-3")
    assert report["efficiency"]["load_balance_between_nodes"] == pytest.approx(0.75, abs=0.02)


def test_a_competing_process_is_noise_on_the_rank_that_it_disturbs(audit_of):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    rival = start("taskset", "-c", cpus[-1], sys.executable, "-c", "while True: pass",
                  stdout=subprocess.DEVNULL)
    try:
        report = audit_of("noise", "sh", "-c",
                          f'exec taskset -c $((PMIX_RANK ? {cpus[-1]} : {cpus[0]})) "$@"',
                          "sh", options=[])
    finally:
        stop(rival)
    first = report["findings"][0]
    assert (first["kind"], first["ranks"]) == ("noise", "1")
    # An equal share, and whatever it yields while it waits in MPI
    assert 0.35 < first["cost_s"] / report["audit"]["elapsed_s"] < 0.9


def test_regions_outside_mpis_start_and_end_are_not_blamed(compiled):
    OPEN_MPI.profile(2, compiled("mpi/edges.c", *link_flags(), compiler=OPEN_MPI.cc))
    (finding,) = Run().json()["findings"]
    assert (finding["kind"], finding["ranks"], finding["regions"]) == (
        "load_imbalance", "0", ["solve"])
    assert re.search(r": 6[01]\d ms there, against a mean of 4[01]\d ms", finding["evidence"][0])
    assert Run().stored("snapshots") == []
