"""The byte conventions of collectives, one-sided calls and files, as docs/mpi.md gives them."""
import pytest

from mpi_support import case_runner
from support import MPICH, OPEN_MPI

# (sent, received) on each of three ranks. The root is rank 1.
COLLECTIVES = {
    "Barrier": [(0, 0)] * 3,
    "Bcast": [(0, 20), (20, 0), (0, 20)],
    "Reduce": [(20, 0), (20, 20), (20, 0)],
    "Allreduce": [(20, 20)] * 3,
    "Scan": [(20, 20)] * 3,
    "Exscan": [(20, 0), (20, 20), (20, 20)],
    "Reduce_scatter": [(24, 4), (24, 8), (24, 12)],
    "Reduce_scatter_block": [(60, 20)] * 3,
    "Gather": [(20, 0), (20, 60), (20, 0)],
    "Gatherv": [(4, 0), (8, 24), (12, 0)],
    "Scatter": [(0, 20), (60, 20), (0, 20)],
    "Scatterv": [(0, 4), (24, 8), (0, 12)],
    "Allgather": [(20, 60)] * 3,
    "Allgatherv": [(4, 24), (8, 24), (12, 24)],
    "Alltoall": [(60, 60)] * 3,
    "Alltoallv": [(24, 12), (24, 24), (24, 36)],
    "Alltoallw": [(29, 3), (29, 12), (29, 72)],
}
IN_A_LINE = {
    "Neighbor_allgather": [(20, 20), (20, 40), (20, 20)],
    "Neighbor_alltoall": [(20, 20), (40, 40), (20, 20)],
    "Neighbor_alltoallv": [(8, 4), (12, 12), (4, 8)],
}


@pytest.fixture
def case(mpi, compiled):
    return case_runner("collectives.c", mpi, compiled)


def assert_moved(run, expected):
    for rank in range(3):
        assert run.moved(rank) == {f"MPI_{name}": ranks[rank] for name, ranks in expected.items()
                                   if any(ranks[rank])}
    run.assert_messages({})


@pytest.mark.parametrize("mpi, form", [
    pytest.param(mpi, form, id=f"{mpi.name}-{form}") for mpi in (OPEN_MPI, MPICH)
    for form in ["blocking", "non-blocking"] + ["persistent"] * (mpi == MPICH)], indirect=["mpi"])
@pytest.mark.parametrize("name, expected", [("every_collective", COLLECTIVES), ("grid", IN_A_LINE)],
                         ids=["world", "grid"])
def test_collectives(mpi, case, name, expected, form):
    if form == "non-blocking":
        expected = {"I" + function.lower(): ranks for function, ranks in expected.items()}
    elif form == "persistent":
        started = [ranks for function, ranks in expected.items() if function != "Scatter"]
        expected = {"Start": [tuple(2 * sum(ranks[rank][side] for ranks in started)
                                    for side in (0, 1)) for rank in range(3)]}
    assert_moved(case(3, name, form), expected)


def test_ignored_arguments_are_not_read_and_in_place_changes_no_figure(case):
    rooted = "Reduce Gather Gatherv Scatter Scatterv"
    others = "Allreduce Reduce_scatter Allgather Allgatherv Alltoall"
    assert_moved(case(3, "ignored_arguments"),
                 {**{name: COLLECTIVES[name] for name in f"{rooted} {others}".split()},
                  "Alltoallv": [(60, 60)] * 3, "Alltoallw": [(60, 60)] * 3})


def test_an_intercommunicator_has_blocks_for_the_remote_group(case):
    assert_moved(case(3, "intercommunicator"), {
        "Bcast": [(20, 0), (0, 0), (0, 20)], "Reduce": [(0, 20), (0, 0), (20, 0)],
        "Gatherv": [(0, 12), (0, 0), (12, 0)], "Scatter": [(20, 0), (0, 0), (0, 20)],
        "Allgatherv": [(4, 12), (8, 12), (12, 12)], "Alltoallv": [(20, 20), (20, 20), (40, 40)]})


def test_a_graph_has_blocks_for_its_edges(case):
    assert_moved(case(3, "graphs"), {"Neighbor_alltoallw": [(24, 0), (0, 8), (0, 16)],
                                     "Neighbor_allgatherv": [(20, 0), (0, 20), (0, 20)],
                                     "Neighbor_alltoall": [(20, 20), (20, 20), (0, 0)]})


def test_one_sided_calls(case):
    # Open MPI 4's default component crashes in a compare-and-swap on shared memory.
    run = case(2, "one_sided", env={"OMPI_MCA_osc": "sm"})
    assert run.moved(0) == run.moved(1) == {
        "MPI_Put": (4, 0), "MPI_Get": (0, 8), "MPI_Accumulate": (12, 0),
        "MPI_Get_accumulate": (16, 16), "MPI_Fetch_and_op": (8, 16),
        "MPI_Compare_and_swap": (16, 8), "MPI_Rput": (20, 0), "MPI_Rget": (0, 24),
        "MPI_Raccumulate": (28, 0), "MPI_Rget_accumulate": (0, 32)}
    run.assert_messages({})


@pytest.mark.parametrize("mpi, component", [(OPEN_MPI, "ompio"), (OPEN_MPI, "^ompio"), (MPICH, "")],
                         indirect=["mpi"], ids=["openmpi-ompio", "openmpi-romio", "mpich-romio"])
def test_files(mpi, case, component):
    """ROMIO calls MPI by its public names, and none of that may show."""
    run = case(2, "files", env={"OMPI_MCA_io": component})
    for rank in 0, 1:
        moved = {"write_ordered": (4, 0), "write_at_all": (1000, 0), "write": (8, 0),
                 "iwrite_at": (12, 0), "write_all_begin": (16, 0), "read_at": (0, 100),
                 "read_all": (0, 20), "read_at_all": (0, 4 * rank), "read_ordered": (0, 4 * rank),
                 "read_at_all_end": (0, 28)}
        others = ("set_errhandler open seek write_all_end sync read read_shared iread_at "
                  "read_at_all_begin close")
        assert run.figures(rank) == {
            **{f"MPI_File_{name}": (1, *sums) for name, sums in moved.items()},
            **{f"MPI_File_{name}": (1, 0, 0) for name in others.split()},
            "MPI_Wait": (2, 0, 24), "MPI_Barrier": (1, 0, 0)}
    run.assert_messages({})


@pytest.mark.parametrize("statuses", ["real", "ignored"])
def test_an_empty_read_has_no_bytes_whatever_its_status_says(case, statuses):
    run = case(2, "empty_reads", statuses, env={"OMPI_MCA_io": "^ompio"})
    assert run.moved(1) == {f"MPI_File_read_{name}{end}": (0, 4 * (5 + 2))
                            for name in ("all", "at_all", "ordered") for end in ("", "_end")}
