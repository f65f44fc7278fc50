"""compare, scaling and the dashboard judge the same window, and blame the same region."""
import gzip
import json
from pathlib import Path

import pytest
from pytest import approx

from support import OPEN_MPI, PROGRAMS, ROOT, Run, link_flags, perigee, require
from synthetic import Profile, ticks_of
from test_dashboard import add, dashboard, site_data


def result_of(*arguments):
    result = json.loads(perigee(*arguments, "--format", "json").stdout)
    return result | {"named": {region["name"]: region for region in result["regions"]}}


def write(name, ranks, day=0, load_s=6, init_s=3, extra_s=0):
    """All is inside `main`. `load` runs before MPI_Init, and for 1 s after it. The ranks share 4 s
    of `solve`, and wait while rank 0 does `extra_s` more. So the window is 1 + 4 / ranks + extra_s.
    `save` follows MPI_Finalize."""
    start, window = load_s + init_s, 1 + 4 / ranks + extra_s
    whole = start + window + 0.5 + load_s
    for rank in range(ranks):
        profile = Profile(whole, rank, ranks, {"application.vcs.revision": f"revision{day}"},
                          start_ns=10**18 + day * 10**14, mpi_from=ticks_of(start),
                          mpi_to=ticks_of(start + window))
        profile.tables["nodes"][0]["outside"] = 0
        own_s = extra_s * (rank == 0)
        main = profile.call(0, "main", whole, outside=ticks_of(whole - window))
        for region, seconds, outside_s in [
                ("load", load_s + 1, load_s), ("MPI_Init", init_s, 0),
                ("solve", 4 / ranks + own_s, 0), ("MPI_Barrier", extra_s - own_s, 0),
                ("MPI_Finalize", 0.5, 0), ("save", load_s, load_s)]:
            profile.call(main, region, seconds, outside=ticks_of(outside_s))
        profile.write(name)
    return name


def test_all_three_agree_on_a_region_that_one_rank_slowed():
    """Starting MPI takes from 1 to 9 s, and what lies outside it grows more than `solve` does."""
    runs = [write(f"run{day}", 4, day, load_s=6 + 3 * (day >= 3), init_s=init_s,
                  extra_s=0.8 * (day >= 3)) for day, init_s in enumerate([9, 1, 5, 2, 8, 1])]
    compared = result_of("compare", *runs[:3], "--to", *runs[3:])
    add(*runs)
    dashboard("--pages", "0")
    [change] = [change for change in site_data()["series"][0]["changes"]
                if change["measure"] == "time"]
    studied = result_of("scaling", write("alone", 1), *runs[3:])

    assert [compared["whole"][side]["mean_s"] for side in ("base", "new")] == approx([2, 2.8])
    assert (change["at"], change["before"], change["after"]) == approx((3, 2, 2.8))
    assert studied["sizes"][1]["elapsed_s"]["mean"] == approx(2.8)
    assert Run(runs[3]).json()["audit"]["elapsed_s"] == approx(2.8)

    slower = [(row["name"], row["base"]["mean_s"], row["new"]["mean_s"])
              for row in compared["regions"] if row["verdict"] == "slower"]
    causes = [(cause["region"], cause["before"], cause["after"]) for cause in change["causes"]]
    assert causes == [("solve", 1, approx(1.8)), ("MPI_Barrier", 0, approx(0.6))]
    assert [row for row in slower if row[0] != "(all MPI and waiting)"] == causes
    assert compared["regions"][0]["name"] == "solve"


def test_what_lies_outside_the_window_is_no_part_of_a_study():
    result = result_of("scaling", *[write(f"p{p}", p) for p in (1, 2, 4)], "--predict", "16")
    assert {name: row["time_s"] for name, row in result["named"].items()} == {
        "load": [1, 1, 1], "solve": [4, 2, 1]}
    assert result["prediction"]["elapsed_s"] == approx(1.25)
    assert result["prediction"]["sum_of_regions_s"] == approx(1.25)


def paused(profile_of):
    profile = profile_of(10, paused=ticks_of(6))
    profile.call(profile.call(0, "main", 10), "solve", 3)
    return profile


def team_before_mpi(profile_of):
    """Two threads spend 8 s in a loop, three quarters of it before MPI_Init."""
    profile = profile_of(10, mpi_from=ticks_of(6))
    profile.tables["nodes"][0]["outside"] = 0
    profile.region("loop", kind="openmp", group="OpenMP")
    profile.call(0, "loop", 8, outside=ticks_of(6))
    profile.call(0, "solve", 2, outside=0)
    profile.thread(10)
    profile.tables["nodes"][-1]["outside"] = 0
    profile.call(len(profile.tables["nodes"]) - 1, "loop", 8, outside=0)
    return profile


@pytest.mark.parametrize("build, expected", [
    (paused, {"main": 1, "solve": 3}), (team_before_mpi, {"loop": 2, "solve": 2})])
def test_pauses_and_teams_keep_to_the_window(build, expected):
    for ranks in 1, 2:
        for rank in range(ranks):
            build(lambda whole_s, **process: Profile(whole_s, rank, ranks, **process)).write(
                f"p{ranks}")
    result = result_of("scaling", "p1", "p2")
    assert {name: row["time_s"][1] for name, row in result["named"].items()} == approx(expected)
    assert result["sizes"][1]["elapsed_s"]["mean"] == 4


def test_the_efficiency_of_threads_keeps_to_the_same_window():
    """The worker is busy for 2 s of the 4, though a profile of 1.0.0 says only that it had 8."""
    team_before_mpi(Profile).write()
    assert Run().json()["efficiency"]["parallel"] == approx((4 + 2) / (2 * 4))


def test_ranks_that_finish_early_leave_no_gap_in_the_shares():
    write("one", 1)
    for rank, seconds in enumerate([5, 1]):
        profile = Profile(seconds, rank, 2)
        profile.call(0, "solve", seconds)
        profile.write("two")
    regions = result_of("scaling", "one", "two")["named"]
    assert (regions["solve"]["time_s"], regions["(idle or finished)"]["time_s"]) == ([4, 3], [0, 2])


def test_a_database_of_the_release_is_judged_in_the_window():
    release = ROOT / "tests/released/1.0.0"
    Path("runs.db").write_bytes(gzip.decompress((release / "runs.db.gz").read_bytes()))
    perigee("db", "get", "db:1", "-o", "stored", "--db", "runs.db")
    processes = [Run("stored").stored("process", rank)[0] for rank in (0, 1)]
    window = max((one["mpi_to"] - one["mpi_from"]) * one["ns"] / one["ticks"] / 1e9
                 for one in processes)
    dashboard("--pages", "0")
    assert site_data()["runs"][0]["values"]["time"] == approx(window, rel=1e-3)


def test_the_shares_of_real_runs_add_up(compiled):
    require(OPEN_MPI.preload.exists(), "a build for Open MPI")
    program = compiled(PROGRAMS / "mpi/outside.c", *link_flags(), compiler=OPEN_MPI.cc)
    for ranks in 1, 2:
        OPEN_MPI.profile(ranks, program, output=f"p{ranks}")
    result = result_of("scaling", "p1", "p2")
    assert "solve" in result["named"] and not {"load", "save"} & set(result["named"])
    for i, size in enumerate(result["sizes"]):
        assert sum(row["time_s"][i] for row in result["regions"]) == approx(
            size["elapsed_s"]["mean"], rel=0.002)
