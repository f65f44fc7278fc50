"""Phases, events, snapshots, the timeline, and reading values from inside the program."""
import math
import signal
import statistics

import pytest

from scripting import play, start_playing
from support import (BUILD, OPEN_MPI, Run, execute, link_flags, messages, perigee, require,
                     wait_until)

SETTINGS = {"PERIGEE_OUTPUT": "run"}


@pytest.fixture
def model(compiled):
    return compiled("regions/model.c", *link_flags(), "-lm")


def calls_by_path():
    return {path: int(row["calls"]) for path, row in Run().paths().items()}


def events():
    return {row["name"]: [float(row[key]) for key in ("count", "min", "max", "mean", "stddev")]
            for row in Run().table("events")}


def statistics_of(*values):
    return pytest.approx([len(values), min(values), max(values), statistics.mean(values),
                          statistics.pstdev(values)])


def at_snapshot(number, column="calls"):
    """{(thread, region): value}"""
    nodes, regions = Run().stored("nodes"), Run().stored("regions")
    return {(node["thread"], regions[node["region"]]["name"]): row[column]
            for row in Run().stored("snapshot_nodes") for node in [nodes[row["node"]]]
            if row["snapshot"] == number and node["parent"] >= 0}


# ---- Phases ----

def test_phases_nest_and_iterations_stay_apart(script):
    play(script, "begin_phase run; iteration 5 step; calls 2 a; end_phase step; "
                 "iteration 6 step; begin_phase io; calls 3 a; end_phase io; end_phase step; "
                 "iteration 5 step; calls 1 a; end_phase step; iteration -2 step; "
                 "end_phase step; end_phase run")
    assert calls_by_path() == {
        "run": 1, "run => step[5]": 2, "run => step[5] => a": 3, "run => step[6]": 1,
        "run => step[6] => io": 1, "run => step[6] => io => a": 3, "run => step[-2]": 1}
    kinds = {region["name"]: region["kind"] for region in Run().stored("regions")}
    assert [kinds[name] for name in ("run", "step[5]", "io", "a")] == ["phase"] * 3 + ["user"]


def test_a_million_iterations_fit_in_a_megabyte_and_none_is_lost(model):
    result = execute(model, "iterations", 10**6, env={**SETTINGS, "PERIGEE_MAX_MEMORY": "1M"})
    assert not messages(result)
    calls, following = calls_by_path(), 1
    ranges = [region for region in Run().stored("regions") if region["series"]]
    for region in ranges:
        name, count = region["name"], region["last"] - region["first"] + 1
        assert region["first"] == following and count <= max(following / 16, 1)
        assert calls[name] == calls[f"{name} => solve"] == count
        following += count
    assert following == 10**6 + 1 and ranges[99]["name"] == "step[100]"


def test_iterations_inside_iterations_do_not_multiply(model):
    result = execute(model, "nested_iterations", env={**SETTINGS, "PERIGEE_MAX_MEMORY": "1M"})
    assert not messages(result)
    assert sum(calls for name, calls in Run().totals().items() if "sweep" in name) == 10**6


def test_a_phase_left_open_ends_with_what_is_around_it(script):
    result = play(script, "begin a; iteration 0 step; begin lost; end_phase step; "
                          "iteration 1 step; end a; calls 1 later")
    assert calls_by_path() == {"a": 1, "a => step[0]": 1, "a => step[0] => lost": 1,
                               "a => step[1]": 1, "later": 1}
    assert len(messages(result)) == 2


# ---- Events ----

def test_events_have_the_statistics_of_their_values(script):
    play(script, "event 3 x; event -1.5 x; event 8 x; begin a; context_event 2 y; begin b; "
                 "context_event 4 y; context_event 9 y; end b; end a; context_event 1 y; "
                 "event 5 y")
    assert events() == {"x": statistics_of(3, -1.5, 8), "y": statistics_of(2, 4, 9, 1, 5),
                        "y : a": statistics_of(2), "y : a => b": statistics_of(4, 9)}
    assert set(Run().totals()) == {"a", "b"}


def test_large_values_keep_a_small_deviation(script):
    play(script, [f"event {10**12 + i} x" for i in (1, 2, 3)])
    assert events()["x"][4] == pytest.approx(math.sqrt(2 / 3))


def test_events_trip_no_floating_point_trap(model):
    (warning,) = messages(execute(model, "floating_point", env=SETTINGS))
    assert '"wild"' in warning and "not finite" in warning
    (event,) = Run().stored("events")
    assert (event["count"], float(event["min"]), float(event["max"])) == (4, -1e308, 1e308)
    for view in "events", "snapshots":
        assert "nan" not in Run().report("--view", view).lower()
    assert Run().json()["status"] == "completed"


# ---- Snapshots ----

def test_a_snapshot_keeps_the_past_with_its_open_calls(script):
    play(script, "begin a; calls 3 b; event 1 x; sleep 60; snapshot first; calls 4 b; "
                 "event 3 x; sleep 60; end a; calls 1 c; snapshot second")
    assert [row["name"] for row in Run().stored("snapshots")] == ["first", "second"]
    assert at_snapshot(0) == {(0, "a"): 1, (0, "b"): 3}
    assert at_snapshot(1) == {(0, "a"): 1, (0, "b"): 7, (0, "c"): 1}
    (process,) = Run().stored("process")
    then, later = (at_snapshot(n, "ticks")[0, "a"] * process["ns"] / process["ticks"] / 1e9
                   for n in (0, 1))
    assert 0.06 <= then <= later - 0.06
    assert [(row["count"], row["mean"]) for row in Run().stored("snapshot_events")] == [
        (1, 1), (2, 2)]


def test_a_snapshot_has_every_thread_even_one_that_has_ended(model):
    execute(model, "threads", env=SETTINGS)
    assert at_snapshot(0) == {(0, "work"): 1, (1, "work"): 300}
    assert [(row["thread"], row["count"]) for row in Run().table("events")] == [
        ("0", "1"), ("1", "300"), ("2", "500")]


def test_snapshots_leave_memory_for_the_regions(script):
    result = play(script, ["calls 1 a", "snapshot again"] * 5000 + ["calls 1 last"],
                  env={"PERIGEE_MAX_MEMORY": "1M"})
    (warning,) = messages(result)
    assert "snapshots" in warning and calls_by_path() == {"a": 5000, "last": 1}
    assert 100 < len(Run().stored("snapshots")) < 5000


def test_all_of_it_survives_a_kill(script):
    process = start_playing(script, "iteration 3 step; event 7 x; snapshot early; print ready; "
                                    "await never")
    try:
        wait_until(lambda: Run().table("timeline"))
    finally:
        process.kill()
        process.communicate()
    assert process.returncode == -signal.SIGKILL
    perigee("recover", "run")
    assert calls_by_path() == {"step[3]": 1} and events() == {"x": statistics_of(7)}
    assert at_snapshot(0) == {(0, "step[3]"): 1} and Run().stored("intervals")


# ---- The timeline ----

def timeline_by_region():
    regions = Run().stored("regions")
    sums = {}
    for row in Run().stored("interval_regions"):
        name = regions[row["region"]]["name"]
        sums[name] = sums.get(name, 0) + row["ms"]
    return sums


def test_the_timeline_follows_regions_and_memory(model):
    execute(model, "growth", env=SETTINGS)
    intervals, (process,) = Run().stored("intervals"), Run().stored("process")
    assert len(intervals) >= 4
    assert sum(row["ms"] for row in intervals) == pytest.approx(process["ns"] / 1e6, abs=1)
    assert intervals[-1]["resident_kib"] - intervals[0]["resident_kib"] == pytest.approx(
        64 * 1024, abs=1024)
    for name in "small", "large":
        assert timeline_by_region()[name] == pytest.approx(
            1000 * float(Run().paths()[name]["exclusive_s"]), abs=len(intervals))


def test_the_timeline_is_thinned_and_loses_nothing(script):
    play(script, ["begin wait", "sleep 140", "end wait"] * 105)
    intervals, (process,) = Run().stored("intervals"), Run().stored("process")
    assert len(intervals) <= 64 < process["ns"] / 2e8
    assert sum(row["ms"] for row in intervals) == pytest.approx(process["ns"] / 1e6, abs=1)
    regions = Run().stored("regions")
    assert sum(row["calls"] for row in Run().stored("interval_regions")
               if regions[row["region"]]["name"] == "wait") == 105


def test_the_timeline_has_the_time_and_bytes_of_an_unchanged_mpi_program(compiled):
    OPEN_MPI.profile(2, compiled("mpi/paced.c", compiler=OPEN_MPI.cc))
    for rank, column in enumerate(["sent", "received"]):
        intervals = Run().stored("intervals", rank)
        assert sum(row[column] for row in intervals) == 10 * 4096
        assert sum(row[column] > 0 for row in intervals) >= 3
        assert sum(row["mpi_ms"] for row in intervals) == pytest.approx(
            1000 * float(Run().table("threads")[rank]["mpi_s"]), abs=len(intervals))


@pytest.mark.parametrize("setting", ["PERIGEE_TIMELINE", "PERIGEE_HELPER"])
def test_the_timeline_can_be_off(script, setting):
    play(script, "begin a; sleep 500; end a", env={setting: "off"})
    assert Run().stored("intervals") == []


# ---- Reading values ----

def test_a_program_reads_its_own_values(script):
    result = play(script, "begin r; sleep 50; begin r; sleep 50; calls 4 x; end r; begin x; "
                          "sleep 50; end x; print_region r; end r; print_region r; "
                          "print_region none; event 2 e; begin a; context_event 6 e; end a; "
                          "print_event e; print_event r")
    while_open, after, unknown, event, no_event = (
        [float(word) for word in line.split()] for line in result.stdout.splitlines())
    assert while_open[:3] == after[:3] == [1, 2, 6]
    assert 0.15 <= while_open[3] <= after[3] * 1.001
    assert 0.1 <= while_open[4] <= while_open[3] - 0.05
    assert after[3] == pytest.approx(float(Run().paths()["r"]["inclusive_s"]), rel=0.01)
    assert event == [1, 2, 2, 6, 4, 2] and not any(unknown + no_event)


def test_counters_are_read_and_kept_in_a_snapshot(model):
    result = execute(model, "counters", env={**SETTINGS, "PERIGEE_COUNTERS": "perf::PAGE-FAULTS"},
                     status=None)
    require(not messages(result), "software counters")
    assert [int(word) for word in result.stdout.split()] == pytest.approx([800, 300], abs=20)
    counts = [row["value"] for row in Run().stored("snapshot_counts") if row["node"]]
    assert counts == pytest.approx([800, 500], abs=20)


@pytest.mark.parametrize("settings, least_ns", [({}, 5), ({"PERIGEE_CLOCK": "monotonic"}, 5), (
    {"PERIGEE_COUNTERS": "perf::TASK-CLOCK"}, 100)])
def test_each_run_measures_the_cost_of_a_call(script, settings, least_ns):
    require(not messages(play(script, "calls 1 a", env=settings)), "software counters")
    (process,) = Run().stored("process")
    inside, outside, untimed = (process[f"cost_{part}"] * process["ns"] / process["ticks"] / 1000
                                for part in ("inside", "outside", "untimed"))
    assert inside > 0 and inside + outside > max(least_ns, untimed) and untimed > 0


def test_no_race_between_threads_snapshots_switches_and_throttling(compiled):
    build = BUILD / "thread"
    require((build / "lib" / "libperigee.so").exists(), "the ThreadSanitizer build")
    program = compiled("regions/model.c", "-fsanitize=thread", *link_flags(build), "-lm")
    result = execute("setarch", "-R", program, "contention",
                     env={**SETTINGS, "PERIGEE_THROTTLE": "on"})
    assert result.stderr == "" and Run().totals() == {"work": 200000}


def test_a_handler_may_jump_away_while_regions_are_being_made(model):
    execute(model, "jumps", env=SETTINGS, timeout=30)
    assert Run().totals() == {"work": 5}


# ---- Fortran ----

@pytest.mark.parametrize("from_source", [False, True])
def test_the_fortran_module_has_every_call(compiled, from_source):
    if from_source:
        execute("gfortran", "-std=f2008", "-Wall", "-Werror", "-c", BUILD / "include/perigee.f90")
        assert not execute("nm", "-u", "perigee.o").stdout.count("perigee_f")
    program = compiled("regions/module.f90", *link_flags(static=from_source), compiler="gfortran")
    result = execute(program, env=SETTINGS)
    assert result.stdout.split() == ["3", "3", "4", "5"] and "IEEE" not in result.stderr
    assert calls_by_path() == {
        "run": 1, "run => solve": 3, "run => solve => sweep": 3, "run => solver": 1,
        "run => step[7]": 1, "run => step[5000000000]": 1, "sweep": 1}
    assert events() == {"items": statistics_of(2, 4, 6, 8), "residual": statistics_of(1, 2, 3),
                        "residual : run => solve => sweep": statistics_of(1, 2, 3),
                        "tiny": [1] + [3 * 2.0**-149] * 3 + [0]}
    assert [row["name"] for row in Run().stored("snapshots")] == ["done"]
    assert {key: value for key, value in Run().terms().items() if "custom." in key} == {
        "custom.mesh": "fine", "custom.cells": "64", "custom.dt": "0.25", "custom.restart": "true"}
