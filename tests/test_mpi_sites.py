"""Call sites: names and lines, and whom they are taken from."""
import shutil
from pathlib import Path

import pytest

from mpi_support import MpiRun, profiled
from support import OPEN_MPI, PROGRAMS, execute, perigee

SOURCE = PROGRAMS / "mpi" / "sites.c"


def marked_sites(source=SOURCE):
    """The calls that the source marks with their function and count."""
    lines = enumerate(source.read_text().splitlines(), 1)
    marks = [(number, line.split("/* site:")[1].split()) for number, line in lines
             if "/* site:" in line]
    return {(mark[0], str(source), str(number), mark[1]) for number, mark in marks}


def barriers(run, rank=0):
    return {(row["function"], row["file"], row["line"], row["calls"]) for row in run.table("sites")
            if row["name"] == "MPI_Barrier" and row["rank"] == str(rank)}


def build(*flags, source=SOURCE, output="program"):
    execute(OPEN_MPI.cc, "-O2", *flags, source, "-o", output)


def run_outside(output="run"):
    execute(OPEN_MPI.perigee, "run", "-o", output, "--", *OPEN_MPI.launch(1), "./program")
    return MpiRun(output)


def assert_only_addresses(run):
    assert sum(int(calls) for *_, calls in barriers(run)) == 8
    for function, file, line, _ in barriers(run):
        assert function.startswith("program+0x") and file == line == ""


def test_a_line_is_one_site_across_ranks_and_runs(mpi, compiled):
    program = compiled("mpi/sites.c", "-O2", "-pie", "-fPIE", compiler=mpi.cc)
    first, second = (profiled(mpi, 2, program, output=name) for name in ("first", "second"))
    for run in first, second:
        assert barriers(run, 0) == barriers(run, 1) == marked_sites()
    assert first.report("--view", "mpi").count("inlined (sites.c:") == 1


@pytest.mark.parametrize("flags", [["-no-pie", "-fno-pie"], ["-Wl,--build-id=none"], ["-fno-plt"]],
                         ids=lambda flags: flags[0])
def test_other_ways_of_linking(flags):
    build("-g", *flags)
    assert barriers(profiled(OPEN_MPI, 1, "./program")) == marked_sites()


def test_a_site_in_a_library(compiled):
    build("-g", "-shared", "-fPIC", output="library.so")
    run = profiled(OPEN_MPI, 1, compiled("mpi/loader.c", "-ldl"), "./library.so")
    assert barriers(run) == marked_sites()


def test_without_debug_information_a_site_is_a_function():
    build()
    assert barriers(run_outside()) == {("main", "", "", "5"), ("apart", "", "", "3")}


def test_in_a_stripped_program_a_site_is_an_address():
    build("-s")
    assert_only_addresses(run_outside())


@pytest.mark.parametrize("command", ["run", "recover"])
def test_the_names_are_stored_in_the_run(command):
    build("-g")
    if command == "run":
        run_outside()
    else:
        profiled(OPEN_MPI, 1, "./program")
        perigee("recover", "run")
    Path("program").unlink()
    shutil.move("run", "moved")
    assert barriers(MpiRun("moved")) == marked_sites()


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build id", "none"])
def test_a_changed_binary_is_never_trusted(flags):
    build("-g", *flags)
    stored, unstored = run_outside("stored"), profiled(OPEN_MPI, 1, "./program")
    Path("sites.c").write_text("\n" * 5 + SOURCE.read_text().replace("apart", "renamed"))
    build("-g", *flags, source="sites.c")
    assert barriers(stored) == marked_sites()
    assert_only_addresses(unstored)
