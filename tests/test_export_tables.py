"""Folded stacks, and the tables of events, snapshots and the timeline, with known numbers."""
import json
import math
import os
import re

import pytest

from export_support import Profile, solver
from support import Run, perigee


def rows(table):
    return [",".join(row.values()) for row in Run().table(table)]


def folded(*options):
    lines = perigee("export", "run", "--format", "folded", *options).stdout.split("\n")[:-1]
    assert not any(re.search(r" [\d.]+ \d+$", line) for line in lines)
    return {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in lines)}


def test_regions_name_their_phase_and_untimed_calls():
    profile = Profile()
    outer = profile.call(profile.root, "outer", 900, "phase")
    inner = profile.call(profile.call(outer, "f", 800), "inner", 700, "phase")
    profile.call(inner, "tiny", 1, calls=10, untimed=7)
    profile.write()
    assert [(row["name"], *list(row.values())[-2:]) for row in Run().table()] == [
        ("outer", "", "0"), ("f", "outer", "0"), ("inner", "outer", "0"), ("tiny", "inner", "7")]


def test_events():
    solver().write()
    whole, part = rows("events")
    assert whole.startswith("0,0,residual,3,1,8,4,")
    assert float(whole.split(",")[-1]) == pytest.approx(math.sqrt(26 / 3))
    assert part == "0,0,residual : step => solve,2,1,3,2,1"


def test_events_keep_every_digit():
    values = [1e-300, -1 / 3, 2.0**53 - 1]
    profile = Profile()
    for value in values:
        profile.event(f"at {value}", [value])
    profile.write()
    exported = json.loads(perigee("export", "run", "--format", "json").stdout)["events"]
    for table in exported, Run().table("events"):
        assert [float(row["mean"]) for row in table] == values


def test_snapshots_have_only_what_had_happened():
    profile = solver()
    profile.count("C", {0: 100, 1: 90, 2: 80})
    for node, value in enumerate([50, 40, 10]):
        profile.add("snapshot_counts", snapshot=0, node=node, counter=0, value=value)
    profile.write()
    assert rows("snapshots") == [
        "0,0,0,half <way>,0.000500000,step,step,,1,0.000450000,0.000150000,0,0,40,30,,0",
        "0,0,0,half <way>,0.000500000,step => solve,solve,linear algebra | hot,2,0.000300000,"
        "0.000300000,0,0,10,10,step,0"]


@pytest.mark.parametrize("state, first, second", [
    ("finalized", "0.100000000,3,16,8", "0.000000000,0,0,0"), ("unused", ",,,", ",,,")])
def test_timeline(state, first, second):
    profile = Profile(us=750_000, mpi=state)
    profile.add("intervals", ms=250, mpi_ms=100, mpi_calls=3, sent=16, received=8, resident_kib=2)
    profile.add("intervals", ms=500, mpi_ms=0, mpi_calls=0, sent=0, received=0, resident_kib=0)
    profile.add("interval_regions", interval=1, region=profile.region("work"), calls=4, ms=400)
    profile.write()
    assert rows("timeline") == [f"0,0,0.000000000,0.250000000,{first},2048",
                                f"0,1,0.250000000,0.750000000,{second},"]
    assert rows("timeline_regions") == ["0,1,0.250000000,0.750000000,work,4,0.400000000"]


def test_folded_stacks_sum_the_chosen_ranks():
    for rank in range(4):
        profile = solver(rank, 4)
        profile.call(profile.thread(10 + rank), "help", 10)
        profile.write()
    assert folded() == {
        "program": 242, "program;step": 1199, "program;step;solve": 2001, "program;solve": 160,
        "program;step;solve;MPI_Send": 400, "program (other threads)": 6,
        "program (other threads);help": 40}
    assert folded("--rank", "1,3")["program (other threads)"] == 4
    assert folded("--rank", "0-2", "--metric", "bytes_sent") == {"program;step;solve;MPI_Send": 144}
    assert folded("--rank", "2", "--metric", "calls")["program;step;solve"] == 4


def test_a_name_stays_one_frame():
    profile = Profile(us=3)
    for name in "a;b", "two\nlines", "step 3":
        profile.call(profile.root, name, 1)
    profile.write()
    assert list(folded()) == ["program;a\\x3bb", "program;two\\x0alines", "program;step\u00a03"]


def test_folded_counters_say_what_they_lack():
    profile = Profile()
    profile.count("C", {profile.root: 2**60 + 1, profile.call(profile.root, "f", 1): 2**60}, 1)
    profile.thread(5)
    profile.write()
    result = perigee("export", "run", "--format", "folded", "--metric", "C")
    assert result.stdout == f"program 1\nprogram;f {2**60}\n"
    assert "not measured on 1 of 2 threads" in result.stderr and "estimates" in result.stderr


@pytest.mark.parametrize("options, status, said", [
    (["--metric", "C"], 1, "'C' was not measured; the metrics are time, calls"),
    (["--rank", "0-1"], 1, "no profile of rank 1"), (["--rank", "x"], 2, "not 'x'"),
    (["--by-phase"], 2, "--by-phase is for tau")])
def test_folded_refusals(options, status, said):
    solver().write()
    assert said in perigee("export", "run", "--format", "folded", "-o", "out", *options,
                           status=status).stderr
    assert os.listdir() == ["run"]
