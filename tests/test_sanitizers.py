"""The units, whole runs and the fuzz targets, in the builds that check memory and threads."""
import re

import pytest

from scripting import play
from support import BUILD, OPEN_MPI, ROOT, Run, execute, link_flags, require
from test_regions import model, random_steps

ADDRESS, THREAD = BUILD / "address", BUILD / "thread"
FLAGS = {ADDRESS: "-fsanitize=address,undefined", THREAD: "-fsanitize=thread"}
# MPI leaks, and so, on purpose, does the recorder. ThreadSanitizer needs a fixed address space.
IN_PROGRAM = {"PERIGEE_OUTPUT": "run", "ASAN_OPTIONS": "detect_leaks=0"}
FIXED_ADDRESSES = ["setarch", "-R"]


@pytest.fixture
def sanitized(compiled):
    def build(source, folder, mpi=False):
        require((folder / "lib" / "libperigee.so").exists(), f"make {folder.name}-build")
        return compiled(source, FLAGS[folder], *link_flags(folder, mpi=mpi), "-lm",
                        compiler=OPEN_MPI.cc if mpi else "gcc")

    return build


def read_in_every_way():
    """With leak checks on: the command frees what it takes."""
    command = [*FIXED_ADDRESSES, ADDRESS / "bin" / "perigee"]
    for words in (["report", "--top", "all"], ["report", "--view", "mpi"], ["watch", "--once"],
                  ["report", "--format", "json"], ["export", "--format", "json"], ["recover"],
                  ["export", "--format", "peri"], ["export", "--format", "tau-metadata"],
                  ["metadata", "--set", "a=b", "--check"], ["metadata"], ["anonymise", "-o", "a"]):
        execute(*command, *words, "run")


UNITS = sorted(path.stem for path in ROOT.glob("tests/unit/**/*.c"))
STATISTICAL = "clusters", "compare"  # tens of thousands of like trials, too slow under a sanitizer


@pytest.mark.parametrize("build, unit", [(BUILD, unit) for unit in UNITS] + [
    (ADDRESS, unit) for unit in UNITS if unit not in STATISTICAL])
def test_units(build, unit):
    require((build / "unit" / unit).exists(), "make units address-build")
    result = execute(*FIXED_ADDRESSES, build / "unit" / unit)
    assert re.search(r"PASSED.* [1-9]", result.stdout + result.stderr)


def test_random_regions_under_address_sanitizer(sanitized, image):
    steps = random_steps(5)
    play(sanitized("regions/script.c", ADDRESS), [" ".join(step) for step in steps],
         *FIXED_ADDRESSES, env={**IN_PROGRAM, **image, "PERIGEE_COUNTERS": "perf::PAGE-FAULTS,X"})
    assert sum(Run().totals().values()) == sum(model(steps).values())
    read_in_every_way()


@pytest.mark.parametrize("source, argument, status", [
    (ROOT / "examples" / "heat.c", "", 0), ("harm/die.c", "abort", 7)], ids=["whole", "aborted"])
def test_mpi_runs_under_address_sanitizer(sanitized, source, argument, status):
    execute(*FIXED_ADDRESSES, *OPEN_MPI.launch(2), sanitized(source, ADDRESS, mpi=True), argument,
            env=IN_PROGRAM, status=status)
    assert Run().totals(rank=1)["step"] >= 100
    read_in_every_way()


@pytest.mark.parametrize("folder", [ADDRESS, THREAD], ids=["address", "thread"])
@pytest.mark.parametrize("case", ["together", "short_lived", "thread_exit", "busy_at_exit"])
def test_threads(sanitized, image, folder, case):
    result = execute(*FIXED_ADDRESSES, sanitized("regions/threads.c", folder), case, 100,
                     env={**IN_PROGRAM, **image})
    assert "Sanitizer" not in result.stderr and Run().json()["status"] == "completed"


def test_fuzz_targets_briefly():
    targets = sorted(path.stem for path in ROOT.glob("tests/fuzz/*.c"))
    require((BUILD / "fuzz" / targets[0]).exists(), "clang, and make fuzz-build")
    result = execute(ROOT / "tests" / "fuzz" / "run", BUILD, BUILD / "fuzz", "repeatable",
                     *targets, timeout=400)
    assert len(re.findall(r"Done [1-9]\d* runs", result.stdout)) == len(targets)
