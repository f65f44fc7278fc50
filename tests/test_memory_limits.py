"""The headroom to a job's memory limit, and the judging of leaks, on runs with chosen numbers."""
import pytest

from support import Run, perigee
from synthetic import Profile

GIB = 1 << 30
SCHEDULER = "scheduler.scheduler_parameters."


def findings():
    return {finding["kind"]: finding for finding in Run().json()["findings"]}


def write_ranks(terms):
    """Node a has 2 GiB resident, and node b 7.5."""
    for rank, (host, gib) in enumerate([("a", 1), ("a", 1), ("b", 3.5), ("b", 4)]):
        Profile(10, rank, 4, {"system.memory": 100 * GIB, **terms}, host=host,
                peak_resident_kib=int(gib * 2**20)).write()


@pytest.mark.parametrize("terms", [
    {"run.limits.resident": 8 * GIB}, {"system.memory": 8 * GIB},
    {SCHEDULER + "memory_per_node_mb": 8192},
    {SCHEDULER + "memory_per_cpu_mb": 1024, SCHEDULER + "cpus_per_task": 4}], ids=str)
def test_the_ranks_of_a_node_share_its_limit(terms):
    write_ranks(terms)
    finding = findings()["memory_headroom"]
    assert (finding["ranks"], finding["nodes"]) == ("2-3", ["b"])
    assert "4.29 GB peak (rank 3), 6% of 8.59 GB to spare" in " ".join(Run().report().split())


@pytest.mark.parametrize("terms", [{"run.limits.memory": 4 * GIB},
                                   {SCHEDULER + "memory_per_node_mb": 0}], ids=str)
def test_what_is_no_limit_on_resident_memory(terms):
    write_ranks(terms)
    assert "memory_headroom" not in findings()
    assert "92% of 107 GB to spare" in " ".join(Run().report().split())


def write_allocation(**changes):
    profile = Profile(10)
    profile.add("heap", dict(missed=0, unfollowed=0))
    profile.add("allocations", {**dict(
        node=profile.call(0, "step", 9, calls=100), module=-1, address=0, blocks=100, bytes=10**7,
        held_blocks=100, held=10**7, peak=10**7, rises=100, first_peak=10**5,
        first_rise=0, last_rise=9 * 10**9, last_rise_call=100, timed=0, timed_ticks=0),
        **changes})
    profile.write()


@pytest.mark.parametrize("changes, is_leak", [
    ({}, True), ({"last_rise": 10**9}, False), ({"last_rise_call": 50}, False),
    ({"held": 5 * 10**6}, False), ({"first_peak": 10**7 - 1000}, False),
    ({"held_blocks": 1}, False), ({"rises": 3}, False)], ids=str)
def test_a_leak_grows_to_the_end(changes, is_leak):
    write_allocation(**changes)
    assert ("memory_leak" in findings()) == is_leak


@pytest.mark.parametrize("keeping, is_leak", [(range(10), True), ([9], False)])
def test_the_iterations_of_a_phase_are_judged_together(keeping, is_leak):
    profile = Profile(10)
    profile.add("heap", dict(missed=0, unfollowed=0))
    for i in range(10):
        size, kept = 2 * 10**6, int(i in keeping)
        profile.add("allocations", dict(
            node=profile.call(profile.iterations(0, "step", i, i, 1), "solve", 1), module=-1,
            address=0, blocks=1, bytes=size, held_blocks=kept, held=kept * size, peak=size, rises=1,
            first_peak=size, first_rise=i * 10**9, last_rise=i * 10**9, last_rise_call=1))
    profile.write()
    assert findings().get("memory_leak", {}).get("regions") == (["solve"] if is_leak else None)


def test_the_cost_of_churn_is_scaled_from_the_timed_calls():
    write_allocation(timed=1000, timed_ticks=50 * 10**6)
    assert findings()["allocation_churn"]["cost_s"] == pytest.approx(64 * 0.05)


@pytest.mark.parametrize("changes", [{"node": 2}, {"module": 0}, {"module": -2}], ids=str)
def test_a_row_that_refers_to_nothing_is_refused(changes):
    write_allocation(**changes)
    assert "table allocations is not there" in perigee("report", "run", status=None).stderr
