"""Conditions mean the same to `db search` and to a dashboard's search, in a real browser."""
import itertools
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from db_support import File, make_run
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


@pytest.mark.parametrize("ranks, answer", [(64, [1]), (65, "use perigee db search")])
def test_the_dashboard_says_when_it_lacks_the_values_of_ranks(browser, ranks, answer):
    File("runs.db").add(make_run("run", ranks=ranks))
    perigee("dashboard", "--db=runs.db", "-o", "site")
    [found] = found_in_browser(browser, [f"resource.rank[].pid={ranks}"])
    assert found == answer or answer in found
