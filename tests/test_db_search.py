"""Conditions mean the same to `db search` and to a dashboard's search, in a real browser."""
import itertools
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from db_support import File, make_mpi_run, make_run
from support import perigee
from synthetic import Profile

DAY_NS = 86400 * 10**9  # 10**18 ns is 2001-09-09T01:46:40


def add_runs(database):
    """db:1 to db:4, which are named a to d."""
    for day, (name, ranks, atoms, version, model) in enumerate([
            ("a", 1, "999999", "1.1", "AMD EPYC 7763"), ("b", 2, "2M", "1.10", "Intel 100%"),
            ("c", 3, 1000000, "2", "Émile"), ("d", 2, "1.5k", "beta", "\U0001f600")]):
        for rank in range(ranks):
            Profile(day + 1.5, rank, ranks, start_ns=10**18 + day * DAY_NS, host=f"n{day + rank}",
                    terms={"application.name": "app", "application.version": version,
                           "custom.atoms": atoms, "custom.version": version,
                           "custom.cells": str(100 * (rank + 1)), "system.cpu.model": model,
                           "system.memory": ranks << 39, "run.modules[0]": "gcc",
                           "run.modules[1]": f"mpi-{name}", "run.environment.OMP_STACKSIZE": "4M",
                           **({"application.vcs.dirty": True} if day else {})}).write(name)
    database.add("a", "b", "c")
    database.add("d", "--experiment=other")


def test_a_unit_makes_a_number_of_any_term(database):
    add_runs(database)
    for condition, expected in {
            "atoms>=1M": "bc", "atoms>1M": "b", "atoms<1m": "ad", "atoms=1M": "c",
            "atoms!=2M": "acd", "atoms=2000K": "b", "atoms<=1.5K": "d", "atoms>=1e6": "bc",
            "atoms>= 2000": "abc", "system.memory>=1T": "bcd",
            "run.environment.OMP_STACKSIZE<16M": "abcd"}.items():
        assert "".join(database.names(condition)) == expected, condition
    assert "is a number" in database.db("search", "atoms>1,000", status=1).stderr
    for condition in "atoms=>1M", "version<>2", "application.name==app", "version=~beta":
        assert "the signs are" in database.db("search", condition, status=2).stderr
    assert database.names("version != <none>") == list("abcd")
    assert "one rank from" in database.db("search", "resource.rank[1].pid=2", status=2).stderr


def add_runs_with_figures(database):
    database.add(make_mpi_run("a", [8, 8], memory_mib=1024, counted={"PAPI_L1_DCM": 500}),
                 make_mpi_run("b", [8, 2], memory_mib=1000, sent=512, terms={"custom.cycles": 7}),
                 make_mpi_run("c", [4.0000001, 3], memory_mib=2048))
    database.add(make_mpi_run("d", [9, 1]), "--record-only")


FOUND_BY_FIGURES = {
    "parallel_efficiency<0.7": "b", "parallel_efficiency>=0.625": "abc", "load_balance=1": "a",
    "load_balance!=1": "bcd", "whole_s>4": "abcd", "whole_s<=4": "", "whole_s > 8.5": "d",
    "peak_resident_bytes>=1G": "ac", "mpi_sent_bytes=1K": "b", "counter.PAPI_L1_DCM=1K": "a",
    "finding=load_imbalance": "bc", "finding!=load_imbalance": "ad",
    "finding.load_imbalance>1": "b", "finding=noise": "", "finding.noise>0": "",
    "instructions>0": "", "cycles=7": "b", "figure.cycles=7": "", "figure.mpi_s=3": "b"}
REFUSED_FIGURES = ["load_balance<70%", "load_balance~1", "finding>load_imbalance",
                   "load_ballance<1", "finding.load_imbalance=yes", "constructor=1",
                   "finding=imbalance", "finding.imbalance>1"]


def test_figures_and_findings_are_found(database):
    add_runs_with_figures(database)
    for condition, expected in FOUND_BY_FIGURES.items():
        assert "".join(database.names(condition)) == expected, condition
    assert database.names("finding=load_imbalance", "application.name=app", "mpi_s<1") == ["c"]
    for condition in REFUSED_FIGURES:
        assert condition in database.db("search", condition, status=1).stderr


VALUES = {
    "run.processes": ["2", "2.0", "1k", "many", ""],
    "run.elapsed_s": ["2.5", "25e-1", ".5K"],
    "system.memory": ["1T", "512g", "1TB"],
    "run.start": ["2001-09-10", "2001", "2001-09-10T01:46:40Z", "soon", "2001-09-10 01"],
    "application.version": ["1.10", "1.1", "2"],
    "application.vcs.dirty": ["true", "yes"],
    "run.job_completion_status": ["completed", "done"],
    "run.experiment": ["default", "Other"],
    "system.cpu.model": ["AMD EPYC 7763", "epyc", "%", "_", "é", "Émile", "\uff21", ""],
    "atoms": ["1M", "1000000", "1500", "1.0e6", "1,000", "0x10", "INF", " 2M"],
    "version": ["1.1", "1.10", "beta", "=2", ">2"],
    "custom.cells": ["200", "2e2"],
    "run.environment.OMP_STACKSIZE": ["4096K"],
    "run.modules[]": ["mpi-b"], "run.modules[0]": ["mpi-b"], "run.modules[1]": ["mpi-b"],
    "run.modules[01]": ["mpi-b"], "resource.node[].name": ["n2"], "resource.node[1].name": ["n2"],
    "resource.rank[].pid": ["3"], "resource.rank[2].pid": ["3"], "run.proceses": ["2"],
    "custom.absent": ["1"], "custom.": ["1"], "run.environment.A[0]": ["1"],
}
SIGNS = "=", "!=", "<", "<=", ">", ">=", "~"
CONDITIONS = [f"{key}{sign}{value}" for key, values in VALUES.items()
              for sign, value in itertools.product(SIGNS, values)]
WITH_BLANKS = ["run.processes >= 2", "cells = 200", "atoms  >  1M", "run.processes>= 2",
               "application.version =1.1", "version != <none>"]

TYPE_EACH = """
    const box = document.querySelector('.query');
    return arguments[0].map(query => {
        box.value = query;
        box.dispatchEvent(new Event('input'));
        const links = [...document.querySelectorAll('.results tbody a')];
        return [document.querySelector('.tally').textContent, links.map(link => link.hash).join()];
    });"""


def found_in_browser(browser, queries):
    """For each query, the ids of the runs; or the message, if it is refused."""
    browser.open("site/index.html")
    browser.show("runs")
    return [sorted(map(int, set(re.findall(r"#runs/(\d+)", links))))
            if re.fullmatch(r"\d+ of \d+ runs?", tally) else tally
            for tally, links in browser.run(TYPE_EACH, queries)]


def test_the_dashboard_finds_what_the_database_finds(browser):
    def found_in_database(condition):
        result = database.db("search", "--format=ids", condition, status=None)
        ids = sorted(map(int, re.findall(r"\d+", result.stdout)))
        return "refused" if result.returncode else ids

    database = File("runs.db")
    add_runs(database)
    perigee("dashboard", "--db=runs.db", "-o", "site")
    conditions = CONDITIONS + WITH_BLANKS
    with ThreadPoolExecutor(4) as pool:
        expected = dict(zip(conditions, pool.map(found_in_database, conditions)))
    found = found_in_browser(browser, [f"'{text}'" for text in CONDITIONS] + WITH_BLANKS)
    assert {text: "refused" if isinstance(ids, str) else ids
            for text, ids in zip(conditions, found)} == expected
    assert expected["cells = 200"] == [2, 3, 4] and expected["resource.node[].name=n2"] == [2, 3]


def test_the_dashboard_finds_the_same_figures_and_findings(browser):
    add_runs_with_figures(File("runs.db"))
    perigee("dashboard", "--db=runs.db", "--pages=0", "-o", "site")
    found = found_in_browser(browser, list(FOUND_BY_FIGURES))
    assert ["".join(" abcd"[id] for id in ids) for ids in found] == list(FOUND_BY_FIGURES.values())
    for condition, message in zip(REFUSED_FIGURES, found_in_browser(browser, REFUSED_FIGURES)):
        assert message.startswith(f"'{condition}': ")


@pytest.mark.parametrize("ranks, answer", [(64, [1]), (65, "use perigee db search")])
def test_the_dashboard_says_when_it_lacks_the_values_of_ranks(browser, ranks, answer):
    File("runs.db").add(make_run("run", ranks=ranks))
    perigee("dashboard", "--db=runs.db", "-o", "site")
    [found] = found_in_browser(browser, [f"resource.rank[].pid={ranks}"])
    assert found == answer or answer in found
