"""Imported, stored and record-only runs in the commands that were not written for them."""
import gzip
from pathlib import Path

import pytest

from support import Run, perigee
from synthetic import Profile

DB = ["--db", "runs.db"]
GATE = ["--fail-above", "5%"]


@pytest.fixture
def run():
    """Rank 1 starts 2 s late, and each has 1 s before MPI_Init."""
    for rank in 0, 1:
        profile = Profile(10, rank, 2, start_ns=10**18 + 2 * 10**9 * rank, mpi_from=2 * 10**9)
        profile.call(0, "MPI_Init", 1)
        profile.call(0, "solve [{/home/ann/solve.c} {7}]", 5)
        profile.write()
    perigee("recover", "run")


@pytest.fixture
def imported(run):
    perigee("export", "run", "--format", "tau", "-o", "tau")
    perigee("import", "tau", "-o", "imported")


def test_a_run_passes_the_gate_against_its_own_record(run):
    perigee("db", "add", "--record-only", "run", *DB)
    assert "12.0 s" in perigee("compare", "run", "--to", "db:1", *GATE, *DB).stdout
    focused = perigee("compare", "run", "--to", "db:1", "--focus", "MPI_Init", *DB).stdout
    assert "not measured" in focused and "12.0 s" not in focused


def test_a_record_that_was_got_is_not_added_twice(run):
    perigee("db", "add", "--record-only", "run", *DB)
    perigee("db", "get", "db:1", "-o", "got", *DB)
    perigee("db", "add", "got", *DB)
    assert perigee("db", "list", "--format", "ids", *DB).stdout.split() == ["db:1"]


def test_an_import_is_not_gated_against_a_run_with_another_window(imported):
    result = perigee("compare", "run", "--to", "imported", *GATE, status=1)
    assert "timed another way" in " ".join((result.stdout + result.stderr).split())


def test_watch_invents_no_ending_for_an_import(imported):
    assert len(perigee("watch", "imported", "--once").stdout.splitlines()) == 1


def test_folders_in_timers_names_are_anonymised(run):
    perigee("anonymise", "run", "-o", "copy")
    assert "solve [{solve.c} {7}]" in Run("copy").totals()
    assert not any(b"ann" in gzip.decompress(path.read_bytes()) for path in Run("copy").profiles())


def test_db_does_not_take_the_next_option_for_its_value():
    assert "--db takes" in perigee("run", "--db", "--memory", "--", "true", status=2).stderr
    assert list(Path().iterdir()) == []
