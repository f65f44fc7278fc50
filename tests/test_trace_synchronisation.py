"""Waits on windows and files, and in neighbourhood, persistent and two-group collectives."""
import re
from collections import Counter

import pytest

from mpi_support import profiled
from support import MPICH, OPEN_MPI, link_flags, require
from trace_export_support import Otf2, Perfetto
from trace_support import (EPOCH_STEPS, PEER_ANY, PEER_NONE, PURPOSES, TRACED, Study, hold_ups,
                           traces)
from trace_synthetic import operation, traced_job

# ---- Real programs, whose waits the tests' own reader takes from the times in the trace ----

WINDOWS = ["MPI_Win_allocate", "MPI_Win_fence", "MPI_Win_post", "MPI_Win_complete",
           "MPI_Win_unlock", "MPI_Win_unlock_all", "MPI_Win_unlock", "MPI_Win_free"]
FILES = ["MPI_File_open", "MPI_File_write_all", "MPI_File_read_at_all_begin", "MPI_File_iwrite_all"]
NEIGHBORS = ["MPI_Neighbor_alltoall", "MPI_Neighbor_allgather", "MPI_Ineighbor_allgather"]


def run_late_members(compiled, mpi, case, ranks, **settings):
    require(mpi.preload.exists(), f"a build for {mpi.name}")
    program = compiled("mpi/late_members.c", *link_flags(mpi.build), compiler=mpi.cc)
    profiled(mpi, ranks, program, case, env={**TRACED, **settings})


@pytest.mark.parametrize("mpi, case, ranks, settings, late_calls", [
    (OPEN_MPI, "windows", 3, {"OMPI_MCA_osc": "sm"}, WINDOWS),
    (OPEN_MPI, "windows", 3, {"OMPI_MCA_osc": "pt2pt"}, WINDOWS),
    (MPICH, "windows", 3, {}, WINDOWS),
    (OPEN_MPI, "files", 2, {"OMPI_MCA_io": "^ompio"}, FILES[:-1]), (MPICH, "files", 2, {}, FILES),
    (OPEN_MPI, "neighbors", 3, {}, NEIGHBORS), (MPICH, "neighbors", 3, {}, NEIGHBORS),
    (OPEN_MPI, "intercommunicator", 3, {}, ["MPI_Bcast", "MPI_Reduce"]),
    (MPICH, "persistent", 2, {}, ["MPI_Start", "MPI_Start"]),
], ids=lambda value: getattr(value, "name", value if isinstance(value, str) else ""))
def test_each_wait_for_the_late_rank_is_found(compiled, mpi, case, ranks, settings, late_calls):
    run_late_members(compiled, mpi, case, ranks, **settings)
    scenes = hold_ups(late_rank=1, waiting_rank=0)
    assert [scene.late_call for scene in scenes] == late_calls
    exported = [(each.name, each.arguments["waited_ns"] / 1e9) for each in Perfetto().slices
                if each.rank == 0 and each.arguments.get("late_rank") == 1]
    for scene in scenes:
        assert scene.waiting_call != "MPI_Barrier", "rank 0 did not wait before the next scene"
        assert (scene.waiting_call, pytest.approx(scene.seconds, abs=1e-3)) in exported
    study = Study()
    assert {(1, scene.late_call, scene.waiting_call) for scene in scenes} <= study.causes().keys()
    on_path = {name: seconds for name, seconds, *_ in study.rows("The critical path")}
    assert on_path["solve"] >= 0.99 * sum(min(scene.seconds, 0.2) for scene in scenes)
    assert study.findings["wait_at_collective"]["ranks"] == "1"
    for trace in traces():
        assert trace.rebuilt() == trace.recorded() and not trace.open_requests()
    waits_in_otf2 = [each for each in Otf2().of("LEAVE") if each.location == 0
                     and re.search(r'"late rank" <\d+>; UINT64; 1\)', each.text)]
    assert len(waits_in_otf2) == len(exported)


def test_otf2_has_the_synchronisation_of_a_window(compiled):
    run_late_members(compiled, OPEN_MPI, "windows", 3, OMPI_MCA_osc="sm")
    otf2 = Otf2()
    [window] = otf2.defined("RMA_WIN")
    assert 'Communicator: "MPI_COMM_WORLD"' in window and len(otf2.defined("COMM")) == 1
    assert Counter(each.kind for each in otf2.records
                   if each.location == 0 and each.kind.startswith("RMA")) == {
        "RMA_COLLECTIVE_BEGIN": 4, "RMA_COLLECTIVE_END": 4, "RMA_WIN_CREATE": 1,
        "RMA_WIN_DESTROY": 1, "RMA_GROUP_SYNC": 4, "RMA_REQUEST_LOCK": 3, "RMA_RELEASE_LOCK": 3}
    [group] = {int(re.search(r'Group: "" <(\d+)>', each.text)[1])
               for each in otf2.of("RMA_GROUP_SYNC") if each.location == 0}
    assert re.search(r"1 Member: 1 ", otf2.defined("GROUP")[group])


def test_otf2_knows_which_collective_a_persistent_request_is(compiled):
    run_late_members(compiled, MPICH, "persistent", 2)
    assert Counter(re.search(r'Operation: (\w+), Communicator: "(\w+)".*Root: (\w+)', each.text)
                   .groups() for each in Otf2().of("NON_BLOCKING_COLLECTIVE_COMPLETE")) == {
        ("ALLREDUCE", "MPI_COMM_WORLD", "NONE"): 2, ("BCAST", "MPI_COMM_WORLD", "0"): 2,
        ("BCAST", "MPI_COMM_WORLD", "1"): 2}


@pytest.mark.parametrize("binding", ["USE_MPI", "USE_MPI_F08"])
def test_windows_and_files_are_followed_in_fortran(mpi, compiled, binding):
    profiled(mpi, 2, compiled("mpi/epochs.F90", f"-D{binding}", compiler=mpi.fortran),
             env={**TRACED, "OMPI_MCA_osc": "sm"})
    trace = traces()[0]
    assert [(PURPOSES[trace.purposes[each.communicator]],
             (EPOCH_STEPS[each.tag], each.peer) if each.kind == "epoch" else each.kind)
            for each in trace.operations] == [
        *[("window", "collective")] * 2,
        *[("window", (step, 1))
          for step in ["post", "start", "complete", "wait"] * 2 + ["exclusive lock", "unlock"]],
        ("window", "collective"), *[("file", "collective")] * 3]


# ---- Generated traces ----

def made_from_world(rank, purpose):
    number = rank.communicator(identity=2)
    rank.define("purpose", number, 0, PURPOSES.index(purpose))
    return number


def epoch(step, peer):
    return operation("epoch", communicator=1, peer=peer, tag=EPOCH_STEPS.index(step))


def collective(**fields):
    return operation("collective", **{"peer": PEER_NONE, **fields})


@pytest.mark.parametrize("purpose, function", [("window", "MPI_Win_fence"),
                                               ("file", "MPI_File_write_all")])
def test_a_call_that_ends_before_all_have_come_waited_for_nobody(purpose, function):
    with traced_job(3) as ranks:
        for rank, start in zip(ranks, [0, 50, 200]):
            rank.call(function, start, start + 100,
                      collective(communicator=made_from_world(rank, purpose)))
    assert Study().causes() == {}


def test_a_neighbourhood_waits_for_its_own_members_only():
    """In a line of ranks, 3 is the latest, but 0 needs only 1."""
    with traced_job(4) as ranks:
        for rank, start, end in zip(ranks, [0, 100, 100, 150], [200, 101, 151, 151]):
            for neighbor in {rank.rank - 1, rank.rank + 1} - {-1, 4}:
                rank.define("neighbor", 0, neighbor, True)
            rank.call("MPI_Neighbor_alltoall", start, end, collective(sent=8, received=8))
    function = "MPI_Neighbor_alltoall"
    assert Study().causes() == {(1, function, function): 100, (3, function, function): 50}


def test_a_root_waits_for_the_other_group_and_not_for_its_own():
    """Rank 0 is the root, and 1 in its group; 2 is the other group."""
    with traced_job(3) as ranks:
        for rank, start, fields in zip(ranks, [0, 90, 60], [
                dict(received=4), dict(), dict(peer=0, sent=4)]):
            for first, count in (0, 2), (2, 1):
                rank.define("group")
                rank.define("members", first, 1, count)
            rank.define("communicator", 2, *((2, 1) if rank.rank == 2 else (1, 2)))
            rank.call("MPI_Reduce", start, 100, collective(communicator=1, **fields))
    assert Study().causes() == {(2, "MPI_Reduce", "MPI_Reduce"): 60}


@pytest.mark.parametrize("held, wanted, target, is_waiting", [
    ("exclusive", "exclusive", 2, True), ("exclusive", "shared", 2, True),
    ("shared", "exclusive", 2, True), ("exclusive", "shared", PEER_ANY, True),
    ("shared", "shared", 2, False), ("exclusive", "exclusive", 0, False)])
def test_a_lock_waits_only_for_one_that_excludes_it(held, wanted, target, is_waiting):
    with traced_job(3) as ranks:
        for rank in ranks:
            made_from_world(rank, "window")
        waiter, holder, _ = ranks
        holder.call("MPI_Win_lock", 1, 2, epoch(f"{held} lock", 2))
        holder.call("MPI_Win_unlock", 100, 101, epoch("unlock", 2))
        waiter.call("MPI_Win_lock", 10, 102, epoch(f"{wanted} lock", target))
        waiter.call("MPI_Win_unlock", 103, 104, epoch("unlock", target))
    assert Study().causes() == ({(1, "MPI_Win_unlock", "MPI_Win_lock"): 90} if is_waiting else {})


def test_epochs_are_on_the_critical_path_and_in_the_ideal_network():
    """The two ranks take turns to work for 100 ms, so half of the run is serialised."""
    with traced_job(2) as (origin, target):
        for rank in origin, target:
            made_from_world(rank, "window")
        target.work("prepare", 0, 100)
        target.call("MPI_Win_post", 100, 100, epoch("post", 0))
        origin.call("MPI_Win_start", 0, 100.001, epoch("start", 1))
        origin.work("compute", 100.001, 200)
        origin.call("MPI_Win_complete", 200, 200, epoch("complete", 1))
        target.call("MPI_Win_wait", 100, 250, epoch("wait", 0))
    study = Study()
    assert study.causes() == {(1, "MPI_Win_post", "MPI_Win_start"): 100,
                              (0, "MPI_Win_complete", "MPI_Win_wait"): 100}
    assert {name: seconds for name, seconds, *_ in study.rows("The critical path")} == (
        pytest.approx({"prepare": 0.1, "MPI_Win_start": 0, "compute": 0.1, "MPI_Win_wait": 0.05},
                      abs=1e-5))
    assert [study.efficiency["serialisation"], study.efficiency["transfer"]] == pytest.approx(
        [100 / 200, 200 / 250], abs=1e-4)
    assert study.rows("Windows") == [["0", 0.1, 0.1], ["1", 0.1, 0.1]]
    assert "The mean rank waits 100" in study.findings["wait_for_window"]["text"]
