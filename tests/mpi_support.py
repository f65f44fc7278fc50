"""What the MPI tests share."""
import pytest

from support import Run, execute, messages

LIFECYCLE = {"MPI_Init", "MPI_Init_thread", "MPI_Finalize"}


def exported(library):
    listing = execute("nm", "-D", "--defined-only", library).stdout
    return {line.split()[-1].split("@")[0] for line in listing.splitlines()}


def only(mpi):
    """Marks a test that runs on one MPI. Of Debian's two, only MPICH has the calls of MPI 4.0."""
    return pytest.mark.parametrize("mpi", [mpi], indirect=True, ids=[mpi.name])


def other_library(mpi, compiled):
    """The words that start a program under Perigee, with other_library.c behind it."""
    library = compiled("mpi/other_library.c", "-shared", "-fPIC", compiler=mpi.cc)
    return ["env", f"LD_PRELOAD={mpi.preload}:{library}"]


class MpiRun(Run):
    """A finished run. Each table is read once."""

    def __init__(self, path="run", result=None):
        super().__init__(path)
        self.result = result
        self.tables = {}

    def table(self, name="regions"):
        if name not in self.tables:
            self.tables[name] = super().table(name)
        return self.tables[name]

    def figures(self, rank):
        """{function: (calls, sent, received)}, without the start and end of MPI."""
        columns = [self.totals(name, rank) for name in ("calls", "bytes_sent", "bytes_received")]
        return {name: tuple(column[name] for column in columns) for name in columns[0]
                if name.startswith("MPI_") and name not in LIFECYCLE}

    def moved(self, rank):
        """{function: (sent, received)} for the functions that moved bytes."""
        return {name: row[1:] for name, row in self.figures(rank).items() if any(row[1:])}

    def matrix(self, table="messages"):
        """{(rank, peer): (messages, bytes)}"""
        return {(int(row["rank"]), int(row["peer"]) if row["peer"].isdigit() else row["peer"]):
                (int(row["messages"]), int(row["bytes"])) for row in self.table(table)}

    def assert_messages(self, expected):
        """Both the senders and the receivers have recorded {(from, to): (messages, bytes)}."""
        assert self.matrix() == expected
        assert self.matrix("receives") == {pair[::-1]: sums for pair, sums in expected.items()}


def profiled(mpi, ranks, *command, output="run", **options):
    """Runs under a preload, of which Perigee must have nothing to say."""
    result = mpi.profile(ranks, *command, output=output, **options)
    assert messages(result) == []
    return MpiRun(output, result)


def case_runner(source, mpi, compiled):
    """run(ranks, case, [variant]) for a program that is built on cases.h."""
    program = compiled(f"mpi/{source}", compiler=mpi.cc)
    return lambda ranks, *words, **options: profiled(mpi, ranks, program, *words, **options)
