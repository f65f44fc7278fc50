"""OpenMP and plain threads, in programs built by GCC and by Clang."""
import re
import shutil
from pathlib import Path

import pytest

from support import (BUILD, OPEN_MPI, PYTHON, ROOT, Run, execute, link_flags, messages, perigee,
                     require)

CONSTRUCTS = "openmp/constructs.c"
SETTINGS = {"OMP_NUM_THREADS": 3, "OMP_WAIT_POLICY": "passive", "OMP_CANCELLATION": "true"}
LIBRARY = BUILD / "lib" / "libperigee-openmp.so"
FACTORS = "parallel", "load_balance", "communication"


def library_of(compiler, name):
    require(shutil.which(compiler), compiler)
    path = Path(execute(compiler, f"-print-file-name={name}").stdout.strip())
    require(path.is_absolute(), name)
    return path.resolve()


@pytest.fixture(params=["gcc", "clang"])
def compiler(request):
    return request.param


@pytest.fixture(params=["gcc", "clang", "gcc on libomp"])
def constructs(request, compiled):
    if request.param != "gcc on libomp":
        return compiled(CONSTRUCTS, "-fopenmp", compiler=request.param)
    return compiled(CONSTRUCTS, "-fopenmp", "-Wl,--as-needed", library_of("clang", "libomp.so.5"))


def measured(*command, env=None):
    """Runs under `perigee run`, which must have nothing to say. Gives the program's output."""
    result = perigee("run", "-o", "run", "--", *command, env={**SETTINGS, **(env or {})})
    assert messages(result) == []
    return result.stdout


def regions(thread=0):
    return [row for row in Run().table()
            if (row["rank"], row["thread"], row["group"]) == ("0", str(thread), "OpenMP")]


def region_count(thread=0):
    return sum(int(row["calls"]) for row in regions(thread))


def seconds(thread):
    """A thread's work in parallel regions, and each of its waits."""
    times = {}
    for row in Run().table():
        if row["thread"] == str(thread):
            key = "work" if row["group"] == "OpenMP" else row["name"].removeprefix("OpenMP ")
            times[key] = times.get(key, 0) + float(row["exclusive_s"])
    return times


def test_every_construct_keeps_its_result_and_is_counted_once(constructs):
    assert measured(constructs, "all") == execute(constructs, "all", env=SETTINGS).stdout
    assert region_count() == 13 and region_count(thread=1) >= 11
    assert sum(" => " in row["path"] for row in regions()) == 1


@pytest.mark.parametrize("case, count", [("cancelled", 20), ("old", 4), ("forked", 1)])
def test_unusual_regions(compiled, case, count):
    program = compiled(CONSTRUCTS, "-fopenmp")
    assert measured(program, case) == execute(program, case, env=SETTINGS).stdout
    assert region_count() == count


@pytest.mark.alone
def test_work_and_waits_of_each_thread(constructs):
    measured(constructs, "uneven")
    assert seconds(0) == pytest.approx(
        {"start": 0, "work": 0.5, "barrier": 0.2, "end barrier": 0}, abs=0.04)
    assert seconds(1) == pytest.approx({"work": 0.4, "barrier": 0, "end barrier": 0.3}, abs=0.04)
    efficiency = Run().json()["efficiency"]
    assert efficiency["model"] == "OpenMP" and efficiency["mpi"]["parallel"] is None
    assert efficiency["load_balance"] == pytest.approx(0.55 / 0.7, abs=0.04)


@pytest.mark.alone
def test_locks_are_waits_and_tasks_in_a_barrier_are_work(compiled, compiler):
    measured(compiled(CONSTRUCTS, "-fopenmp", compiler=compiler), "turns", "tasks")
    first, second = seconds(0), seconds(1)
    both = [first.get(key, 0) + second.get(key, 0)
            for key in ("work", "critical", "lock", "end barrier")]
    assert both == pytest.approx([1.6, 0.2, 0.3, 0.3], abs=0.08)
    assert region_count(0) == region_count(1) == 2


@pytest.mark.alone
def test_the_worked_hybrid_case(compiled, compiler):
    flags = execute(OPEN_MPI.cc, "--showme").stdout.split()[1:]
    measured(*OPEN_MPI.launch(2), compiled("openmp/pop.c", "-fopenmp", *flags, compiler=compiler))
    whole = Run().json()["efficiency"]
    assert whole["model"] == "MPI x OpenMP"
    for factors, expected in ((whole, [0.5, 5 / 8, 0.8]), (whole["mpi"], [0.8, 8 / 9, 0.9]),
                              (whole["openmp"], [0.625, 45 / 64, 8 / 9])):
        assert [factors[key] for key in FACTORS] == pytest.approx(expected, abs=0.02)


@pytest.mark.alone
def test_workers_follow_their_master_into_a_focus(compiled):
    measured(compiled("openmp/focus.c", "-fopenmp", *link_flags()))
    assert re.search(r"parallel efficiency +0\.7[3-7]", Run().report("--focus", "solve"))
    assert "estimate" in Run().report("--focus", "solve", "--view", "openmp")


@pytest.mark.alone
@pytest.mark.parametrize("fault, evidence", [
    ("none", None), ("thread_imbalance", "'solve (parallel, hybrid.c:"),
    ("thread_locks", "'gather_forces (parallel"), ("outside_parallel_regions", ""),
    ("tiny_regions", "'update_cells (parallel")])
def test_a_planted_fault_ranks_first(compiled, fault, evidence):
    program = compiled(ROOT / "examples" / "hybrid.c", "-fopenmp", compiler=OPEN_MPI.cc)
    measured(*OPEN_MPI.launch(1 if fault == "tiny_regions" else 2), program, fault)
    text, findings = Run().report().splitlines(), Run().json()["findings"]
    assert len(text) <= 45 and max(map(len, text)) <= 80
    findings = [each for each in findings if each["kind"] not in ("noise", "shared_cores")]
    if fault == "none":
        assert findings == []
    else:
        assert findings[0]["kind"] == fault and evidence in "".join(findings[0]["evidence"])


def test_openmp_that_was_not_measured_is_said_so(compiled):
    program = compiled(ROOT / "examples" / "hybrid.c", "-fopenmp", compiler=OPEN_MPI.cc)
    measured(*OPEN_MPI.launch(2), program, env={"PERIGEE_OPENMP": "off"})
    assert "MPI only" in Run().report() and "Not measured" in Run().report("--view", "openmp")
    assert Run().json()["efficiency"]["openmp"] == dict.fromkeys(FACTORS)


@pytest.mark.parametrize("flags, pattern", [
    ([], r"mesh::Grid::relax \(parallel, names\.cc:1\d\)"),
    (["-g0"], r"mesh::Grid::relax \(parallel, 0x\w+\)"),
    (["-s"], r"names\+0x\w+ \(parallel\)")])
def test_regions_of_one_function_have_its_name_and_stay_apart(compiled, flags, pattern):
    measured(compiled("openmp/names.cc", "-fopenmp", *flags, compiler="g++"))
    names = {row["name"] for row in regions()}
    assert len(names) == 2 and all(re.fullmatch(pattern, name) for name in names), names


def test_runtimes_that_are_loaded_privately_keep_their_callers(compiled):
    """As Python's packages bring them: each under a name of its own, in a stripped library."""
    original = compiled(CONSTRUCTS, "-fopenmp", "-shared", "-fPIC", "-s", "-O2")
    for source, copy in ((library_of("gcc", "libgomp.so.1"), "libgimp.so.1"), (original, "b.so")):
        Path(copy).write_bytes(source.read_bytes().replace(b"libgomp.so.1\0", b"libgimp.so.1\0"))
    script = (f"import ctypes\nfor path in '{original}', './b.so':\n"
              "    print(ctypes.CDLL(path).run_case(b'all'))")
    env = {**SETTINGS, "LD_LIBRARY_PATH": Path.cwd()}
    assert measured(PYTHON, "-c", script, env=env) == execute(PYTHON, "-c", script, env=env).stdout
    assert region_count() == 26
    assert any(row["name"].startswith("run_case (parallel") for row in regions())


@pytest.mark.parametrize("variable", ["LD_PRELOAD", "OMP_TOOL_LIBRARIES"])
def test_a_tool_of_the_users_comes_first(compiled, variable):
    tool = compiled("openmp/tool.c", "-shared", "-fPIC")
    program = compiled(CONSTRUCTS, "-fopenmp", compiler="clang")
    assert "the tool runs" in measured(program, "all", env={variable: tool})
    assert region_count() == 0


@pytest.mark.parametrize("is_linked", [False, True])
def test_it_works_without_the_command(compiled, is_linked):
    flags = [*link_flags()[:2], "-lperigee-openmp"] if is_linked else []
    execute(compiled(CONSTRUCTS, "-fopenmp", *flags), "all",
            env={**SETTINGS, "PERIGEE_OUTPUT": "run", "LD_PRELOAD": "" if is_linked else LIBRARY})
    assert region_count() == 13


def test_plain_threads_appear(compiled):
    assert measured(compiled(CONSTRUCTS, "-fopenmp"), "plain") == "6\n"
    assert len(Run().stored("threads")) == 4


def test_the_threads_of_mpi_and_of_perigee_do_not(compiled):
    measured(*OPEN_MPI.launch(2), compiled("mpi/ring.c", compiler=OPEN_MPI.cc))
    assert len(Run().stored("threads")) == 1


def test_a_serial_program_that_looks_for_a_runtime_finds_none(compiled):
    probe = compiled("openmp/probe.c", "-D_GNU_SOURCE")
    names = re.findall(r" T ((?:GOMP|omp)_\w+)", execute("nm", "-D", LIBRARY).stdout)
    assert "GOMP_parallel" in names and measured(probe, *names) == ""
    shutil.rmtree("run")
    found = measured(probe, *names, env={"LD_PRELOAD": library_of("gcc", "libgomp.so.1")})
    assert found.splitlines() == ["weak omp_set_lock", "weak GOMP_barrier", *names]
