"""What the report makes of a trace. Each late rank sleeps for LATE, so the waits are known."""
import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

from support import MPICH, OPEN_MPI, PERIGEE, Run, execute, link_flags, perigee, require
from synthetic import table
from trace_support import BLOCK, HEADER, Trace

pytestmark = pytest.mark.alone
LATE = 0.3


def about(seconds):
    return pytest.approx(seconds, abs=0.04)


class Study:
    def __init__(self, *options, run="run"):
        self.report = Run(run).json(*options)
        [section] = [each for each in self.report["sections"] if each["id"] == "trace"]
        self.notes = " ".join(section["notes"])
        self.tables = {table["title"]: table["rows"] for table in section["tables"]}
        self.efficiency = self.report["efficiency"]
        self.findings = {finding["kind"]: finding for finding in self.report["findings"]}

    def rows(self, title):
        return next((rows for name, rows in self.tables.items() if name.startswith(title)), [])


@pytest.fixture
def traced(compiled):
    def run(*case, ranks=2, options=(), mpi=OPEN_MPI, env=None):
        require(mpi.preload.exists(), f"a build for {mpi.name}")
        program = compiled("mpi/waits.c", *link_flags(mpi.build), compiler=mpi.cc)
        execute(mpi.perigee, "run", "--trace", *options, "-o", "run", "--", *mpi.launch(ranks),
                program, *case, env=env)
    return run


@pytest.mark.parametrize("case, ranks, unit_ms, serialisation, transfer", [
    ("staircase", 4, 200, 1, 1), ("token", 4, 200, 0.25, 1), ("swapped", 2, 200, 0.75, 1),
    ("exchange", 2, 400, 1, 0.8)])
def test_the_worked_cases(compiled, case, ranks, unit_ms, serialisation, transfer):
    OPEN_MPI.profile(ranks, "PERIGEE_TRACE=on", compiled("mpi/pop.c", compiler=OPEN_MPI.cc), case,
                     unit_ms)
    efficiency = Study().efficiency
    assert [efficiency["serialisation"], efficiency["transfer"]] == pytest.approx(
        [serialisation, transfer], abs=0.02)


def test_a_chain_of_waits_is_blamed_on_the_rank_that_began_it(traced):
    traced("chain", ranks=4)
    study = Study()
    finding = study.findings["late_sender"]
    assert finding["ranks"] == "2" and "rank 2" in finding["evidence"][0]
    assert re.fullmatch(r"MPI_Send in late_call\S* \(waits.c:\d+\)", finding["sites"][0])
    assert "'solve'" in finding["evidence"][-1]
    assert {rank: caused for rank, caused, *_ in study.rows("Ranks")} == {
        "2": pytest.approx(3 * LATE, abs=0.1), "0": about(0), "1": about(0), "3": about(0)}
    name, on_path, _, on_mean_rank = study.rows("The critical path")[0]
    assert (name, on_path, on_mean_rank) == ("solve", about(LATE), about(LATE / 4))
    assert list(study.findings).index("late_sender") > 0  # after its cause
    assert max(map(len, Run().report("--view", "trace").splitlines())) <= 80


def test_waits_for_a_rank_without_a_cpu_promise_no_gain_of_their_own(traced):
    traced("non_blocking_collective")
    assert "CPU" not in Study().findings["wait_at_collective"]["gain"]
    for rank, path in enumerate(Run().profiles()):
        [process] = Run().stored("process", rank)
        window = (process["mpi_to"] - process["mpi_from"]) / process["ticks"] * process["ns"]
        process["mpi_delay_us"] = round(0.95 * window / 1000)
        version, _, _, rest = gzip.decompress(path.read_bytes()).decode().split("\n", 3)
        path.write_bytes(gzip.compress(f"{version}\n{table('process', [process])}{rest}".encode()))
    findings = Study().findings
    assert list(findings)[0] == "noise"
    assert "lack of a CPU" in findings["wait_at_collective"]["gain"]


@pytest.mark.parametrize("case, waiting_in, mpi", [
    ("reversed_waits", "MPI_Wait", OPEN_MPI), ("wildcard_posted_first", "MPI_Wait", OPEN_MPI),
    ("overtaken_by_tag", "MPI_Recv", OPEN_MPI), ("after_a_cancel", "MPI_Recv", OPEN_MPI),
    ("twin_communicators", "MPI_Recv", MPICH), ("persistent", "MPI_Wait", MPICH),
    ("probe", "MPI_Probe", OPEN_MPI), ("spin", "MPI_Test", OPEN_MPI)])
def test_a_receive_is_matched_with_its_own_send(traced, case, waiting_in, mpi):
    traced(case, mpi=mpi)
    study = Study()
    rank, late_for, waited_in, seconds = study.rows("Who was waited for")[0]
    assert (rank, waited_in.split()[0], seconds) == ("1", waiting_in, about(LATE))
    assert late_for.startswith("MPI_Send in late_call")
    assert study.rows("Waiting for other")[0][1] == "late sender"
    assert "2 messages sent and 2 received, all are matched" in study.notes


@pytest.mark.parametrize("case, kind, late_for", [
    ("synchronous_send", "late_receiver", "MPI_Recv"),
    ("late_root", "wait_at_collective", "MPI_Bcast"),
    ("late_leaf", "wait_at_collective", "MPI_Reduce"),
    ("non_blocking_collective", "wait_at_collective", "MPI_Iallreduce")])
def test_other_kinds_of_wait(traced, case, kind, late_for):
    traced(case)
    study = Study()
    finding = study.findings[kind]
    assert (finding["ranks"], finding["sites"][0].split()[0]) == ("1", late_for)
    assert study.rows("Waiting for other")[0][2] == about(LATE)


def test_a_late_rank_that_nobody_needs_causes_no_wait(traced):
    traced("nobody_waits")
    assert sum(row[2] for row in Study().rows("Waiting for other")) == about(0)


def test_a_focus_and_a_traced_region_tell_the_same(traced):
    for options in [], ["--trace-region", "step"]:
        shutil.rmtree("run", ignore_errors=True)
        traced("in_a_region", options=options)
        study = Study("--focus", "step")
        assert study.efficiency["serialisation"] == pytest.approx(0.5, abs=0.03)
        assert {kind: seconds for _, kind, seconds, *_ in study.rows("Waiting for other")[:2]} == {
            "late sender": about(LATE), "at a collective": about(LATE)}
    whole = Study()
    assert whole.efficiency["serialisation"] is None and "It covers 6" in whole.notes
    assert "1 messages sent and 2 received, 1 are matched" in whole.notes


def test_memory_does_not_grow_with_the_trace(traced):
    def peak_kib(rounds):
        shutil.rmtree("run", ignore_errors=True)
        traced("long_ping_pong", rounds)
        result = execute("/usr/bin/time", "-f", "%M", PERIGEE, "report", "run", "--view", "trace")
        assert "all are matched" in " ".join(result.stdout.split())
        assert "The critical path, of" in result.stdout
        return int(result.stderr)
    require(Path("/usr/bin/time").exists(), "time")
    assert peak_kib(100_000) + 2000 > peak_kib(600_000)
    failed = perigee("report", "run", "--view", "trace", env={"TMPDIR": "/nowhere"}).stdout
    assert "not measured: cannot use a temporary file in /nowhere" in " ".join(failed.split())


def test_an_empty_trace_is_not_taken_for_a_run_without_waits(traced):
    traced("probe", options=["--trace-window", "1000:"])
    study = Study()
    assert study.notes == "Not measured: the trace holds nothing of this part of the run."
    assert study.efficiency["transfer"] is None


def test_without_a_trace_the_report_says_what_would_record_one(compiled):
    OPEN_MPI.profile(2, compiled("mpi/pop.c", compiler=OPEN_MPI.cc), "token", 1)
    study = Study()
    assert study.efficiency["transfer"] is None and "run --trace" in study.notes


def test_a_damaged_trace_is_named_and_the_profile_still_reads(traced):
    traced("long_ping_pong", 20_000)
    calls, path = Run().totals(), Trace(rank=1).path
    whole = path.read_bytes()
    middle = len(whole) // 2
    for contents, complaint in [
            (whole[:middle], "the trace of rank 1 is unfinished"),
            (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1:], "is corrupt"),
            (whole[:HEADER.size] + b"\xff" * BLOCK.size, "the block at byte 56 is corrupt"),
            (whole[:16] + b"\x63" + whole[17:], "newer format version 99"),
            (b"x" * 100, "not a trace"), (b"", "truncated")]:
        path.write_bytes(contents)
        study = Study()
        assert complaint in study.notes and ("unfinished" in complaint or path.name in study.notes)
        assert study.efficiency["serialisation"] is None and Run().totals() == calls


def test_the_trace_goes_where_its_run_goes(traced):
    traced("probe")
    perigee("anonymise", "run", "-o", "shared")
    perigee("db", "add", "run", "--db", "runs.db")
    perigee("db", "get", "1", "-o", "stored", "--db", "runs.db")
    Path("part/trace").mkdir(parents=True)
    shutil.move(Trace(rank=1).path, "part/trace")
    shutil.move("run/rank-000001.prof.gz", "part")
    shutil.copytree("run/terms", "part/terms")
    perigee("recover", "run", "--join", "part")
    for run in "shared", "stored", "run":
        assert Study(run=run).rows("Who was waited for")[0][3] == about(LATE)


def test_a_scaling_study_of_traced_runs_splits_communication(compiled):
    for ranks in 2, 4:
        OPEN_MPI.profile(ranks, "PERIGEE_TRACE=on", compiled("mpi/pop.c", compiler=OPEN_MPI.cc),
                         "token", 100, output=f"on{ranks}")
    study = json.loads(perigee("scaling", "on2", "on4", "--format", "json").stdout)
    factors = {row["key"]: row["values"] for row in study["efficiencies"]}
    assert factors["serialisation"] + factors["transfer"] == pytest.approx([0.5, 0.25, 1, 1],
                                                                           abs=0.03)


@pytest.mark.parametrize("flags", [["-DINNER=halo"], ["-DINNER=", "-g0"]])
def test_long_cxx_names_are_wrapped_and_stay_readable(compiled, flags):
    program = compiled("mpi/long_names.cpp", "-O0", *flags, "-DOMPI_SKIP_MPICXX", "-lstdc++",
                       compiler=OPEN_MPI.cc)
    OPEN_MPI.profile(2, "PERIGEE_TRACE=on", program)
    trace, mpi = (Run().report("--view", view) for view in ("trace", "mpi"))
    for text in trace, mpi:
        assert max(map(len, text.splitlines())) <= 80
        assert "exchange_ghost_cells" in text and "HaloExchanger<...>::" in text
        assert "operator()" in text and ("(long_names.cpp:" in text or "-g0" in flags)
        assert "..." not in text[text.index("completed"):].replace("<...>", "")
    # Barriers are all that it calls.
    assert "messages sent" not in " ".join(trace.split())
    assert "collective once\n  there were none" in mpi
