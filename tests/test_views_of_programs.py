"""The report's views of a real MPI program, whose counts are known by construction."""
import json
import math
from pathlib import Path

from pytest import approx

from scripting import play
from support import OPEN_MPI, Run, execute, link_flags


def calls(rows):
    return {row["name"]: row["calls"] for row in rows}


def test_a_throttled_and_a_filtered_region(script):
    Path("filter").write_text("BEGIN_EXCLUDE_LIST\nhidden\nEND_EXCLUDE_LIST\n")
    play(script, ["begin hidden", "end hidden"] + ["begin tiny", "end tiny"] * 50,
         env={"PERIGEE_THROTTLE": "on", "PERIGEE_THROTTLE_CALLS": 10, "PERIGEE_THROTTLE_NS": 10**9,
              "PERIGEE_FILTER": "filter"})
    report = Run().json()
    assert calls(report["regions"]) == {"tiny": 50} and report["regions"][0]["untimed_calls"] > 0
    assert report["omitted"] == [dict(name="hidden", reason="filter", mpi=False)]
    assert "tiny +" in Run().report() and "left out by the filter" in Run().report()


def test_every_view_of_a_run_in_steps(compiled):
    program = compiled("views/steps.c", *link_flags(mpi=True), compiler=OPEN_MPI.cc)
    execute(*OPEN_MPI.launch(2), program, env={"PERIGEE_OUTPUT": "run"})
    report = Run().json()
    set_up, step = report["phases"]
    assert calls(set_up["regions"]) == {"descend": 8}
    assert calls(step["regions"]) == {"work": 600, "MPI_Barrier": 600}
    assert sum(row["calls"] for row in step["iterations"]) == 600
    assert (step["iterations"][0]["first"], step["iterations"][-1]["last"] >= 299) == (0, True)
    assert [edge["calls"] for edge in report["callers"] if edge["recursive"]] == [6]
    assert calls(report["groups"])["hot"] == calls(report["groups"])["solver"] == 600

    (event,) = report["events"]
    assert (event["count"], event["mean"], event["stddev"]) == approx(
        (600, 149.5, math.sqrt((300**2 - 1) / 12)))
    assert [row["path"] for row in event["contexts"]] == ["step => work"]
    assert [calls(row["regions"]).get("work", 0) for row in report["snapshots"]] == [
        0, 200, 200, 200, 0]
    assert calls(report["snapshots"][2]["regions"]).keys() == {"step", "work", "MPI_Barrier"}
    then = json.loads(Run().report("--format", "json", "--snapshot", "hundred#2", "--rank", "1"))
    assert calls(then["regions"])["work"] == 200 and "MPI_Finalize" not in calls(then["regions"])

    assert report["timeline"]["ranks"] == report["overhead"]["ranks"] == 2
    assert "work" in [row["name"] for row in report["timeline"]["regions"]]
    for view in "callers groups phases events snapshots timeline".split():
        assert max(map(len, Run().report("--view", view, "--compensate").splitlines())) <= 80
