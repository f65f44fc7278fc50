"""Choosing what is measured: pauses, groups, the filter, throttling, and TAU's variables."""
from pathlib import Path

import pytest

from scripting import play
from support import OPEN_MPI, PERIGEE, Run, messages, perigee


def calls_by_path(run="run"):
    return {path: int(row["calls"]) for path, row in Run(run).paths().items()}


def omissions():
    return {region["name"]: region["omission"] for region in Run().stored("regions")
            if region.get("omission")}


def untimed():
    return {row["path"]: int(row["untimed"]) for row in Run().table() if int(row["untimed"])}


# ---- Pauses and groups ----

def test_a_pause_leaves_out_what_begins_in_it(script):
    result = play(script, "begin a; calls 1 x; pause; calls 5 x; begin y; event 1 e; resume; "
                          "calls 2 x; end y; pause; end a; resume")
    assert calls_by_path() == {"a": 1, "a => x": 3} and not messages(result)
    assert len(Run().table("events")) == 1


def test_a_run_can_start_paused(script):
    play(script, "calls 5 x; sleep 100; resume; calls 2 x", env={"PERIGEE_PAUSED": "on"})
    assert calls_by_path() == {"x": 2} and Run().json()["time"]["paused_s"]["mean"] >= 0.1


def test_a_group_is_switched_for_old_and_new_regions(script):
    result = play(script, "register old io; register both solver%20|%20io; register near iox; "
                          "calls 1 old; disable io; register new io; calls 9 old; calls 9 new; "
                          "calls 9 both; calls 1 near; begin old; calls 2 child; enable io; "
                          "end old; calls 1 old; begin new; disable io; end new")
    assert calls_by_path() == {"old": 2, "near": 1, "child": 2, "new": 1}
    assert omissions() == dict.fromkeys(["old", "new", "both"], "group") and not messages(result)


def test_mpi_can_be_left_out_and_then_has_no_efficiency(compiled):
    program = compiled("mpi/paced.c", compiler=OPEN_MPI.cc)
    perigee("run", "-o", "run", "--skip-groups", "MPI", "--", *OPEN_MPI.launch(2), program)
    assert Run().table() == [] and omissions()["MPI_Send"] == "group"
    report = Run().json()
    assert report["status"] == "completed" and report["efficiency"]["parallel"] is None


# ---- The filter ----

NAMES = ["solve", "solver", "int f(char *) C [{/src/a/io.c} {1,1}-{9,1}]", "g [{mesh.c} {4}]", "é"]


@pytest.mark.parametrize("lists, kept", [
    ({"EXCLUDE_LIST": ["solve"]}, [1, 2, 3, 4]),
    ({"EXCLUDE_LIST": ["sol#", "# a comment", "?"]}, [2]),
    ({"EXCLUDE_LIST": ['"#ver"', "int f(char *) C"]}, [0, 3, 4]),
    ({"EXCLUDE_LIST": ["sol*", "Solve", "olve"]}, [0, 1, 2, 3, 4]),
    ({"INCLUDE_LIST": ["s#", "g"], "EXCLUDE_LIST": ["solve?"]}, [0, 3]),
    ({"FILE_EXCLUDE_LIST": ["i?.*"]}, [0, 1, 3, 4]),
    ({"FILE_INCLUDE_LIST": ["/src/*"], "INSTRUMENT_SECTION": ['loops routine="#"']}, [0, 1, 2, 4]),
])
@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", " \r\n")])
def test_the_filter_follows_taus_rules(script, lists, kept, start, line_end):
    lines = [line for name, patterns in lists.items()
             for line in (f"BEGIN_{name}", "", *(f"  {p}" for p in patterns), f"END_{name}")]
    Path("select").write_bytes((start + line_end.join(lines)).encode())
    assert not messages(play(script, [f"calls 2 {name}" for name in NAMES],
                             env={"PERIGEE_FILTER": "select"}))
    assert calls_by_path() == {NAMES[i]: 2 for i in kept}
    assert omissions() == {name: "filter" for i, name in enumerate(NAMES) if i not in kept}


def exclude(*patterns):
    Path("select").write_text("\n".join(["BEGIN_EXCLUDE_LIST", *patterns, "END_EXCLUDE_LIST"]))


def test_the_children_of_an_excluded_region_go_to_its_parent(script):
    exclude("middle")
    play(script, "begin a; begin middle; calls 3 leaf; end middle; calls 1 leaf; "
                 "iteration 4 middle; end_phase middle; end a",
         PERIGEE, "run", "--filter", "select", "--")
    assert calls_by_path() == {"a": 1, "a => leaf": 4}


def test_mpi_functions_are_filtered_under_either_name(compiled):
    exclude("MPI_Send()", "MPI_Comm_#")
    OPEN_MPI.profile(2, "PERIGEE_FILTER=select", compiled("mpi/paced.c", compiler=OPEN_MPI.cc))
    assert Run().totals(rank=None) == {"MPI_Init": 2, "MPI_Recv": 10, "MPI_Finalize": 2}


@pytest.mark.parametrize("text, cause", [
    (b"solve\n", "select: line 1: 'solve' is outside any list"),
    (b"BEGIN_EXCLUDE_LIST\nsolve\n", "select: END_EXCLUDE_LIST is missing"),
    (b"BEGIN_EXCLUDE_LIST\nsolve\nEND_INCLUDE_LIST", "select: line 3: END_INCLUDE_LIST comes"),
    (b'BEGIN_EXCLUDE_LIST\n"solve\nEND_EXCLUDE_LIST', "select: line 2: the closing quote"),
    ("BEGIN_EXCLUDE_LIST".encode("utf-16"), "select: it is not plain text"),
    (None, "select: No such file"),
])
def test_a_bad_filter_is_named_and_nothing_is_left_out(script, text, cause):
    if text:
        Path("select").write_bytes(text)
    (warning,) = messages(play(script, "calls 1 solve", env={"PERIGEE_FILTER": "select"}))
    assert cause in warning and calls_by_path() == {"solve": 1}
    assert cause in perigee("run", "--filter", "select", "--", "true", status=1).stderr


# ---- Throttling ----

THROTTLE = {"PERIGEE_THROTTLE": "on", "PERIGEE_THROTTLE_CALLS": "3000",
            "PERIGEE_THROTTLE_NS": "500000"}


def test_nothing_is_throttled_by_default(script):
    play(script, "calls 300000 tiny")
    assert calls_by_path() == {"tiny": 300000} and untimed() == {}


@pytest.mark.parametrize("settings", [{}, {"PERIGEE_CLOCK": "monotonic"},
                                      {"PERIGEE_COUNTERS": "perf::PAGE-FAULTS"}])
def test_a_throttled_region_is_counted_but_not_timed(script, settings):
    play(script, "begin a; calls 10000 tiny; begin tiny; sleep 300; calls 2 child; end tiny; "
                 "end a; enter tiny; leave tiny",
         env={**THROTTLE, **settings})
    assert calls_by_path() == {"a": 1, "a => tiny": 10001, "a => tiny => child": 2, "tiny": 1}
    assert untimed() == {"a => tiny": 7001, "tiny": 1}
    assert float(Run().paths()["a"]["exclusive_s"]) >= 0.3


def test_calls_spread_over_many_paths_are_throttled_too(script):
    play(script, "; ".join(f"iteration {step} step; calls 500 tiny; end_phase step"
                           for step in range(100)),
         env=THROTTLE)
    assert 40000 < sum(untimed().values()) <= 47000


def test_the_child_of_a_throttled_region_counts_once(script):
    result = play(script, "begin a; calls 4000 tiny; begin tiny; begin child; sleep 700; "
                          "end child; end tiny; print_region a; print_region tiny; end a",
                  env=THROTTLE)
    outer, throttled = (list(map(float, line.split())) for line in result.stdout.splitlines())
    assert outer[4] <= outer[3] - 0.7 and throttled[3] >= 0.7
    assert sum(row["ms"] for row in Run().stored("interval_regions")) <= sum(
        row["ms"] + 3 for row in Run().stored("intervals"))


def test_long_regions_and_phases_are_not_throttled(script):
    play(script, ["begin long", "sleep 50", "end long"] * 12
         + ["begin_phase phase", "end_phase phase", "calls 1 short"] * 30,
         env={**THROTTLE, "PERIGEE_THROTTLE_CALLS": "10", "PERIGEE_THROTTLE_NS": "49000000"})
    assert untimed() == {"short": 20}


# ---- TAU's variables ----

def settings(run="run"):
    return {key.split(".")[-1]: value for key, value in Run(run).terms().items()
            if key.startswith(("data.settings.", "custom."))}


@pytest.mark.parametrize("given, expected", [
    ({"TAU_THROTTLE": "Yes", "TAU_THROTTLE_NUMCALLS": "50", "TAU_THROTTLE_PERCALL": "2.5"},
     {"throttle": "on", "throttle-calls": "50", "throttle-ns": "2500"}),
    ({"TAU_THROTTLE": "1", "PERIGEE_THROTTLE": "off"}, {"throttle": "off"}),
    ({"TAU_DISABLE_INSTRUMENTATION": "on"}, {"paused": "on"}),
    ({"TAU_METRICS": r"TIME:PAPI_NATIVE_perf\:\:PAGE-FAULTS:CPU_TIME"},
     {"counters": "perf::PAGE-FAULTS,perf::TASK-CLOCK"}),
    ({"TAU_METRICS": "TIME,PAPI_NATIVE_perf::PAGE-FAULTS"}, {"counters": "perf::PAGE-FAULTS"}),
    ({"COUNTER1": "GET_TIME_OF_DAY", "COUNTER2": "PAPI_NATIVE_perf::PAGE-FAULTS"},
     {"counters": "perf::PAGE-FAULTS"}),
    ({"TAU_METADATA": "<mesh=fine, graded:cells=64>"}, {"mesh": "fine, graded", "cells": "64"}),
])
def test_taus_variables_are_defaults(script, given, expected):
    play(script, "calls 1 a", env=given)
    assert expected.items() <= settings().items()


def test_tau_conf_wins_over_taus_variables(script):
    exclude("a")
    Path("tau.conf").write_bytes(b"# TAU_THROTTLE=1\r\nTAU_SELECT_FILE = select\r\n")
    play(script, "calls 1 a; calls 1 b", env={"TAU_SELECT_FILE": "missing"})
    assert calls_by_path() == {"b": 1} and settings()["throttle"] == "off"


def test_profiledir_names_the_run_unless_perigee_output_does(script):
    play(script, "calls 1 a", env={"PROFILEDIR": "deep/er", "PERIGEE_OUTPUT": ""})
    play(script, "calls 1 b", env={"PROFILEDIR": "deep/er"})
    play(script, "calls 1 c", env={"PROFILEDIR": ".", "PERIGEE_OUTPUT": ""})
    (default,) = Path().glob("perigee-script-*")
    assert [calls_by_path(run) for run in ("deep/er", "run", default)] == [
        {"a": 1}, {"b": 1}, {"c": 1}]


@pytest.mark.parametrize("variable, value", [
    ("TAU_COMPENSATE", "1"), ("TAU_PROFILE_FORMAT", "merged"), ("TAU_THROTTLE_NUMCALLS", "many"),
    ("TAU_CONF", "missing"), ("TAU_PROFILE_PREFIX", "first"), ("TAU_TRACK_HEAP", "on"),
    ("TAU_VERBOSE", "1")])
def test_a_variable_that_is_not_honoured_is_named(script, variable, value):
    (warning,) = messages(play(script, "calls 1 a", env={variable: value, "TAU_CALLPATH": "1"}))
    assert variable in warning


def test_tracedir_is_named_only_when_tau_would_trace(script):
    env = {"TRACEDIR": "traces", "TAU_VERBOSE": "0", "TAU_PROFILE_PREFIX": ""}
    assert messages(play(script, "calls 1 a", env={**env, "PERIGEE_OUTPUT": "untraced"})) == []
    (warning,) = messages(play(script, "calls 1 a", env={**env, "TAU_TRACE": "1"}))
    assert "TRACEDIR is ignored" in warning
    assert list(Path("run/trace").iterdir()) and not Path("traces").exists()
