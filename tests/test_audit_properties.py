"""What must hold of every audit, tried on simulated programs with random mixes of faults."""
import re
from dataclasses import replace

import pytest

from simulated import STEPS, Program, random_program
from support import Run

SEEDS = range(300)
ROUNDING_S = 1e-3


def audit_of(program, *options, run="run"):
    program.write(run)
    return Run(run).json(*options)


def costs_in(report):
    return {finding["kind"]: finding["cost_s"] for finding in report["findings"]
            if finding["cost_s"] is not None}


def minor_losses_in(report):
    """As shares of the window, each less what rounding may have added."""
    return [float(share) / 100 - 0.0005 for share in re.findall(
        r"\(([\d.]+)%\), a minor loss", " ".join(report["audit"]["notes"]))]


@pytest.fixture(scope="module")
def audits(tmp_path_factory):
    """(seed, program, report) for each seed."""
    folder = tmp_path_factory.mktemp("simulated")
    return [(seed, program, audit_of(program, run=folder / str(seed)))
            for seed in SEEDS for program in [random_program(seed)]]


def test_the_programs_raise_findings_of_every_sort(audits):
    assert {kind for _, _, report in audits for kind in costs_in(report)} >= {
        "load_imbalance", "serial_section", "collectives", "small_writes", "metadata_storm",
        "lone_writer", "allocation_churn", "overhead", "unmeasured_children", "thread_locks",
        "thread_imbalance", "outside_parallel_regions", "noise", "shared_cores",
        "step_time_growth"}


def test_no_share_is_over_the_whole(audits):
    for seed, _, report in audits:
        said = str([report["findings"], report["audit"]["notes"]])
        assert all(float(share) <= 100 for share in re.findall(r"([\d.]+)%", said)), seed
        assert all((finding["gain_s"] or 0) <= report["audit"]["elapsed_s"] + ROUNDING_S
                   for finding in report["findings"]), seed


def test_the_costs_leave_the_time_that_a_faultless_program_takes(audits):
    """So they never add up to more than the window, with a margin that no clamp could give."""
    for seed, program, report in audits:
        elapsed = report["audit"]["elapsed_s"]
        blamed = sum(costs_in(report).values()) + elapsed * sum(minor_losses_in(report))
        faultless = program.solve * (STEPS if program.dead < 0 else STEPS // 2)
        assert blamed <= elapsed - faultless + ROUNDING_S, seed


def test_no_finding_costs_more_than_its_fault_took_on_any_rank(audits):
    for seed, program, report in audits:
        for kind, part in dict(small_writes="write()", metadata_storm="stat()", overhead="tiny",
                               lone_writer="fwrite()", allocation_churn="rebuild",
                               unmeasured_children="run helper").items():
            planted = STEPS * max(program.parts(0, rank)[part] for rank in range(program.ranks))
            assert costs_in(report).get(kind, 0) <= planted + ROUNDING_S, (seed, kind)


def test_mending_a_fault_gains_no_more_than_is_said_to_be_the_most(audits):
    tried = set()
    for seed, program, report in audits:
        for finding in report["findings"]:
            assert finding["gain"].startswith("At most") == finding["gain_is_bound"], seed
            gained = program.elapsed() - program.without(finding["kind"]).elapsed()
            if finding["gain_is_bound"] and gained > 0 and program.dead < 0:
                tried.add(finding["kind"])
                assert gained <= finding["gain_s"] + ROUNDING_S, (seed, finding["kind"])
    assert len(tried) == 8


@pytest.mark.parametrize("faults, expected", [
    (dict(small_writes={0: 3}, uneven={(step, 0): 2 for step in range(STEPS)}),
     {"small_writes": 3, "load_imbalance": 1}),
    (dict(allocating={0: 3}, uneven={(step, 0): 2 for step in range(STEPS)}),
     {"allocation_churn": 3, "load_imbalance": 1}),
    (dict(small_writes={0: 3, 1: 3}, threads=4), {"small_writes": 3}),
    (dict(measuring=3, threads=4), {"overhead": 3}),
    (dict(on_cpu={0: 0.5, 1: 0.5}, one_core=True, small_writes={0: 3, 1: 3}),
     {"shared_cores": 4, "small_writes": 3}),
    (dict(uneven={(step, 0): step for step in range(STEPS)}),
     {"load_imbalance": 1.75, "step_time_growth": 1.5}),
    (dict(outside=100), {})], ids=lambda value: "+".join(value))
def test_a_second_with_two_names_is_blamed_once(faults, expected):
    assert costs_in(audit_of(Program(**faults))) == pytest.approx(
        {kind: STEPS * seconds for kind, seconds in expected.items()}, abs=ROUNDING_S)


def test_a_focus_has_none_of_the_allocations_outside_it():
    assert costs_in(audit_of(Program(outside=100), "--focus", "solve")) == {}


@pytest.mark.parametrize("on_cpu, expected", [
    ((0.5, 0.5), {"shared_cores": 0.5}), ((0.12, 0.12), {"shared_cores": 0.5, "noise": 0.38})])
def test_two_ranks_on_one_core_are_promised_twice_the_speed(on_cpu, expected):
    report = audit_of(Program(on_cpu=dict(enumerate(on_cpu)), one_core=True))
    elapsed = report["audit"]["elapsed_s"]
    assert {kind: cost / elapsed for kind, cost in costs_in(report).items()} == pytest.approx(
        expected, abs=1e-4)
    assert re.fullmatch(r"About .*: 2\.00 times as fast\.", report["findings"][0]["gain"])


def test_a_rank_that_lacks_a_cpu_while_another_works_as_long_costs_nothing():
    program = Program(on_cpu={1: 0.5}, uneven={(step, 0): 1 for step in range(STEPS)})
    (finding,) = audit_of(program)["findings"]
    assert (finding["kind"], finding["ranks"], finding["cost_s"]) == ("noise", "1", None)
    assert replace(program, on_cpu={}).elapsed() == program.elapsed()


def test_time_in_mpi_that_a_lack_of_cpus_may_explain_is_no_finding():
    """Ranks that yield lose their CPU while they wait: here for 3 s of each step's 4."""
    report = audit_of(Program(solve=0.25, transfer=3, on_cpu={0: 0.25, 1: 0.25}))
    assert costs_in(report) == pytest.approx({"noise": 3 * STEPS})
    assert any(re.match("Time in collectives: .* the lack of a CPU may explain", note)
               for note in report["audit"]["notes"])


def test_a_serial_section_is_told_as_it_was_measured():
    findings = audit_of(Program(serial=4, on_cpu={0: 0.8}))["findings"]
    (serial,) = [finding for finding in findings if finding["kind"] == "serial_section"]
    measured = f"{STEPS * 4 / 0.8:.1f} s"
    assert measured in serial["text"] and measured in serial["evidence"][0]
