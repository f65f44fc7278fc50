"""Any figure can be compared, gated and charted. Searching by one is in test_db_search.py."""
import json
import random
from pathlib import Path

import pytest
from pytest import approx

from db_support import File, make_mpi_run
from support import perigee
from synthetic import Profile

MIB = 2**20
GATE = "--fail-above=5%"


def repeats(name, work=(8, 8), memory_mib=100, **options):
    """Five runs, whose times and memory have a noise of 0.5%."""
    chance = random.Random(name)
    return [make_mpi_run(f"{name}{i}", [round(time * chance.gauss(1, 0.005), 6) for time in work],
                         memory_mib * chance.gauss(1, 0.005), **options) for i in range(5)]


def compare(base, new, *options, status=0):
    result = json.loads(perigee("compare", *base, "--to", *new, "--format=json", *options,
                                status=status).stdout)
    return result | {"figures": {figure["key"]: figure for figure in result["figures"]}}


# ---- compare ----

def test_memory_fails_the_gate_only_if_it_is_asked_for_and_has_grown():
    base, larger = repeats("base"), repeats("larger", memory_mib=120)
    memory = "--figure=peak_resident_bytes"
    assert compare(base, larger, GATE)["figures"] == {}
    figure = compare(base, larger, GATE, memory, status=3)["figures"]["peak_resident_bytes"]
    assert (figure["verdict"], figure["fails"], figure["unit"]) == ("worse", True, "bytes")
    assert figure["new"]["mean"] == approx(120 * MIB, 0.01) and len(figure["new"]["runs"]) == 5
    assert compare(larger, base, GATE, memory)["figures"][figure["key"]]["verdict"] == "better"
    compare(base, larger, "--fail-above=25%", memory)
    compare(base, repeats("same"), GATE, "--figure=*")
    for form in "text", "markdown":
        out = perigee("compare", *base, "--to", *larger, GATE, memory, f"--format={form}",
                      status=3).stdout
        [row] = [line for line in out.splitlines() if "peak_resident_bytes" in line]
        assert "Failed: 1 figure got worse" in out and "worse" in row and "fails" in row


def test_an_efficiency_fails_by_falling():
    even, uneven = repeats("even"), repeats("uneven", work=(8, 4))
    result = compare(even, uneven, GATE, "--figure=*_efficiency", "--figure=load_balance", status=3)
    assert {key for key, figure in result["figures"].items() if figure["fails"]} == {
        "parallel_efficiency", "load_balance"}
    assert result["figures"]["load_balance"]["change"] == approx(-0.25, 0.05)
    compare(uneven, even, GATE, "--figure=load_balance")


def test_a_finding_fails_by_appearing_and_a_counter_by_growing():
    even = repeats("even", counted={"PAPI_L1_DCM": 100})
    other = repeats("other", work=(8, 4), counted={"PAPI_L1_DCM": 110})
    figures = compare(even, other, GATE, "--figure=finding.load_imbalance", "--figure=counter.*",
                      "--figure=finding.noise", status=3)["figures"]
    assert {key: (figure["base"]["mean"], figure["new"]["mean"], figure["fails"])
            for key, figure in figures.items()} == {
        "finding.load_imbalance": (0, approx(2, 0.05), True), "finding.noise": (0, 0, False),
        "counter.PAPI_L1_DCM": (200, 220, True)}


def test_a_time_that_doubles_but_stays_tiny_passes():
    base = [make_mpi_run(f"base{i}", [8, 7.99], start_ns=10**18 + i) for i in range(3)]
    new = [make_mpi_run(f"new{i}", [8, 7.98], start_ns=10**18 + i) for i in range(3)]
    figure = compare(base, new, GATE, "--figure=mpi_s")["figures"]["mpi_s"]
    assert (figure["verdict"], figure["excuse"]) == ("worse", "too small")


def test_a_busy_machine_excuses_an_efficiency_but_not_memory():
    def write(name, delay_s, memory_mib):
        """Rank 0 waits for a CPU, and rank 1 for rank 0."""
        for rank in range(2):
            own_delay_us = delay_s * 10**6 * (rank == 0)
            profile = Profile(10 + delay_s, rank, 2, {"resource.rank[].cpus_allowed": str(rank)},
                              mpi_delay_us=own_delay_us, peak_resident_kib=1024 * memory_mib)
            profile.call(0, "solve", 10 + delay_s * (rank == 0))
            profile.call(0, "MPI_Barrier", delay_s * rank)
            profile.add("usage", dict(thread=0, known=1, cpu_us=10**7, delay_us=own_delay_us))
            profile.write(name)
        return name

    figures = compare([write("quiet", 0, 100)], [write("busy", 5, 120)], GATE,
                      "--figure=load_balance", "--figure=peak_*", status=3)["figures"]
    assert figures["load_balance"]["excuse"] == "lacked a CPU"
    assert figures["peak_resident_bytes"]["fails"]


def test_a_gate_refuses_a_figure_that_it_cannot_judge():
    counted, plain = make_mpi_run("a", [1], counted={"PAPI_TOT_INS": 5}), make_mpi_run("b", [2])
    result = compare([counted], [plain], "--figure=instructions")
    assert result["figures"]["instructions"]["verdict"] == "not judged"
    for key, complaint in (("instructions", "b has no value for a figure: instructions"),
                           ("finding.imbalance", "no run has the figure 'finding.imbalance'"),
                           ("instrutcions", "no run has the figure 'instrutcions'")):
        assert complaint in perigee("compare", counted, "--to", plain, GATE, f"--figure={key}",
                                    status=1).stderr


def test_a_side_may_be_conditions(database):
    database.add(*[make_mpi_run(f"run{i}", [1 + i], terms={"custom.branch": branch, "custom.i": i})
                   for i, branch in enumerate(["main", "main", "fix", "main"])])

    def sides(base, new):
        result = compare(base.split(), new.split(), f"--db={database.location}")
        return result["base"], result["new"]

    assert sides("branch=main i<3", "branch=fix") == (["db:1", "db:2"], ["db:3"])
    assert sides("branch=main", "db:4") == (["db:1", "db:2"], ["db:4"])
    assert sides("application.name=app", "whole_s>2") == (["db:1", "db:2"], ["db:3", "db:4"])
    Path("run0").rename("i=2")
    assert sides("i=2", "i>2") == (["i=2"], ["db:4"])
    for base, complaint in ("branch=none", "has no run that"), ("branch=fix", "no other run"):
        assert complaint in perigee("compare", base, "--to=db:3", f"--db={database.location}",
                                    status=1).stderr


def test_the_page_of_a_comparison_has_its_figures(browser):
    perigee("compare", make_mpi_run("a", [8, 8]), "--to", make_mpi_run("b", [8, 4]), GATE,
            "--figure=load_balance", "-o", "page.html", status=3)
    browser.open("page.html")
    assert browser.rows() == [["load_balance", "worsefails", "100.0%", "75.0%", "−25.0%"]]


# ---- scaling and the dashboard ----

def test_a_scaling_study_shows_a_figure_at_each_size(browser):
    runs = [make_mpi_run("one", [8], 400), make_mpi_run("two", [4, 4], 190),
            make_mpi_run("two-again", [4.1, 4], 210), make_mpi_run("four", [2] * 4, 100)]
    arguments = "scaling", *runs, "--figure=peak_resident_bytes"
    result = json.loads(perigee(*arguments, "--format=json").stdout)
    values = [400 * MIB, 200 * MIB, 100 * MIB]
    assert result["version"] == 1 and result["figures"] == [
        dict(key="peak_resident_bytes", unit="bytes", more_is_better=False, values=values)]
    assert "2 210 MB 50.0% 4 105 MB 25.0%" in " ".join(perigee(*arguments).stdout.split())
    perigee(*arguments, "-o", "page.html")
    browser.open("page.html")
    assert [point["y"] for point in browser.chart(2)["peak_resident_bytes"]] == approx(values, 1e-5)
    assert "no run has the figure" in perigee(*arguments, "--figure=x", status=1).stderr


@pytest.mark.parametrize("options", [[], ["--anonymise"]])
def test_the_dashboard_charts_a_figure_and_marks_its_changes(browser, options):
    sent = [500] * 4 + [1000] * 4
    File("runs.db").add(*[make_mpi_run(f"run{day}", [1, 1], sent=size, counted={"someuser": 1},
                                       terms={"user.name": "someuser"},
                                       start_ns=10**18 + day * 10**14)
                          for day, size in enumerate(sent)])
    perigee("dashboard", "--db=runs.db", "--pages=0", "-o", "site", "--figure=mpi_sent_bytes",
            "--figure=counter.*", *options)
    assert ("someuser" in Path("site/index.html").read_text()) == (not options)
    browser.open("site/index.html")
    assert browser.texts("tbody .badge.bad") == ["100.0% more mpi_sent_bytes"]
    browser.show("trends")
    assert browser.chart(3) == {"mpi_sent_bytes": [2 * size for size in sent]}
    assert list(browser.chart(4).values()) == [[2] * 8]
