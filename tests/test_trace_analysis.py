"""What the report makes of a trace. Exact figures come from generated traces. In a real program a
late rank sleeps, and the tests' own reader of traces tells for how long another one waited."""
import json
import re
import shutil
from pathlib import Path

import pytest

from support import MPICH, OPEN_MPI, PERIGEE, Run, execute, link_flags, perigee, require
from trace_support import BLOCK, HEADER, Study, Trace, hold_ups
from trace_synthetic import traced_job


def about(seconds):
    """Two readers convert ticks to seconds a little differently."""
    return pytest.approx(seconds, abs=1e-3)


@pytest.fixture
def traced(compiled):
    def run(*case, ranks=2, options=(), mpi=OPEN_MPI, env=None):
        require(mpi.preload.exists(), f"a build for {mpi.name}")
        program = compiled("mpi/waits.c", *link_flags(mpi.build), compiler=mpi.cc)
        execute(mpi.perigee, "run", "--trace", *options, "-o", "run", "--", *mpi.launch(ranks),
                program, *case, env=env)
    return run


# ---- The worked cases of the POP model, in which a unit of work is 100 ms ----

def staircase(ranks):
    for rank in ranks:
        rank.collective("MPI_Barrier", 100 * (rank.rank + 1), 100 * len(ranks))


def token(ranks):
    for number, rank in enumerate(ranks):
        if number > 0:
            rank.receive(0, 100 * number, source=number - 1)
        if rank is not ranks[-1]:
            rank.send(100 * (number + 1), 100 * (number + 1), to=number + 1)
        rank.collective("MPI_Barrier", 100 * (number + 1), 100 * len(ranks))


def swapped(ranks):
    for rank, first, second in zip(ranks, [200, 100], [300, 400]):
        rank.collective("MPI_Barrier", first, 200)
        rank.collective("MPI_Barrier", second, 400)


def exchange(ranks):
    for rank in ranks:
        rank.collective("MPI_Allreduce", 200, 250)


@pytest.mark.parametrize("case, count, serialisation, transfer", [
    (staircase, 4, 1, 1), (token, 4, 0.25, 1), (swapped, 2, 0.75, 1), (exchange, 2, 1, 0.8)])
def test_the_worked_cases(case, count, serialisation, transfer):
    with traced_job(count) as ranks:
        case(ranks)
    efficiency = Study().efficiency
    assert [efficiency["serialisation"], efficiency["transfer"]] == pytest.approx(
        [serialisation, transfer])


def test_a_scaling_study_of_traced_runs_splits_communication():
    for count in 2, 4:
        with traced_job(count, run=f"on{count}") as ranks:
            token(ranks)
    study = json.loads(perigee("scaling", "on2", "on4", "--format", "json").stdout)
    factors = {row["key"]: row["values"] for row in study["efficiencies"]}
    assert factors["serialisation"] + factors["transfer"] == pytest.approx([0.5, 0.25, 1, 1])


def test_a_focus_has_efficiencies_of_its_own():
    with traced_job(2) as ranks:
        for rank, first, second in zip(ranks, [600, 500], [700, 800]):
            with rank.region("step", 400, 800):
                rank.collective("MPI_Barrier", first, 600)
                rank.collective("MPI_Barrier", second, 800)
    assert Study().efficiency["serialisation"] == pytest.approx(700 / 800)
    assert Study("--focus", "step").efficiency["serialisation"] == pytest.approx(300 / 400)


# ---- Waits and their causes ----

def test_a_chain_of_waits_is_blamed_on_the_rank_that_began_it():
    """Rank 2 is late; 3 waits for it, 0 for 3, and 1 for 0. Each message takes 1 ms."""
    with traced_job(4) as ranks:
        ranks[2].work("solve", 0, 300)
        ranks[2].send(300, 301, to=3)
        for step, number in enumerate([3, 0, 1], 1):
            ranks[number].receive(0, 300 + step, source=(number - 1) % 4)
            if number != 1:
                ranks[number].send(300 + step, 301 + step, to=(number + 1) % 4)
    study = Study()
    assert study.findings["late_sender"]["ranks"] == "2"
    assert {rank: caused for rank, caused, *_ in study.rows("Ranks")} == pytest.approx(
        {"2": 0.9, "3": 0.002, "0": 0.001, "1": 0})
    name, on_path, _, on_mean_rank = study.rows("The critical path")[0]
    assert (name, on_path, on_mean_rank) == ("solve", 0.3, pytest.approx(0.3 / 4))
    assert list(study.findings).index("late_sender") > 0  # after its cause


def test_a_finding_names_the_place_of_the_late_call(traced):
    traced("chain", ranks=4)
    finding = Study().findings["late_sender"]
    assert finding["ranks"] == "2" and "rank 2" in finding["evidence"][0]
    assert re.fullmatch(r"MPI_Send in late_call\S* \(waits.c:\d+\)", finding["sites"][0])
    assert "'solve'" in finding["evidence"][-1]
    assert max(map(len, Run().report("--view", "trace").splitlines())) <= 80


def test_waits_for_a_rank_without_a_cpu_promise_no_gain_of_their_own():
    for run, delay_ms in ("alone", 0), ("crowded", 380):
        with traced_job(2, run=run, mpi_delay_us=1000 * delay_ms) as ranks:
            swapped(ranks)
    assert "CPU" not in Study(run="alone").findings["wait_at_collective"]["gain"]
    findings = Study(run="crowded").findings
    assert list(findings)[0] == "noise"
    assert "lack of a CPU" in findings["wait_at_collective"]["gain"]


def test_a_slight_lack_of_cpus_is_not_blamed_for_the_waits_of_uneven_work():
    with traced_job(4, mpi_delay_us=20_000) as ranks:
        for rank in ranks:
            rank.collective("MPI_Barrier", 100 * (rank.rank + 1), 420)
    assert "uneven work" in Study().findings["wait_at_collective"]["gain"]


@pytest.mark.parametrize("case, waiting_in, mpi", [
    ("reversed_waits", "MPI_Wait", OPEN_MPI), ("wildcard_posted_first", "MPI_Wait", OPEN_MPI),
    ("wildcard_completed_last", "MPI_Wait", OPEN_MPI),
    ("overtaken_by_tag", "MPI_Recv", OPEN_MPI), ("after_a_cancel", "MPI_Recv", OPEN_MPI),
    ("twin_communicators", "MPI_Recv", MPICH), ("persistent", "MPI_Wait", MPICH),
    ("probe", "MPI_Probe", OPEN_MPI)])
def test_a_receive_is_matched_with_its_own_send(traced, case, waiting_in, mpi):
    traced(case, mpi=mpi)
    study = Study()
    [hold_up] = hold_ups(late_rank=1, waiting_rank=0)
    [(rank, _, waited_in, seconds)] = [row for row in study.rows("Who was waited for")
                                       if row[1].startswith("MPI_Send in late_call")]
    assert (rank, waited_in.split()[0], seconds) == ("1", waiting_in, about(hold_up.seconds))
    assert study.findings["late_sender"]["sites"][1] == waited_in
    assert "2 messages sent and 2 received, all are matched" in study.notes


@pytest.mark.parametrize("case, kind, late_for", [
    ("synchronous_send", "late_receiver", "MPI_Recv"),
    ("synchronous_send_to_a_wildcard", "late_receiver", "MPI_Irecv"),
    ("late_root", "wait_at_collective", "MPI_Bcast"),
    ("late_leaf", "wait_at_collective", "MPI_Reduce"),
    ("non_blocking_collective", "wait_at_collective", "MPI_Iallreduce")])
def test_other_kinds_of_wait(traced, case, kind, late_for):
    traced(case)
    study = Study()
    finding = study.findings[kind]
    assert (finding["ranks"], finding["sites"][0].split()[0]) == ("1", late_for)
    [hold_up] = hold_ups(late_rank=1, waiting_rank=0)
    assert study.causes()[1, late_for, hold_up.waiting_call] / 1000 == about(hold_up.seconds)


def test_a_real_loop_of_polls_ends_in_a_matched_receive(traced):
    """A busy machine may break the loop up anywhere, so its wait is tested on generated traces."""
    traced("spin")
    assert Trace().threads[0].polls and "2 received, all are matched" in Study().notes


def test_a_late_rank_that_nobody_needs_causes_no_wait(traced):
    traced("nobody_waits")
    assert {waited_in for _, _, waited_in in Study().causes()} <= {"MPI_Barrier"}


def test_a_focus_and_a_traced_region_tell_the_same(traced):
    for options in [], ["--trace-region", "step"]:
        shutil.rmtree("run", ignore_errors=True)
        traced("in_a_region", options=options)
        study = Study("--focus", "step")
        assert study.efficiency["serialisation"] is not None
        assert {kind: seconds for _, kind, seconds, *_ in study.rows("Waiting for other")[:2]} == {
            "late sender": about(hold_ups(late_rank=1, waiting_rank=0)[0].seconds),
            "at a collective": about(hold_ups(late_rank=0, waiting_rank=1)[0].seconds)}
    whole = Study()
    assert whole.efficiency["serialisation"] is None and re.search(r"It covers \d", whole.notes)
    assert "1 messages sent and 2 received, 1 are matched" in whole.notes


# ---- Long, empty and damaged traces ----

def ping_pong(thousands):
    """Each call of MPI_Recv waits."""
    with traced_job(2) as (first, second):
        with first.repeated(thousands), second.repeated(thousands):
            first.send(0.001, 0.002, to=1)
            second.receive(0, 0.002, source=0)
            second.send(0.003, 0.004, to=0)
            first.receive(0.002, 0.004, source=1)


def test_memory_does_not_grow_with_the_trace():
    def peak_kib(thousands):
        shutil.rmtree("run", ignore_errors=True)
        ping_pong(thousands)
        result = execute("/usr/bin/time", "-f", "%M", PERIGEE, "report", "run", "--view", "trace")
        assert "all are matched" in " ".join(result.stdout.split())
        assert "The critical path, of" in result.stdout
        return int(result.stderr)
    require(Path("/usr/bin/time").exists(), "time")
    assert peak_kib(100) + 2000 > peak_kib(600)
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


def test_a_damaged_trace_is_named_and_the_profile_still_reads():
    ping_pong(thousands=20)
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
    causes = Study().causes()
    assert (1, "MPI_Send", "MPI_Probe") in causes
    perigee("anonymise", "run", "-o", "shared")
    perigee("db", "add", "run", "--db", "runs.db")
    perigee("db", "get", "1", "-o", "stored", "--db", "runs.db")
    Path("part/trace").mkdir(parents=True)
    shutil.move(Trace(rank=1).path, "part/trace")
    shutil.move("run/rank-000001.prof.gz", "part")
    shutil.copytree("run/terms", "part/terms")
    perigee("recover", "run", "--join", "part")
    for run in "shared", "stored", "run":
        assert Study(run=run).causes() == causes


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
