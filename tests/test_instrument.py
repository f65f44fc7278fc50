"""Compiler instrumentation: the hooks, perigee cc --instrument, and suggested filters."""
import re
import shutil
from pathlib import Path

import pytest

from support import (BUILD, OPEN_MPI, PERIGEE, PROGRAMS, Run, execute, link_flags, messages,
                     perigee, require)

SOURCES = PROGRAMS / "instrument"
CELL = '#1 "cell"'


def build(compiler, source, *flags, options=(), output="program"):
    require(shutil.which(compiler), compiler)
    result = perigee("cc", "--instrument", *options, compiler, "-g", "-pthread",
                     f"-I{BUILD}/include", SOURCES / source, *flags, "-o", output)
    assert result.stderr == ""
    return Path(output).resolve()


def profile(*command, output="run", **settings):
    result = execute(*command, env={"PERIGEE_OUTPUT": output, **settings})
    assert messages(result) == []
    return Run(output)


def calls(run, thread=0):
    return {path.replace(" => ", "/"): int(row["calls"])
            for path, row in run.paths(thread=thread).items() if path}


def write_filter(*names, kind="EXCLUDE"):
    Path("filter").write_text("\n".join([f"BEGIN_{kind}_LIST", *names, f"END_{kind}_LIST\n"]))


@pytest.fixture(scope="module", params=["gcc -O0", "gcc -O2 -D_FORTIFY_SOURCE=2", "clang -O2"])
def flow(request, tmp_path_factory):
    compiler, *flags = request.param.split()
    return build(compiler, "flow.c", *flags, output=tmp_path_factory.mktemp("flow") / "flow")


PLAIN = {"main": 1, "main/middle": 5, "main/middle/leaf": 10, "main/recurse": 1,
         "main/recurse/recurse": 1, "main/recurse/recurse/recurse": 1}
JUMPS = {"main": 1, "main/jumps": 1, "main/jumps/descend": 4, "main/jumps/descend/thrower": 4,
         "main/jumps/roomy": 3}
THROWS = {"main": 1, "main/catcher": 1, "main/catcher/descend": 4,
          "main/catcher/descend/thrower": 4, "main/catcher/after": 4}


@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_each_call_is_counted_on_its_path(flow, clock):
    assert calls(profile(flow, "calls", PERIGEE_CLOCK=clock)) == PLAIN


def test_time_after_longjmp_is_the_catchers(flow):
    run = profile(flow, "jumps")
    assert calls(run) == JUMPS
    assert float(run.paths()["main => jumps"]["exclusive_s"]) > 0.19
    assert set(run.totals("unended").values()) == {0}


def test_a_region_may_begin_and_end_in_other_functions(flow):
    assert calls(profile(flow, "regions")) == {
        "main": 1, "main/regions": 1, "main/regions/start_timer": 3, "main/regions/timer": 3,
        "main/regions/timer/middle": 3, "main/regions/timer/middle/leaf": 6,
        "main/regions/timer/stop_timer": 3}


def test_a_thread_may_exit_inside_a_function(flow):
    assert calls(profile(flow, "thread"), thread=1) == {
        "worker": 1, "worker/middle": 1, "worker/middle/leaf": 2}


def test_handlers_on_their_own_stack(flow):
    inside = {"": 1, "/on_signal": 2, "/on_signal/leaf": 2, "/on_signal/thrower": 1, "/middle": 1,
              "/middle/leaf": 2, "/roomy": 1}
    assert calls(profile(flow, "signals")) == {
        "main": 1, **{"main/interrupted" + path: count for path, count in inside.items()}}


def test_a_storm_of_signals_loses_no_call(flow):
    found = calls(profile(flow, "storm"))
    assert any(path.endswith("on_alarm") for path in found)
    assert {path: count for path, count in found.items() if not path.endswith("on_alarm")} == {
        "main": 1, "main/storm": 1, "main/storm/middle": 10**6, "main/storm/middle/leaf": 2 * 10**6}


def test_recursion_past_every_limit(flow):
    execute("sh", "-c", 'ulimit -s 65536; exec "$0" deep', flow,
            env={"PERIGEE_OUTPUT": "run", "PERIGEE_MAX_DEPTH": 10})
    totals = Run().totals()
    assert (totals["recurse"], totals["(other)"]) == (9, 70001 - 9)
    assert calls(Run())["main/middle/leaf"] == 2


def test_functions_are_throttled(flow):
    run = profile(flow, "calls", PERIGEE_THROTTLE="on", PERIGEE_THROTTLE_CALLS=4,
                  PERIGEE_THROTTLE_NS=10**9)
    assert calls(run) == PLAIN
    assert run.totals("untimed")["leaf"] == 6


def test_another_library_at_the_same_address(flow):
    one, two = (build("gcc", "plugin.c", "-shared", "-fPIC", f"-DNAME={name}", output=f"{name}.so")
                for name in ("one", "two"))
    result = execute(flow, "load", one, two, one, env={"PERIGEE_OUTPUT": "run"})
    assert len(set(result.stdout.split())) < 3
    assert calls(Run()) == {"main": 1, "main/load": 3, "main/load/one": 2, "main/load/two": 1}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_time_after_an_exception_is_the_catchers(compiler):
    run = profile(build(compiler, "throws.cc", "-O2"))
    assert calls(run) == THROWS
    assert float(run.paths()["main => catcher"]["exclusive_s"]) > 0.19


@pytest.mark.parametrize("flag", ["-flto", "-static-libstdc++", "-no-pie"])
def test_other_ways_to_link(flag):
    assert calls(profile(build("g++", "throws.cc", "-O2", flag))) == THROWS


def test_jumps_are_noticed_without_perigee_cc(compiled):
    program = compiled("instrument/flow.c", "-finstrument-functions", *link_flags())
    assert calls(profile(program, "jumps")) == JUMPS


@pytest.mark.parametrize("way", ["run", "libperigee.so", "libperigee-mpi.so", "libperigee-io.so"])
def test_our_hooks_win_over_glibcs(compiled, way):
    program = compiled("instrument/throws.cc", "-finstrument-functions", compiler="clang++")
    if way == "run":
        perigee("run", "-o", "run", program)
    else:
        profile(program, LD_PRELOAD=BUILD / "lib" / way)
    assert calls(Run()) == THROWS


def test_a_static_copy_passes_its_calls_on(compiled):
    program = compiled("instrument/flow.c", "-finstrument-functions", *link_flags(static=True))
    assert calls(profile(program, "calls", output="alone")) == PLAIN
    perigee("run", "-o", "run", program, "calls")
    assert calls(Run()) == PLAIN


def test_fortran_with_mpi_and_a_filter_under_a_bare_preload():
    require(OPEN_MPI.preload.exists(), "Open MPI")
    program = build(OPEN_MPI.fortran, "ranks.f90", "-O2")
    write_filter("relax")
    assert messages(OPEN_MPI.profile(2, program, env={"PERIGEE_FILTER": "filter"})) == []
    assert calls(Run())["main/ranks/exchange/MPI_Barrier"] == 3
    assert Run().totals(rank=None)["exchange"] == 6


def overhead(run):
    text = run.report("--suggest-filter")
    return float(re.search(r"an estimated <?([\d.]+)%", text)[1])


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_suggested_filter_serves_a_run_and_a_build(compiler):
    program = build(compiler, "hot.cc", "-O2")
    first = profile(program, output="first")
    assert first.totals()["step"] == 300000 and overhead(first) > 1
    said = perigee("report", "first", "--suggest-filter=0.1%", "-o", "filter").stderr
    assert "without 4 regions" in said and "within 0.1%" in said

    perigee("run", "-o", "rerun", "--filter", "filter", program)
    options = ["--filter", "filter"]
    build(compiler, "hot.cc", "-O2", "-c", options=options, output="hot.o")
    perigee("cc", "--instrument", compiler, "hot.o", "-o", "rebuilt")
    for run in Run("rerun"), profile("./rebuilt", output="built"):
        assert calls(run) == {"main": 1, "main/Grid::at": 10, "main/step_all": 10}
        assert overhead(run) < 1
    assert Run("rerun").report("--suggest-filter").count("left out of this run already") == 4
    # GCC can be told of Grid::touch alone: the other names are parts of some that stay.
    assert ("Grid5touch" in execute("nm", "hot.o").stdout) == (compiler == "clang++")


@pytest.mark.parametrize("kind, names, kept", [
    ("EXCLUDE", ["Grid::#", '"?1 #"'], {"main", "step", "step_all"}),
    ("EXCLUDE", ["Grid::at(int)", "step", "#cell#"], {"main", "Grid::at", "Grid::touch", CELL,
                                                      "step_all"}),
    ("INCLUDE", ["step#"], {"step", "step_all"})])
def test_filters_name_functions_as_the_source_does(compiled, kind, names, kept):
    program = compiled("instrument/hot.cc", "-finstrument-functions", *link_flags(), compiler="g++")
    write_filter(*names, kind=kind)
    run = profile(program, PERIGEE_FILTER="filter")
    assert {path.split("/")[-1] for path in calls(run)} == kept


def test_an_excluded_file_is_not_instrumented():
    write_filter("thr*.cc", kind="FILE_EXCLUDE")
    build("clang++", "throws.cc", "-c", options=["--filter", "filter"])
    assert "__cyg_profile" not in execute("nm", "program").stdout


@pytest.mark.parametrize("words, status, complaint", [
    ("report --suggest-filter=5", 2, "a share such as 5%"),
    ("report --suggest-filter=NaN", 2, "a share such as 5%"),
    ("report --suggest-filter --rank 0", 2, "takes no --rank"),
    ("cc --filter filter gcc x.c", 2, "goes with --instrument"),
    ("cc --instrument --filter missing gcc x.c", 1, "missing")])
def test_mistakes_are_explained(words, status, complaint):
    assert complaint in execute(PERIGEE, *words.split(), status=status).stderr
