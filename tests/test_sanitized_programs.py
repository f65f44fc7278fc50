"""A program that was built with a sanitizer runs as it does bare, with Perigee's usual build."""
import re

import pytest

from support import OPEN_MPI, PERIGEE, ROOT, Run, execute, link_flags

# Some sanitizers need a fixed address space.
FIXED_ADDRESSES = ["setarch", "-R"]
FINDING_FAULTS = [("gcc", name) for name in ("address", "leak", "thread", "undefined")] + [
    ("clang", name) for name in ("address", "leak", "memory", "thread", "undefined")]
SANITIZERS = FINDING_FAULTS + [("clang", "safe-stack"), ("clang", "scudo")]
WORK_CALLS = 3 * 50  # THREADS and ROUNDS of the program


@pytest.fixture
def program(compiled):
    def build(compiler, sanitizer, *linking):
        return compiled("harm/sanitized.c", f"-fsanitize={sanitizer}", "-w",
                        *(("-DPROFILING_ON", *linking) if linking else ["-DPERIGEE_DISABLE"]),
                        compiler=compiler)

    return build


def outcome(*command, **options):
    """The status, the output, and the kinds of fault that the sanitizer told of."""
    result = execute(*FIXED_ADDRESSES, *command, status=None, **options)
    faults = re.findall(r"\w+Sanitizer: [a-z -]+(?= |$)|runtime error: [a-z ]+", result.stderr,
                        re.M)
    return result.returncode, result.stdout, set(faults)


@pytest.mark.parametrize("compiler, sanitizer", SANITIZERS)
def test_a_correct_program_stays_correct(program, compiler, sanitizer):
    plain, linked = program(compiler, sanitizer), program(compiler, sanitizer, *link_flags())
    bare = outcome(plain)
    assert bare == (0, "the child ended with 0\n", set())
    assert outcome(PERIGEE, "run", "-o", "default", "--", plain) == bare
    assert outcome(PERIGEE, "run", "--all", "-o", "all", "--", plain) == bare
    assert outcome(linked, env={"PERIGEE_OUTPUT": "linked"}) == bare
    assert outcome(PERIGEE, "run", "--all", "--trace", "--image", "copied", "--counters",
                   "perf::PAGE-FAULTS", "-o", "both", "--", linked) == bare
    assert [Run(name).json()["status"] for name in ("default", "all")] == ["completed"] * 2
    assert [Run(name).totals()["work"] for name in ("linked", "both")] == [WORK_CALLS] * 2


@pytest.mark.parametrize("sanitizer", ["address", "memory", "thread"])
def test_the_static_library_is_as_harmless(program, sanitizer):
    linked = program("clang", sanitizer, *link_flags(static=True))
    assert outcome(linked, env={"PERIGEE_OUTPUT": "run"}) == outcome(program("clang", sanitizer))
    assert Run().totals()["work"] == WORK_CALLS


@pytest.mark.parametrize("compiler, sanitizer", FINDING_FAULTS)
def test_the_programs_own_faults_are_still_found(program, compiler, sanitizer):
    bare = outcome(program(compiler, sanitizer), "faults")
    assert bare[2]
    linked = program(compiler, sanitizer, *link_flags())
    assert outcome(PERIGEE, "run", "--all", "--", linked, "faults") == bare


# MPI itself leaks, races where no sanitizer can see its atomics, and is not instrumented.
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_an_mpi_program(compiled, sanitizer):
    ring = compiled(ROOT / "examples" / "ring.c", f"-fsanitize={sanitizer}", compiler=OPEN_MPI.cc)
    settings = {"ASAN_OPTIONS": "detect_leaks=0", "TSAN_OPTIONS": "exitcode=0"}
    execute(*FIXED_ADDRESSES, PERIGEE, "run", "--all", "-o", "run", "--", *OPEN_MPI.launch(2), ring,
            env=settings)
    assert Run().totals(rank=1)["MPI_Sendrecv_replace"] == 10
