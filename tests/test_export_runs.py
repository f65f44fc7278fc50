"""The exports of real programs."""
import shutil

import pytest

from export_support import TAU_ROOT, exported_tau, exported_tau_xml
from support import OPEN_MPI, ROOT, Run, link_flags, perigee, require

FAULTS = "perf::PAGE-FAULTS"


def test_everything_that_a_program_records_is_exported(compiled):
    program = compiled("exported.c", *link_flags(mpi=True), compiler=OPEN_MPI.cc)
    perigee("run", "-o", "run", "--counters", FAULTS, "--throttle", "--throttle-calls", "1000",
            "--throttle-ns", "1G", "--", *OPEN_MPI.launch(2), program)
    metrics, snapshots = exported_tau(), exported_tau_xml()
    assert set(metrics) == {"TIME", FAULTS}
    exchange = f"{TAU_ROOT} => step => solve => MPI_Sendrecv"
    for rank in 0, 1:
        main, helper = metrics["TIME"][rank, 0], metrics["TIME"][rank, 1]
        assert (main.timers[exchange][0], main.timers["tiny [THROTTLED]"][0]) == (4, 5000)
        assert main.groups["step"] == "TAU_USER|TAU_PHASE"
        assert main.events["residual : step -> solve"] == (4, 4, 1, 2.5, 30)
        assert main.events[f"Message size sent to node {1 - rank}"] == (4, 24, 24, 24, 4 * 24**2)
        assert (helper.timers["help; -> me"][0], helper.events) == (1, {"helped": (1,) * 5})
        assert [(name, state.timers[exchange][0], state.events["residual"][0])
                for name, state in snapshots[rank, 0]] == [("after one", 1, 1), ("final", 4, 4)]

    paths = Run().paths()
    assert paths["step => solve => MPI_Sendrecv"]["phase"] == "step"
    assert 0 < int(paths["tiny"]["untimed"]) <= 4000
    assert [(row["snapshot_name"], row["calls"]) for row in Run().table("snapshots")
            if row["name"] == "solve"] == [("after one", "1")] * 2
    assert sum(int(row["bytes_sent"]) for row in Run().table("timeline")) == 2 * 4 * 24
    stacks = perigee("export", "run", "--format", "folded", "--metric", "calls").stdout.splitlines()
    assert {"exported;step;solve 8", "exported (other threads);help\\x3b => me 2"} <= set(stacks)


def test_lammps_has_the_same_numbers_as_tau_profiles_and_as_a_table():
    require(shutil.which("lmp"), "LAMMPS")
    perigee("run", "-o", "run", "--", *OPEN_MPI.launch(2), "lmp", "-in", ROOT / "tests/data/in.lj")
    states, rows = exported_tau()["TIME"], Run().table()
    assert len(rows) > 20
    for row in rows:
        calls, _, *times = states[int(row["rank"]), 0].timers[f"{TAU_ROOT} => {row['path']}"]
        assert calls == int(row["calls"])
        assert times == pytest.approx(
            [float(row[column]) * 1e6 for column in ("exclusive_s", "inclusive_s")], abs=0.002)
