"""What a trace says of regions and threads, and the limits that can be set on it."""
from pathlib import Path

import pytest

from scripting import play, start_playing
from support import (BUILD, PROGRAMS, Run, execute, link_flags, messages, perigee, require,
                     wait_until)
from trace_support import TRACED, Trace, TraceFile

SETTINGS = {**TRACED, "PERIGEE_OUTPUT": "run"}


def complete_trace():
    trace = Trace()
    assert trace.ending == "whole" and trace.rebuilt() == trace.recorded() != {}
    return trace


def calls(trace):
    return {path: count for (_, path), (count, _, _) in trace.rebuilt().items()}


def test_there_is_none_unless_it_is_asked_for(script):
    play(script, "begin a; end a")
    assert not Path("run/trace").exists() and "trace" not in Run().stored("process")[0]


@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_regions_by_name_and_handle_and_phases(script, clock):
    play(script, "begin_phase phase; begin a; enter b; sleep 20; leave b; end a; begin a; "
                 "calls 3 c; end a; end_phase phase; iteration 7 step; end_phase step; "
                 "begin outer; begin left open; end outer; end never begun",
         env={**TRACED, "PERIGEE_CLOCK": clock})
    trace = complete_trace()
    assert calls(trace) == {"phase": 1, "phase => a": 2, "phase => a => b": 1, "step[7]": 1,
                            "phase => a => c": 3, "outer": 1, "outer => left open": 1}
    [visit], [node] = trace.visits("b"), [node for node in trace.nodes if node["name"] == "b"]
    assert visit.end - visit.start == node["ticks"] and trace.seconds(node["ticks"]) > 0.0199


@pytest.mark.parametrize("source, flags, compiler, words", [
    ("regions/module.f90", [], "gfortran", []),
    ("tau/macros.c", ["-DPROFILING_ON"], "gcc", ["timers"]),
    ("regions/threads.c", [], "gcc", ["short_lived", 200]),
    ("regions/threads.c", [], "gcc", ["thread_exit"]),
], ids=["fortran", "tau", "short-lived threads", "thread exit"])
def test_the_profile_can_be_rebuilt(compiled, source, flags, compiler, words):
    execute(compiled(source, *flags, *link_flags(), compiler=compiler), *words, env=SETTINGS)
    complete_trace()


def test_instrumented_functions():
    perigee("cc", "--instrument", "gcc", "-g", "-pthread", f"-I{BUILD}/include",
            PROGRAMS / "instrument" / "flow.c", "-o", "flow")
    for case in "calls", "jumps", "regions", "thread":
        execute("./flow", case, env={**TRACED, "PERIGEE_OUTPUT": case})
        trace = Trace(case)
        assert trace.rebuilt() == trace.recorded()
        assert len(trace.rebuilt()) > 2


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_openmp(compiled, compiler):
    program = compiled("openmp/constructs.c", "-fopenmp", compiler=compiler)
    perigee("run", "--trace", "-o", "run", "--", program, "all",
            env={"OMP_NUM_THREADS": 3, "OMP_WAIT_POLICY": "passive", "OMP_CANCELLATION": "true"})
    assert len(complete_trace().threads) >= 3


def test_a_wait_that_tasks_interrupt_is_one_call(compiled):
    perigee("run", "--trace", "-o", "run", "--", compiled("openmp/timed.c", "-fopenmp"),
            "tasks", env={"OMP_NUM_THREADS": 3, "OMP_WAIT_POLICY": "passive"})
    assert any(not visit.is_new for thread in complete_trace().threads.values()
               for visit in thread.visits)


def test_counters(compiled):
    require('PAPI_SONAME "' in (BUILD / "config.h").read_text(), "PAPI")
    program = compiled("regions/counters.c", *link_flags(), "-lsde", "-Wl,-z,now")
    execute(program, "exact",
            env={**SETTINGS, "PERIGEE_COUNTERS": "sde:::app::work,perf::PAGE-FAULTS"})
    trace = complete_trace()

    def gains(name, counter):
        return [visit.counters[1][counter] - visit.counters[0][counter]
                for visit in trace.visits(name)]

    assert (gains("outer", 0), gains("inner", 0)) == ([12445] * 3, [12345] * 3)
    assert 300 <= sum(gains("touch", 1)) <= 310


def test_a_throttled_region_is_left_out(script):
    play(script, "begin a; calls 5000 tiny; end a", env={
        **TRACED, "PERIGEE_THROTTLE": "on", "PERIGEE_THROTTLE_CALLS": 100,
        "PERIGEE_THROTTLE_NS": "1G"})
    [untimed] = [node["untimed"] for node in Run().stored("nodes") if node["untimed"]]
    assert calls(Trace()) == {"a": 1, "a => tiny": 5000 - untimed}


def test_flushes_are_visible_and_in_no_regions_time(script):
    play(script, "begin a; calls 60000 b; end a", env=TRACED)
    trace = complete_trace()
    flushes, [visit] = trace.threads[0].flushes, trace.visits("a")
    assert len(flushes) >= 3 * 60000 // 65536
    assert all(visit.start < flush.start < flush.end < visit.end for flush in flushes)
    [node] = [node for node in trace.nodes if node["name"] == "a"]
    assert node["ticks"] <= visit.end - visit.start - 0.5 * sum(end - at for at, end in flushes)


# ---- Limits ----

def test_the_budget_ends_the_trace_and_not_the_profile(script):
    [warning] = messages(play(script, "calls 1000000 a; begin b; end b",
                              env={**TRACED, "PERIGEE_TRACE_BUDGET": "100000"}))
    trace = Trace()
    assert "PERIGEE_TRACE_BUDGET" in warning and Run().totals() == {"a": 1000000, "b": 1}
    assert (trace.ending, trace.is_cut) == ("over budget", False) and trace.size <= 100000
    assert 10000 < calls(trace)["a"] < 1000000


def test_the_warning_is_heard_if_the_helper_meets_the_budget(script):
    process = start_playing(script, "calls 1000 a; print ready; await go",
                            env={**TRACED, "PERIGEE_TRACE_BUDGET": "100"})
    [path] = Path("run").rglob("*.trace")
    wait_until(lambda: TraceFile(path).ending == "over budget")
    Path("go").touch()
    assert process.communicate()[1].count("PERIGEE_TRACE_BUDGET") == 1


def test_only_inside_a_region(script):
    play(script, "begin outer; calls 2 a; begin solve; calls 3 a; begin solve; end solve; "
                 "calls 1 a; end solve; calls 4 a; end outer; iteration 1 solve; calls 5 b; "
                 "end_phase solve; calls 6 b",
         env={"PERIGEE_TRACE_REGION": "solve"})
    trace = Trace()
    assert calls(trace) == {"outer": 0, "outer => solve": 1, "outer => solve => a": 4,
                            "outer => solve => solve": 1, "solve[1]": 1, "solve[1] => b": 5}
    assert len(trace.threads[0].spans) == 2 and Run().totals()["a"] == 10


def test_throttling_spares_that_region(script):
    play(script, "calls 5000 solve",
         env={"PERIGEE_TRACE_REGION": "solve", "PERIGEE_THROTTLE": "on",
              "PERIGEE_THROTTLE_CALLS": 100, "PERIGEE_THROTTLE_NS": "1G"})
    assert calls(Trace()) == {"solve": 5000}


def test_all_threads_are_traced_while_one_is_in_the_region(compiled):
    execute(compiled("harm/traced.c", *link_flags()), "has_workers",
            env={"PERIGEE_OUTPUT": "run", "PERIGEE_TRACE_REGION": "solve"})
    assert calls(Trace()) == {"solve": 1, "meanwhile": 1}


def test_a_region_that_never_comes_is_warned_of(script):
    [warning] = messages(play(script, "begin a; end a", env={"PERIGEE_TRACE_REGION": "typo"}))
    assert '"typo"' in warning and Trace().threads == {}


def test_only_inside_a_window(script):
    play(script, "begin outer; " + "begin a; sleep 5; end a; " * 240 + "end outer",
         env={"PERIGEE_TRACE_WINDOW": "0.4:1"})
    trace = Trace()
    [span] = trace.threads[0].spans
    starts = [trace.seconds(visit.start) for visit in trace.visits("a") if visit.is_new]
    assert 0.399 < min(starts) and max(starts) < 1.001 and trace.seconds(span.end) > 0.999
    assert calls(trace)["outer"] == 0 and Run().totals()["a"] == 240


def test_a_pause_turns_it_off(script):
    play(script, "begin outer; begin ends inside; pause; calls 5 unseen; end ends inside; "
                 "resume; calls 2 a; end outer",
         env=TRACED)
    trace = complete_trace()
    first, second = trace.threads[0].spans
    assert first.end < second.start
    assert [visit.end is None for visit in trace.visits("outer")] == [True, False]
