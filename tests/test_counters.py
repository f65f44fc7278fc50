"""Counters, through the real PAPI, on events that need no counter hardware."""
import pytest

from support import PERIGEE, Run, execute, link_flags, messages, require
from synthetic import profile_text, table, write_profile

WORK, FAULTS = "sde:::app::work", "perf::PAGE-FAULTS"


@pytest.fixture
def program(compiled):
    require("PAPI_SONAME \"" in (PERIGEE.parent.parent / "config.h").read_text(), "PAPI")
    return compiled("regions/counters.c", *link_flags(), "-lsde", "-Wl,-z,now")


def count(program, case, counters, *prefix, **settings):
    return execute(*prefix, program, case,
                   env={"PERIGEE_OUTPUT": "run", "PERIGEE_COUNTERS": counters, **settings})


def values(row, counter):
    return int(row[f"{counter}_inclusive"]), int(row[f"{counter}_exclusive"])


@pytest.mark.parametrize("case", ["exact", "registered_late"])
@pytest.mark.parametrize("prefix", [(), (PERIGEE, "run", "--")], ids=["linked", "perigee-run"])
def test_two_components_count_exactly_at_once(program, case, prefix):
    assert not messages(count(program, case, f"{WORK},{FAULTS}", *prefix))
    rows = Run().paths()
    assert values(rows["outer"], WORK) == (3 * 12445, 300)
    assert values(rows["outer => inner"], WORK) == (3 * 12345, 3 * 12345)
    assert values(rows["touch"], WORK) == (0, 0)
    assert 300 <= values(rows["touch"], FAULTS)[0] <= 303


def test_mpi_calls_are_counted_like_regions(program, compiled):
    with_mpi = compiled("regions/counters.c", "-DWITH_MPI", *link_flags(mpi=True), "-lsde",
                        compiler="mpicc.openmpi")
    count(with_mpi, "inside_mpi", WORK, "mpirun.openmpi", "-n", "2")
    for rank in 0, 1:
        rows = Run().paths(rank)
        assert values(rows["outer"], WORK) == (82, 5)
        assert values(rows["outer => MPI_Reduce_local"], WORK) == (77, 77)


def test_each_thread_counts_only_its_own_work(program):
    count(program, "on_threads", FAULTS)
    faults = sorted(values(row, FAULTS)[0] for row in Run().table())
    assert [round(value, -1) for value in faults] == [100, 1000, 2000]
    assert "from 1 of 1 rank and 3 of 3 threads" in Run().report()


def test_set_up_work_is_charged_to_no_region(program):
    count(program, "new_nodes", FAULTS)
    assert values(Run().paths()["parent"], FAULTS)[0] <= 10


def test_an_event_that_cannot_be_counted_is_named_once_and_is_not_zero(program):
    result = count(program, "on_threads", f"NO_SUCH_EVENT,{FAULTS},{WORK}")
    unknown, unregistered = messages(result)
    assert "NO_SUCH_EVENT" in unknown and "no such event" in unknown and WORK in unregistered
    row = Run().paths()["touch"]
    assert row["NO_SUCH_EVENT_inclusive"] == row[f"{WORK}_exclusive"] == ""
    assert values(row, FAULTS)[0] >= 100
    assert "NO_SUCH_EVENT: not measured" in Run().report()
    assert Run().json()["regions"][0]["counters"]["NO_SUCH_EVENT"] is None


def test_a_disabled_component_gives_its_reason(program):
    """The command has no libsde, without which PAPI has no software-defined events."""
    note = execute(PERIGEE, "doctor", "--counters", WORK, status=None, env={"COLUMNS": 500}).stdout
    assert "component sde is disabled: libsde" in note


@pytest.mark.parametrize("event", ["perf::CONTEXT-SWITCHES", "cs", "perf::CS:u=1", "perf::CS:k"])
def test_an_event_of_the_kernel_is_counted_there_or_refused(program, event):
    notes = messages(count(program, "sleeps", event))
    switches = Run().paths()["sleeps"][f"{event}_inclusive"]
    if switches:
        assert int(switches) >= 10 and not notes
    else:
        assert "perf_event_paranoid" in notes[0]


def test_a_preset_is_counted_or_refused_with_the_reason(program):
    result = count(program, "nest", f"PAPI_TOT_CYC,{FAULTS}")
    cycles = Run().paths()["touch"]["PAPI_TOT_CYC_inclusive"]
    refusals = [line for line in messages(result) if "PAPI_TOT_CYC is not measured: " in line]
    assert (cycles == "" and len(refusals) == 1) or (int(cycles) > 0 and not refusals)


def test_with_multiplexing_a_count_is_an_estimate_or_exact(program):
    """PAPI multiplexes only where there is counter hardware."""
    count(program, "nest", f"{FAULTS},perf::TASK-CLOCK", PERIGEE_MULTIPLEX="on")
    margin = 100 if Run().json()["counters"][0]["estimated"] else 3
    assert abs(values(Run().paths()["touch"], FAULTS)[0] - 300) <= margin


def test_the_report_marks_estimates_and_says_who_supplied_them():
    counts = (table("counters", [dict(name="PAPI_L1_DCM", estimated=1)])
              + table("counts", [dict(node=node, counter=0, value=500) for node in (0, 1)]))
    write_profile(0, profile_text(0, 2, 1, {"work": 1}).replace("@end", counts + "@end"))
    write_profile(1, profile_text(1, 2, 1, {"work": 1}))
    assert "PAPI_L1_DCM: an estimated 500 in all, from 1 of 2 ranks" in Run().report()
    assert [row["PAPI_L1_DCM_inclusive"] for row in Run().table()] == ["500", ""]


@pytest.mark.parametrize("papi", ["-lpapi", "-rdynamic -l:libpapi.a -l:libpfm.so.4"],
                         ids=["shared", "static"])
def test_perigee_gives_way_to_a_program_that_uses_papi(program, compiled, papi):
    user = compiled("regions/counters.c", "-DWITH_PAPI", *link_flags(), "-lsde", *papi.split())
    (note,) = messages(count(user, "uses_papi", f"{FAULTS},{WORK}"))
    row = Run().paths()["touch"]
    assert "uses PAPI itself" in note and row["calls"] == "2" and row[f"{FAULTS}_inclusive"] == ""


def test_closed_descriptors_end_the_counting_and_spare_the_programs_input(program):
    (note,) = messages(count(program, "closes_descriptors", FAULTS))
    row = Run().paths()["touch"]
    assert "closed" in note and row["calls"] == "2" and row[f"{FAULTS}_inclusive"] == ""


def test_child_programs_inherit_no_descriptor(program):
    listing = count(program, "starts_a_program", f"{FAULTS},perf::TASK-CLOCK").stdout
    assert "/proc/" in listing and "perf_event" not in listing and "/run/" not in listing
