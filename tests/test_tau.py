"""TAU's interface, from C, C++ and Fortran. The programs are in programs/tau."""
import gzip
import re
from pathlib import Path

import pytest

from support import BUILD, OPEN_MPI, ROOT, Run, execute, link_flags, messages

STRICT = ["-Wall", "-Wextra", "-Werror", "-D_DEFAULT_SOURCE"]
LANGUAGES = {"gcc": ["-std=c89"], "clang": ["-std=c89"], "g++": ["-std=c++98", "-pedantic"],
             "clang++": ["-std=c++98", "-pedantic", "-Wno-deprecated"]}
PRELOAD = {"LD_PRELOAD": BUILD / "lib" / "libperigee.so"}


def run(program, *arguments, env=None):
    return execute(program, *arguments, env={"PERIGEE_OUTPUT": "run", **(env or {})})


def live(compiled, source, compiler="gcc", static=False):
    return compiled(f"tau/{source}", "-DPROFILING_ON", *STRICT, *LANGUAGES[compiler],
                    *link_flags(static=static), compiler=compiler)


@pytest.fixture(params=[*LANGUAGES, "static and preloaded"])
def play(request, compiled):
    """Runs a case of macros.c, which must cause no warning, and returns what it printed."""
    is_static = request.param not in LANGUAGES
    program = live(compiled, "macros.c", "gcc" if is_static else request.param, is_static)

    def play_case(*arguments, env=None):
        result = run(program, *arguments, env={**(PRELOAD if is_static else {}), **(env or {})})
        assert messages(result) == []
        return result.stdout

    return play_case


def calls_by_path():
    return {path: int(row["calls"]) for path, row in Run().paths().items()}


def groups():
    return {row["name"]: row["group"] for row in Run().table()}


def phases():
    text = gzip.decompress(Run().profiles()[0].read_bytes()).decode()
    rows = [line.split("\t") for line in text.split("@regions")[1].splitlines()]
    return {row[0] for row in rows if row[2:3] == ["phase"]} & set(Run().totals())


def events():
    return {row["name"]: tuple(float(row[key]) for key in ("count", "min", "max"))
            for row in Run().table("events")}


def snapshots():
    return list({row["snapshot"]: row["snapshot_name"]
                 for row in Run().table("snapshots")}.values())


def test_timers_by_name_by_handle_and_by_scope(play):
    assert play("timers") == f"new,type,group,{1 << 20}\n"
    first = "own 0 int (void)"
    assert calls_by_path() == {
        first: 4,
        **{f"{first} => wn {i}{inner}": 1 for i in range(3) for inner in ("", " => named")},
        "scoped  ": 1, "scoped   => new type": 1, "scoped   => new type => global": 1,
        "scoped   => new type => named": 1}
    assert groups().items() >= {first: "TAU_USER1 | TAU_IO", "wn 0": "TAU_DEFAULT",
                                "named": "TAU_USER", "scoped  ": "running",
                                "new type": "group"}.items()


def test_phases_and_numbered_timers(play):
    play("phases")
    twice = {"scoped", "static", "global phase", "named"}
    once = {"first", "second", "auto phase[1]", "auto phase[2]", "phase[0]", "phase[1]"}
    timers = {"auto[1]", "auto[2]", "timer[0]", "timer[1]"}
    assert Run().totals() == {**dict.fromkeys(twice, 2), **dict.fromkeys(once | timers, 1),
                              "static": 2 + 2}
    assert phases() == twice | once


def test_timers_filed_under_keys(play):
    assert play("mapping") == "1\n"
    assert calls_by_path() == {"keyed": 1, "keyed => direct": 1, "keyed => runs++  ": 1}
    assert groups() == {"keyed": "keys", "direct": "handles", "runs++  ": "TAU_USER"}


def test_stopping_a_filtered_innermost_timer_leaves_its_parent_open(play):
    Path("filter").write_text("BEGIN_EXCLUDE_LIST\ndirect\nEND_EXCLUDE_LIST\n")
    play("mapping", env={"PERIGEE_FILTER": "filter"})
    assert calls_by_path() == {"keyed": 1, "keyed => runs++  ": 1}


def test_groups_are_switched_alike_by_mask_and_by_name(play):
    play("groups")
    assert Run().totals() == {"default": 1 + 2 + 8 + 16 + 64, "user": 2 + 64, "named": 2 + 64,
                              "io": 1 + 2 + 8 + 16 + 64, "mine": 1 + 16 + 64}


def test_the_profile_option_chooses_groups_and_is_removed(play):
    play("--profile", "TAU_IO+mine", "one_of_each_group")
    assert Run().totals() == {"default": 1, "io": 1, "mine": 1}


def test_events(play):
    play("events")
    assert events() == {"plain": (2, 2, 6), "placed": (3, 1, 9), "placed : around": (2, 1, 5)}


def test_samples_of_memory(play):
    play("memory")
    found = events()
    count, before, after = found["Heap Memory Used (KB)"]
    assert count == 2 and after - before == pytest.approx(32 << 10, abs=512)
    assert 32 << 10 < found["Memory Footprint (VmRSS) (KB)"][1] <= (
        found["Peak Memory Usage Resident Set Size (VmHWM) (KB)"][1]) < 128 << 10
    total_mb = int(Path("/proc/meminfo").read_text().split()[1]) >> 10
    count, headroom, _ = found["Memory Headroom Left (MB)"]
    assert count == 1 and 0 < headroom < total_mb


def test_metadata_dumps_and_an_early_exit(play):
    play("notes")
    custom = {key: value for key, value in Run().terms().items() if key.startswith("custom.")}
    assert custom == {"custom.a in call 2 of timer": "context", "custom.c_|_7": "first",
                      "custom.b in call 1 of phase": "phase", "custom.TAU_PROFILE_EXIT": "done"}
    assert snapshots() == ["plain", "step 5", "dump", "dump", "prefix", "dump_functionnames",
                           "sel_dump", "sel_dump"]
    assert calls_by_path() == {"phase": 1, "phase => timer": 2, "after": 1}


def test_a_program_reads_its_own_values(play):
    timers, while_open, once_closed, rest = play("reading").splitlines()
    assert timers == "2 outer inner 1 2 2 1 TIME"
    assert rest == "1 2 TIME 1 event 2 4 3 3.5 25"
    for line in while_open, once_closed:
        exclusive, inclusive, inner = map(float, line.split())
        assert 20000 <= inner <= float(Run().terms()["run.elapsed_s"]) * 1e6
        assert exclusive + inner == pytest.approx(inclusive, rel=0.01)


def test_each_thread_has_its_number_and_counts_its_own_iterations(play):
    assert play("threads") == "0 0 1\n0 0 2\n"
    assert [(row["thread"], row["name"]) for row in Run().table()] == [
        ("1", "step[0]"), ("2", "step[0]")]


def test_a_node_is_a_rank_and_mpi_calls_are_in_the_message_group(compiled):
    program = compiled("tau/ranks.c", "-DPROFILING_ON", *link_flags(mpi=True), compiler=OPEN_MPI.cc)
    result = execute(*OPEN_MPI.launch(2), program, env={"PERIGEE_OUTPUT": "run"})
    assert sorted(result.stdout.splitlines()) == ["0 0", "1 1"] and messages(result) == []
    assert Run().totals(rank=None).items() >= {"MPI_Barrier": 2, "main": 2}.items()


def manual():
    return (ROOT / "man" / "perigee-tau.3").read_text()


def test_each_call_that_is_not_honoured_warns_once_and_is_in_the_manual(compiled):
    result = run(live(compiled, "macros.c"), "declined")
    warned = [re.search(r"(\w+) is not honoured: ", line)[1] for line in messages(result)]
    section = manual().split(".Sh CALLS THAT ARE NOT HONOURED")[1].split(".Sh ")[0]
    listed = re.findall(r"\bTAU_\w+", "\n".join(re.findall(r"^\.It .*", section, re.M)))
    assert sorted(warned) == sorted(listed) and len(warned) == 16
    assert result.stdout == "0\n" and Run().table() == [] and events()["size"] == (2, 5, 5)


def test_misuse_costs_a_warning_each(compiled):
    result = run(live(compiled, "macros.c"), "misuse")
    causes = ["has no name", '"unknown"', "never created", "no region was open", "has no timer",
              '"inner"']
    assert len(messages(result)) == len(causes)
    assert all(cause in line for cause, line in zip(causes, messages(result)))
    assert calls_by_path() == {"outer": 1, "outer => inner": 1}


@pytest.mark.parametrize("compiler", LANGUAGES)
@pytest.mark.parametrize("flags", [[], ["-DTAU_ENABLED", "-DPERIGEE_DISABLE"]])
def test_disabled_macros_need_no_library(compiled, compiler, flags):
    program = compiled("tau/macros.c", *flags, *STRICT, *LANGUAGES[compiler], compiler=compiler)
    assert run(program, "threads").stdout == "-1 -1 -1\n" * 2
    assert run(program, "mapping").stdout == "1\n"


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_scopes_types_and_strings_of_cxx(compiled, compiler):
    run(compiled("tau/scopes.cpp", *STRICT, *LANGUAGES[compiler], compiler=compiler))
    assert not Path("run").exists()
    assert messages(run(live(compiled, "scopes.cpp", compiler))) == []
    assert Run().totals() == {"draw Box<int> (void)": 2, "phase [1]": 1, "phase [2]": 1,
                              "timer [1]": 1, "timer [2]": 1}
    assert events() == {"outside": (2, 1, 1)}


@pytest.mark.parametrize("flag, static", [("-funderscoring", False), ("-fno-underscoring", False),
                                          ("-fsecond-underscore", True)])
def test_fortran(compiled, flag, static):
    program = compiled("tau/calls.f90", flag, *link_flags(static=static), compiler="gfortran")
    [warning] = messages(run(program, env=PRELOAD if static else {}))
    assert "TAU_PROFILE_PARAM1L is not honoured" in warning
    numbered_phases = {"ODD", "EVE", "back[-7]", "back[-8]", "phase[0]", "phase[1]"}
    inner = numbered_phases | {"odd", "eve", "step[7]", "step[8]", "timer[0]", "timer[1]"}
    assert calls_by_path() == {
        "own 1": 4, "own 1 => continued ": 3, "own 1 => named": 3, "own 1 => cut": 3, "own 2": 1,
        "own 3": 1, "write": 1, "static": 2, **{f"static => {name}": 1 for name in inner},
        "last": 1}
    assert phases() == numbered_phases | {"static", "last"}
    assert groups().items() >= {"own 1": "TAU_DEFAULT", "named": "TAU_USER", "write": "IO"}.items()
    assert events().items() >= {"plain": (1, 2.5, 2.5), "placed : last": (1, 4, 4),
                                "size : last": (1, 50, 50)}.items()
    assert events()["Heap Memory Used (KB)"][0] == 1
    assert snapshots() == ["plain", "step 5", "dump"] and Run().terms()["custom.mesh"] == "fine"


def test_every_call_is_in_the_manual_and_every_subroutine_has_four_spellings():
    symbols = execute("nm", "-Dj", "--defined-only", BUILD / "lib" / "libperigee.so").stdout
    exported = set(re.findall(r"^((?:tau|TAU)_\w+)@", symbols, re.M))
    subroutines = {name.upper().rstrip("_") for name in exported}
    assert exported == {spelling for name in subroutines
                        for spelling in (name, *(name.lower() + "_" * n for n in range(3)))}
    macros = re.findall(r"^#define (TAU_\w+)\(", (ROOT / "include" / "TAU.h").read_text(), re.M)
    in_c, in_fortran = manual().split(".Sh FORTRAN")
    assert macros and set(macros) <= set(re.findall(r"TAU_\w+", in_c))
    assert subroutines == set(re.findall(r"TAU_\w+", "\n".join(
        re.findall(r"^\.It .*", in_fortran, re.M))))


def test_pkg_config_makes_the_macros_live_and_the_symbols_are_real():
    Path("own.c").write_text("void Tau_start(const char *), Tau_stop(const char *), "
                             'Tau_set_node(int);\nvoid own(void) { Tau_set_node(0); '
                             'Tau_start("own"); Tau_stop("own"); }\n')
    Path("main.c").write_text('#include <TAU.h>\nvoid own(void);\n'
                              'int main(void) { TAU_START("main"); own(); TAU_STOP("main"); }\n')
    flags = execute("pkg-config", "--cflags", "--libs", "perigee-tau",
                    env={"PKG_CONFIG_PATH": BUILD / "lib" / "pkgconfig"}).stdout.split()
    execute("gcc", "main.c", "own.c", *flags)
    run("./a.out")
    assert calls_by_path() == {"main": 1, "main => own": 1}
