"""The report's views of profiles whose numbers are known by construction."""
import json
import re
import statistics

import pytest
from pytest import approx

from support import Run, perigee
from synthetic import PROCESS, Profile

VIEWS = "summary tree flat mpi counters callers groups phases events snapshots timeline".split()


def text(*options):
    """The report's lines, with single blanks."""
    report = Run().report(*options)
    assert "all" in options or max(map(len, report.splitlines())) <= 80
    return "\n".join(" ".join(line.split()) for line in report.splitlines()) + "\n"


def data(*options):
    return json.loads(Run().report("--format", "json", *options))


def means(rows, key="exclusive_s"):
    return {row["name"]: row[key]["mean"] for row in rows}


def write_recursion():
    """a => b => a => c, and a => c."""
    profile = Profile(12)
    outer = profile.call(0, "a", 10)
    inner = profile.call(profile.call(outer, "b", 7, calls=2), "a", 4, calls=3)
    profile.call(inner, "c", 1, calls=4, sent=5)
    profile.call(outer, "c", 2, sent=2)
    profile.write()


def test_callers_and_callees_count_recursion_once():
    write_recursion()
    assert ("a 4 10.0 s 100.0%\nfrom the top level 1 10.0 s 100.0%\n"
            "from b (recursive) 3 0 s 0.0%\nin itself 4.00 s 40.0%\n"
            "calls b 2 3.00 s 30.0%\ncalls c 5 3.00 s 30.0%\n") in text("--region", "a")
    cut = text("--view", "callers", "--top", "1")
    assert "calls 1 more (--top all) 5 3.00 s" in cut and "not shown: 2 regions with 50.0%" in cut
    report = data()
    for number, region in enumerate(report["regions"]):
        above = sum(edge["of_callee_s"] for edge in report["callers"] if edge["callee"] == number)
        below = sum(edge["of_caller_s"] for edge in report["callers"] if edge["caller"] == number)
        assert above == region["inclusive_s"]["mean"] == below + region["exclusive_s"]["mean"]


def test_depth_folds_what_is_below_into_its_ancestor():
    write_recursion()
    report = data("--depth", "2")
    assert [(row["name"], row["parent"], row["exclusive_s"]["mean"], row["bytes_sent"])
            for row in report["tree"]] == [("a", None, 1, 0), ("b", 0, 7, 5), ("c", 0, 2, 2)]
    assert report["regions"] == data()["regions"] and report["callers"] == data()["callers"]
    assert "--depth: 2 deeper paths" in text("--view", "tree", "--depth", "2")


def test_a_region_counts_in_each_of_its_groups():
    profile = Profile(10)
    profile.region("solve", group="maths | hot")
    profile.region("dot", group="maths|maths")
    profile.call(profile.call(0, "solve", 6), "dot", 2)
    profile.call(0, "write", 1)
    profile.write()
    assert means(data()["groups"]) == {"maths": 6, "hot": 4, "": 1}
    assert means(data()["groups"], "inclusive_s") == {"maths": 6, "hot": 6, "": 1}
    report = text("--view", "groups")
    assert "maths 2 6.00 s 6.00 s 6.00 s 60.0%\nsolve 1 4.00 s" in report and "overlap" in report


def test_phases_nest_and_only_their_view_keeps_iterations_apart():
    profile = Profile(20)
    profile.call(0, "work", 5)
    solve = profile.phase(0, "solve", 10)
    profile.call(solve, "work", 1)
    for number, seconds in enumerate([2, 6]):
        step = profile.iterations(solve, "step", number, number, seconds)
        profile.event("residual", [number], profile.call(step, "work", seconds / 2))
        profile.call(step, "MPI_Barrier", 0.5)
    profile.write()
    report = data()
    outer, inner = report["phases"]
    assert (means(outer["regions"]), outer["in_mpi_s"], inner["parent"]) == ({"work": 1}, 1, 0)
    assert means(inner["regions"]) == {"work": 4, "MPI_Barrier": 1}
    assert [(row["first"], row["time_s"], row["in_mpi_s"]) for row in inner["iterations"]] == [
        (0, 2, 0.5), (1, 6, 0.5)]
    assert means(report["regions"])["step"] == 3 and "step[" not in json.dumps(report)
    shown = text("--view", "phases")
    assert "step (whole phase) 2 8.00 s 8.00 s 8.00 s 80.0%" in shown
    assert "Phase solve => step:" in shown and "slowest took 6.00 s: iteration 1," in shown


def test_ranges_that_differ_between_ranks_are_shared_out():
    for rank, ranges in enumerate([[(0, 0, 1), (1, 4, 8)], [(0, 0, 3), (1, 2, 2), (3, 6, 12)]]):
        profile = Profile(20, rank, 2)
        for first, last, seconds in ranges:
            profile.iterations(0, "step", first, last, seconds)
        profile.write()
    assert [(row["first"], row["last"], row["calls"], row["time_s"], row["estimated"])
            for row in data()["phases"][0]["iterations"]] == [
        (0, 0, 2, 4, False), (1, 2, 4, 6, True), (3, 4, 4, 10, True), (5, 6, 2, 6, True)]
    assert "? estimated" in text("--view", "phases")


def test_hundreds_of_iterations_are_joined_into_even_rows():
    profile = Profile(1000)
    for number in range(300):
        profile.iterations(0, "step", number, number, 31 if number == 45 else 1)
    profile.write()
    report = text("--view", "phases")
    assert re.findall(r"^(\d+)-\d+ ", report, re.M) == [str(n) for n in range(0, 300, 30)]
    assert re.search(r"^30-59 \S+ 2.00 s 1.00 s 31.0 s$", report, re.M)
    assert "iteration 45," in report and "300 ranges are joined" in report


def test_events_are_merged_over_threads_and_ranks():
    values = [[1, 2], [-30.5], [1e9, 4], [8]]
    for rank in 0, 1:
        profile = Profile(2, rank, 2)
        profile.event("size", values[2 * rank], profile.call(0, "pack", 1))
        profile.thread(1)
        profile.event("size", values[2 * rank + 1])
        profile.write()
    (event,), every = data()["events"], sum(values, [])
    assert [event[key] for key in "count min max mean stddev ranks min_rank max_rank".split()] == (
        approx([6, -30.5, 1e9, statistics.mean(every), statistics.pstdev(every), 2, 0, 1]))
    assert [(row["path"], row["count"]) for row in event["contexts"]] == [("pack", 4)]
    assert "size 1 -30.5 0 -30.5 -30.5" in text("--view", "events", "--rank", "0", "--thread", "1")


@pytest.fixture
def snapshots():
    for rank in 0, 1:
        profile = Profile(10, rank, 2)
        read, wait = profile.call(0, "read", 2), profile.call(0, "MPI_Wait", 6, calls=3)
        event = profile.event("size", [1, 3])
        if rank == 0:
            profile.snapshot("ready", 2, {read: (1, 2)}, {event: [1]})
        profile.snapshot("step", 4, {read: (1, 2), wait: (1, 1)}, {event: [1]})
        profile.snapshot("step", 8, {read: (1, 2), wait: (2, 4)}, {event: [1, 3]})
        profile.write()


def test_snapshots_are_listed_with_what_happened_between(snapshots):
    assert [(row["name"], row["occurrence"], row["ranks"], row["elapsed_s"]["mean"],
             {part["name"]: part["exclusive_s"] for part in row["regions"]})
            for row in data()["snapshots"]] == [
        ("ready", 1, 1, 2, {"read": 2}), ("step", 1, 2, 3, {"read": 2, "MPI_Wait": 2}),
        ("step", 2, 2, 4, {"MPI_Wait": 6}), (None, None, 2, 2, {"MPI_Wait": 4})]
    assert "step#2 2 8.00 s 4.00 s 75.0%" in text("--view", "snapshots")


def test_any_view_can_be_had_at_a_snapshot(snapshots):
    assert means(data("--snapshot", "step")["regions"]) == {"read": 2, "MPI_Wait": 4}
    assert means(data("--snapshot", "step#1")["regions"]) == {"read": 2, "MPI_Wait": 1}
    early = data("--snapshot", "ready")
    assert means(early["regions"]) == {"read": 2} and early["events"][0]["count"] == 1
    assert early["time"]["whole_s"]["mean"] == 2 and len(early["snapshots"]) == 1
    assert "not counted: 1 rank without that snapshot (1)" in text("--snapshot", "ready")
    assert "sizes and peers: not measured" in text("--snapshot", "step", "--view", "mpi")


def test_a_host_whose_clock_is_wrong_is_placed_by_the_end_of_mpi_init():
    for rank, hours_wrong in enumerate([0, 1]):
        profile = Profile(2, rank, 2, host=f"n{rank}",
                          start_ns=PROCESS["start_ns"] + hours_wrong * 3600 * 10**9)
        profile.interval(1000)
        profile.interval(1000)
        profile.write()
    assert [(row["to_s"], row["ranks"]) for row in data()["timeline"]["intervals"]] == [
        (1, 2), (2, 2)]


def test_timelines_are_resampled_onto_one_grid():
    first, late = Profile(3, 0, 2), Profile(2, 1, 2, start_ns=PROCESS["start_ns"] + 10**9)
    first.interval(2000, {"work": 1000}, mpi_ms=1000, sent=800, resident_kib=100)
    first.interval(500, {"work": 500}, resident_kib=150)
    first.interval(500, {"work": 500}, resident_kib=200)
    late.interval(500, mpi_ms=500, sent=50)
    late.interval(1500, {"wait": 300}, mpi_ms=300)
    for profile in first, late:
        profile.call(0, "MPI_Send", 1)
        profile.write()
    timeline = data()["timeline"]
    assert [(row["to_s"], row["ranks"], row["in_mpi_s"], row["bytes_sent"])
            for row in timeline["intervals"]] == [
        (1, 1, 0.5, 400), (2, 2, 1.1, 450), (3, 2, 0.2, 0)]
    assert timeline["intervals"][2]["resident_bytes"]["mean"] == 200 * 1024
    assert {row["name"]: row["exclusive_s"] for row in timeline["regions"]} == {
        "work": [0.5, 0.5, 1], "wait": [0, 0.1, 0.2]}
    assert re.search(r"^1.00 s 55.0% \S+ 450 B 102 kB", text("--view", "timeline"), re.M)
    assert "wait" not in means(data()["regions"])
    for locale in "C", "C.UTF-8":
        result = perigee("report", "run", "--view", "timeline", env={"LC_ALL": locale})
        assert result.stdout.isascii() == (locale == "C")


@pytest.mark.parametrize("view, words", [
    ("timeline", "PERIGEE_TIMELINE=off"), ("phases", "were none"), ("events", "were none"),
    ("snapshots", "were none"), ("groups", "no region"), ("callers", "no region"),
    ("flat", "overhead: not measured")])
def test_a_view_of_nothing_says_so(view, words):
    Profile(1).write()
    assert words in text("--view", view)


@pytest.mark.parametrize("view", "tree flat callers groups phases snapshots timeline".split())
def test_a_throttled_region_is_marked_and_long_names_fit(view):
    profile, name = Profile(4), "long " * 30 + "tiny"
    node = profile.call(profile.phase(0, "solve", 3), name, 1, calls=10, untimed=6)
    profile.snapshot(name, 3, {node: (8, 1)})
    for _ in range(64):
        profile.interval(60, {name: 10})
    profile.write()
    report = text("--view", view)
    assert "tiny + " in report and "+ throttled" in report


def test_what_was_left_out_is_stated_and_is_no_row():
    profile = Profile(4)
    profile.region("hidden", omission="filter")
    profile.region("MPI_Send", omission="group")
    profile.call(0, "MPI_Send", 1)
    profile.interval(4000, mpi_ms=1000)
    profile.write()
    report, shown = data(), text()
    assert [row["name"] for row in report["regions"]] == ["MPI_Send"]
    assert report["time"]["in_mpi_s"] is report["efficiency"]["parallel"] is None
    assert report["timeline"]["intervals"][0]["in_mpi_s"] is None
    assert shown.count("hidden") == 1 and "MPI_Send ! " in shown and "in MPI calls" not in shown
    assert "efficiency not measured MPI calls were left out" in shown


def test_overhead_is_stated_flagged_and_compensated():
    """A call costs 1 ms inside, 2 ms outside, and 0.5 ms untimed."""
    profile = Profile(10, cost_inside=10**9, cost_outside=2 * 10**9, cost_untimed=5 * 10**8)
    outer = profile.call(0, "outer", 9)
    profile.call(outer, "short", 3, calls=1200, untimed=200)
    profile.call(outer, "shorter", 0.05, calls=100)
    profile.write()
    report, compensated = data(), data("--compensate")
    assert report["overhead"]["total_s"]["mean"] == approx(1101 * 0.003 + 200 * 0.0005)
    assert compensated["overhead"] == report["overhead"]
    for each in report, compensated:
        assert [row["too_short"] for row in each["regions"]] == [False, True, True]
    assert means(compensated["regions"]) == approx(
        {"outer": 5.95 - 0.001 - 1100 * 0.002 - 200 * 0.0005, "short": 2, "shorter": 0})
    assert compensated["time"]["whole_s"]["mean"] == approx(10 - 3.403 + 0.05)
    assert "an estimated 3.40 s a rank, 34.0% of the run" in text() and "shorter ~ " in text()
    assert "compensated" in text("--compensate") and "compensated" not in text()


def test_one_ranks_threads_are_not_given_as_the_runs():
    for rank in 0, 1:
        profile = Profile(1, rank, 2)
        profile.thread(1)
        profile.thread(1)
        profile.write()
    assert "2 ranks with 6 threads" in text() and "2 ranks on" in text("--rank", "1")


def test_a_view_can_be_of_one_rank_or_thread():
    for rank in range(3):
        profile = Profile(10, rank, 3)
        profile.call(0, "work", rank + 1)
        if rank:
            profile.call(profile.thread(8), "work", 2 * rank)
        profile.write()
    for options, seconds in [("--rank 2", 7), ("--thread 0", 2), ("--thread 1", 3),
                             ("--rank 1 --thread 1", 2)]:
        assert means(data(*options.split())["regions"]) == {"work": seconds}
    assert data("--rank", "2")["efficiency"]["load_balance"] is None
    for view in VIEWS:
        assert "only thread 1 of each rank\nnot counted: 1 rank" in text("--view", view,
                                                                         "--thread", "1")


@pytest.mark.parametrize("options, status, words", [
    ("--rank 2", 1, "no profile of rank 2"), ("--thread 1", 1, "no thread 1"),
    ("--snapshot step#3", 1, "no snapshot 'step#3'"), ("--region x", 1, "no region 'x'"),
    ("--snapshot ready --rank 1", 1, "in that rank"), ("--rank -1", 2, "from 0 up"),
    ("--depth 0", 2, "from 1 up"), ("--view flat --region read", 2, "--view callers"),
    ("--view flat --depth 1", 2, "call tree")])
def test_a_request_for_what_is_not_there_is_refused(snapshots, options, status, words):
    result = perigee("report", "run", *options.split(), status=status)
    assert words in result.stderr and not result.stdout
