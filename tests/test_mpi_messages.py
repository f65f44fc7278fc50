"""Point-to-point calls: bytes, peers and sizes."""
import re
from pathlib import Path

import pytest

from mpi_support import MpiRun, case_runner, only, profiled
from support import MPICH, OPEN_MPI, execute, messages

GIB = 1 << 30


@pytest.fixture
def case(mpi, compiled):
    return case_runner("messages.c", mpi, compiled)


def test_every_mode_of_sending(case):
    run = case(2, "send_modes")
    modes = "Send Bsend Ssend Rsend Isend Ibsend Issend Irsend".split()
    assert run.moved(0) == {**{f"MPI_{mode}": (4 * n, 0) for n, mode in enumerate(modes, 1)},
                            "MPI_Sendrecv": (40, 44), "MPI_Sendrecv_replace": (48, 48)}
    assert run.moved(1) == {"MPI_Waitall": (0, 4 * 36), "MPI_Sendrecv": (44, 40),
                            "MPI_Sendrecv_replace": (48, 48)}
    run.assert_messages({(0, 1): (10, 4 * 36 + 40 + 48), (1, 0): (2, 44 + 48)})


@pytest.mark.parametrize("statuses", ["real", "ignored"])
def test_each_completion_call_credits_only_what_it_completed(case, statuses):
    run = case(2, "completion", statuses)
    assert run.figures(1) == {
        "MPI_Irecv": (30, 0, 0), "MPI_Barrier": (1, 0, 0),
        "MPI_Wait": (2, 0, 1 + 700), "MPI_Test": (2, 0, 2),
        "MPI_Waitany": (2, 0, 4), "MPI_Testany": (2, 0, 8),
        "MPI_Waitsome": (2, 0, 16 + 32), "MPI_Testsome": (2, 0, 64),
        "MPI_Testall": (2, 0, 128 + 256), "MPI_Waitall": (1, 0, 20 * 512)}
    run.assert_messages({(0, 1): (30, 511 + 700 + 20 * 512)})


def test_proc_null_is_a_call_without_a_message(case):
    run = case(1, "proc_null")
    once = "Send Recv Sendrecv Isend Irecv Send_init Recv_init Startall Waitall Mprobe Mrecv"
    assert run.figures(0) == {**{f"MPI_{name}": (1, 0, 0) for name in once.split()},
                              "MPI_Request_free": (2, 0, 0)}
    run.assert_messages({})
    assert run.table("sizes") == []


@pytest.mark.parametrize("communicator", ["world", "reversed", "inter"])
def test_wildcards_record_the_world_rank_and_bytes_that_came(case, communicator):
    run = case(3, "wildcards", communicator)
    assert run.moved(0) == {f"MPI_{name}": (0, 10 + 20)
                            for name in ("Recv", "Wait", "Mrecv", "Waitall", "Waitany")}
    run.assert_messages({(1, 0): (5, 50), (2, 0): (5, 100)})


def test_a_spawned_job_has_its_own_run_and_is_outside(compiled):
    """Debian's MPICH cannot spawn."""
    program = compiled("mpi/messages.c", compiler=OPEN_MPI.cc)
    execute(OPEN_MPI.perigee, "run", "-o", "run", "--", *OPEN_MPI.launch(1), program, "spawn",
            env={"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any",
                 "OMPI_MCA_pml_ucx_devices": "any", "UCX_TLS": "self,sm"})
    parent, child = MpiRun("run"), MpiRun("run.2")
    assert parent.figures(0)["MPI_Comm_spawn"] == (1, 0, 0)
    assert parent.matrix() == child.matrix("receives") == {(0, "outside"): (1, 7)}
    assert child.matrix() == parent.matrix("receives") == {(0, "outside"): (5, 50)}


def test_a_cancelled_receive_moves_nothing(case):
    run = case(2, "cancelled_receives")
    assert run.figures(1)["MPI_Wait"] == (4, 0, 30)
    run.assert_messages({(0, 1): (1, 30)})


def test_a_send_that_could_not_be_cancelled_counts(case):
    run = case(2, "cancelled_sends")
    assert run.result.stdout == "0\n", "this MPI cancels sends, which the manual denies"
    run.assert_messages({(0, 1): (3, 8 + 65536 + 8)})


def test_sends_that_share_a_handle_are_each_counted(case):
    run = case(2, "shared_handles")
    assert run.result.stdout == "1\n"
    assert run.figures(0)["MPI_Isend"] == (50, 150, 0)
    run.assert_messages({(0, 1): (51, 150), (1, 0): (1, 0)})


def test_persistent_requests_count_once_a_start(case):
    run = case(2, "persistent")
    assert run.moved(0) == {"MPI_Startall": (120, 0), "MPI_Waitall": (0, 120),
                            "MPI_Start": (40, 0), "MPI_Wait": (0, 40)}
    run.assert_messages({(0, 1): (4, 160), (1, 0): (4, 160)})


@only(MPICH)
def test_partitioned_messages(case):
    run = case(2, "partitioned")
    assert (run.moved(0), run.moved(1)) == ({"MPI_Start": (480, 0)}, {"MPI_Wait": (0, 480)})
    run.assert_messages({(0, 1): (3, 480)})


@only(MPICH)
def test_non_blocking_sendrecv_has_no_bytes_that_its_status_does_not_give(mpi, compiled):
    run = MpiRun("run", mpi.profile(2, compiled("mpi/messages.c", compiler=mpi.cc), "isendrecv"))
    assert run.moved(0) == {"MPI_Isendrecv": (40, 0), "MPI_Isendrecv_replace": (12, 0),
                            "MPI_Waitany": (0, 8)}
    assert run.matrix() == {(0, 1): (2, 52), (1, 0): (3, 60)}
    assert run.matrix("receives") == {(0, 1): (1, 8)}
    [message] = messages(run.result)
    assert "MPI_Isendrecv" in message and "not measured" in message


def test_types_and_communicators_freed_under_a_request(case):
    case(3, "freed_objects").assert_messages({(0, 1): (2, 8), (1, 2): (2, 16), (2, 0): (2, 24)})


def test_five_gibibytes(mpi, case):
    run = case(2, "large")
    run.assert_messages({(0, 1): (1, 5 * GIB)})
    sent = (5 * GIB, 0)
    assert run.moved(0) == ({"MPI_Bcast": sent, "MPI_Bcast_c": sent, "MPI_Send_c": sent,
                             "MPI_Allgatherv_c": (5 * GIB, 5 * GIB)} if mpi == MPICH else
                            {"MPI_Bcast": sent, "MPI_Send": sent})
    assert {row["least_bytes"] for row in run.table("sizes")} == {str(4 * GIB)}


def test_size_classes_and_the_mpi_view(case):
    run = case(2, "sizes")
    classes = [(0, 0, 1, 0), (1, 1, 1, 1), (2, 3, 2, 5), (4, 7, 1, 4), (512, 1023, 1, 1023),
               (1024, 2047, 2, 2048), (65536, 131071, 1, 65536)]
    for rank, name in enumerate(["MPI_Send", "MPI_Recv"]):
        rows = [row for row in run.table("sizes") if row["rank"] == str(rank)]
        assert {row["name"] for row in rows} == {name}
        assert [tuple(int(row[column]) for column in
                      ("least_bytes", "greatest_bytes", "messages", "bytes"))
                for row in rows] == classes
        assert sum(float(row["time_s"]) for row in rows) == pytest.approx(
            float(run.paths(rank)[name]["inclusive_s"]), abs=1e-7)

    view = run.report("--view", "mpi")
    for line in [r"MPI_Send +9 .* 68\.6 kB +0 B", r"MPI_Recv +9 .* 0 B +68\.6 kB",
                 r"MPI_Send +send_to \(messages\.c:\d+\) +9 ", r"1 KiB +4 +4\.10 kB ",
                 r"rank 0 to 1 +9 +68\.6 kB +100"]:
        assert re.search(rf"^ +{line}", view, re.MULTILINE), view
    cut = run.report("--view", "mpi", "--top", "1")
    assert "not shown: 3 functions" in cut and "not shown: 3 sites" in cut


def test_pcontrol_pauses_and_resumes(case):
    run = case(2, "paused")
    assert run.figures(0) == {"MPI_Barrier": (2, 0, 0), "MPI_Pcontrol": (4, 0, 0),
                              "MPI_Send": (1, 7, 0), "MPI_Wait": (1, 0, 7)}
    run.assert_messages({(0, 1): (1, 7), (1, 0): (1, 7)})
    assert run.json()["status"] == "completed"


def test_the_matrix_of_64_ranks(compiled):
    run = case_runner("messages.c", OPEN_MPI, compiled)(64, "matrix", timeout=300)
    run.assert_messages({**{(r, (r + 1) % 64): (1, r + 1) for r in range(64)},
                         **{(r, (r + 7) % 64): (2, 200) for r in range(64)}})


def test_perigee_sends_nothing_of_its_own(compiled):
    """Open MPI's monitor sees every message, those of collectives too."""
    program = compiled("mpi/messages.c", compiler=OPEN_MPI.cc)

    def monitor(name):
        return {"OMPI_MCA_pml": "ob1,monitoring", "OMPI_MCA_pml_monitoring_enable": 2,
                "OMPI_MCA_pml_monitoring_enable_output": 3,
                "OMPI_MCA_pml_monitoring_filename": name}

    execute(*OPEN_MPI.launch(2), program, "sizes", env=monitor("bare"))
    run = profiled(OPEN_MPI, 2, program, "sizes", env=monitor("profiled"))
    for rank in 0, 1:
        assert (sorted(Path(f"profiled.{rank}.prof").read_text().splitlines())
                == sorted(Path(f"bare.{rank}.prof").read_text().splitlines()))
    assert "E\t0\t1\t68617 bytes\t9 msgs sent" in Path("bare.0.prof").read_text()
    assert run.figures(0) == {"MPI_Send": (9, 68617, 0)}
