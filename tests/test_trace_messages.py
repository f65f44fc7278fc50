"""What a trace says of MPI calls: their messages, requests and communicators."""
import shutil
from collections import Counter, defaultdict

import pytest

from mpi_support import case_runner, only, profiled
from support import MPICH, OPEN_MPI, ROOT, messages, perigee, require
from trace_support import PEER_ANY, TRACED, channels, traces


@pytest.fixture
def case(mpi, compiled):
    def run(source, ranks, *words):
        case_runner(source, mpi, compiled)(ranks, *words, env={**TRACED, "OMPI_MCA_osc": "sm"})
        return traces()

    return run


def assert_communicators_agree(ranks):
    """Each identity is defined once by each member, with the same groups, and by nobody else."""
    definitions = defaultdict(list)
    for trace in ranks:
        for each in trace.communicators:
            assert trace.rank in each.group
            definitions[each.identity].append((trace.rank, {each.group, each.remote or ()}))
    for defined in definitions.values():
        groups = defined[0][1]
        assert defined == [(rank, groups) for rank in sorted(sum(groups, ()))]


def assert_complete(ranks):
    for trace in ranks:
        assert trace.ending == "whole" and not trace.open_requests()
        assert trace.rebuilt() == trace.recorded()
    sent, received = ({channel: sorted(sizes) for channel, sizes in channels(ranks, kind).items()}
                      for kind in ("send", "receive"))
    assert sent == received
    assert_communicators_agree(ranks)


def test_lammps():
    require(shutil.which("lmp"), "LAMMPS")
    assert not messages(perigee("run", "--trace", "-o", "run", "--", *OPEN_MPI.launch(2), "lmp",
                                "-in", ROOT / "tests" / "data" / "in.lj"))
    ranks = traces()
    assert_complete(ranks)
    assert len(ranks[0].visits("MPI_Send")) > 2000


@pytest.mark.parametrize("words", [
    "messages.c 2 send_modes", "messages.c 2 completion ignored", "messages.c 1 proc_null",
    "messages.c 3 wildcards inter", "messages.c 2 cancelled_receives", "messages.c 2 persistent",
    "messages.c 2 cancelled_sends", "messages.c 2 shared_handles", "messages.c 3 freed_objects",
    "collectives.c 3 every_collective non-blocking", "collectives.c 3 intercommunicator",
    "collectives.c 2 one_sided", "collectives.c 2 files",
    "callbacks.c 1 errors", "callbacks.c 1 errors forgiven",
    "callbacks.c 1 leaps", "threads.c 1 handle_reuse"])
def test_the_profile_can_be_rebuilt(case, words):
    assert_complete(case(*words.split()))


@only(OPEN_MPI)
def test_the_empty_reads_of_romio(mpi, compiled):
    case_runner("collectives.c", mpi, compiled)(2, "empty_reads", "real",
                                                env={**TRACED, "OMPI_MCA_io": "^ompio"})
    assert_complete(traces())


@only(MPICH)
@pytest.mark.parametrize("words", ["messages.c 2 partitioned",
                                   "collectives.c 3 every_collective persistent"])
def test_the_calls_of_mpi_4(case, words):
    assert_complete(case(*words.split()))


@only(MPICH)
def test_a_receive_without_a_status_is_matched_and_has_no_bytes(mpi, compiled):
    mpi.profile(2, compiled("mpi/messages.c", compiler=mpi.cc), "isendrecv", env=TRACED)
    ranks = traces()
    assert all(trace.rebuilt() == trace.recorded() for trace in ranks)
    assert sorted(channels(ranks, "send").values()) == [[40, 12], [40, 12, 8]]
    assert sorted(channels(ranks, "receive").values()) == [[0, 0], [0, 0, 8]]


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI_F08"])
def test_fortran(mpi, compiled, binding):
    ring = compiled("mpi/ring.F90", f"-D{binding}", "-fallow-argument-mismatch",
                    compiler=mpi.fortran)
    profiled(mpi, 3, ring, env=TRACED)
    assert_complete(traces())


@only(OPEN_MPI)
def test_an_empty_read_through_romio_brings_nothing(mpi, compiled):
    case_runner("collectives.c", mpi, compiled)(2, "files", env={**TRACED, "OMPI_MCA_io": "^ompio"})
    assert traces()[0].rebuilt()[0, "MPI_File_read_at_all"] == (1, 0, 0)


def test_an_exception_out_of_a_call(mpi, compiled):
    profiled(mpi, 1, compiled("mpi/throws.cc", compiler=f"mpicxx.{mpi.name}"), env=TRACED)
    assert_complete(traces())


def test_a_call_is_a_leaf(case):
    for trace in case("callbacks.c", 2, "nested"):
        assert trace.rebuilt() == trace.recorded() and not trace.visits("MPI_Send")
        assert Counter(each.kind for each in trace.operations)["forget"] == 2


def test_a_pause_is_counted(case):
    ranks = case("messages.c", 2, "paused")
    for trace in ranks:
        assert trace.rebuilt() == trace.recorded() and len(trace.threads[0].spans) == 2
        assert [each.omitted for each in trace.operations if each.kind == "collective"] == [0, 1]
    assert list(channels(ranks, "send").values()) == [[7], [7]]
    assert channels(ranks, "send") == channels(ranks, "receive")


def test_messages_in_a_pause_are_counted_by_channel(case):
    ranks = case("traced.c", 1, "pauses")
    for kind in "send", "receive":
        assert {channel[-1]: sizes for channel, sizes in channels(ranks, kind).items()} == {
            0: [0, 0, None, None, 2, 2, None, None, 4, 4], 1: [0, None, 2, None, 4]}


@only(OPEN_MPI)
def test_too_many_tags_matter_only_if_the_trace_goes_on(mpi, compiled):
    program = compiled("mpi/traced.c", compiler=mpi.cc)
    profiled(mpi, 1, program, "tags", "off", env=TRACED)
    [warning] = messages(mpi.profile(1, program, "tags", "on", output="on", env=TRACED))
    assert "may be matched wrongly" in warning


def test_of_several_receives_those_that_succeeded_are_there(case):
    for trace in case("callbacks.c", 2, "truncation"):
        assert trace.rebuilt() == trace.recorded() and not trace.open_requests()


def test_a_receive_that_fails_or_is_freed_still_takes_its_message(case):
    ranks = case("traced.c", 2, "lost_receives")
    assert list(channels(ranks, "receive").values()) == [[None] * 6 + [16]]
    assert not ranks[0].open_requests()


@only(OPEN_MPI)
def test_sends_that_nobody_awaits_crowd_out_no_receive(case):
    [trace] = case("traced.c", 1, "unawaited")
    assert trace.rebuilt() == trace.recorded() and trace.rebuilt()[0, "MPI_Wait"] == (1, 0, 7)


def test_idle_polls_are_folded(mpi, compiled):
    # A poll that yields the CPU on a busy machine is long enough to be a run of its own.
    case_runner("traced.c", mpi, compiled)(1, "polls",
                                           env={**TRACED, "OMPI_MCA_mpi_yield_when_idle": 0})
    [trace] = ranks = traces()
    assert_complete(ranks)
    folded = Counter()
    for poll in trace.threads[0].polls:
        folded[trace.path_of(poll.path)] += poll.calls
        assert 0 < poll.ticks <= poll.end - poll.start
    assert folded == {"MPI_Test": 20000, "MPI_Iprobe": 20000} and trace.size < 10000
    assert [(trace.path_of(each.call.nodes), each.kind, each.peer, each.tag)
            for each in trace.operations] == [
        ("MPI_Irecv", "post", PEER_ANY, PEER_ANY), ("MPI_Ssend", "send", 0, 1),
        ("MPI_Test", "receive", 0, 1), ("MPI_Isend", "send", 0, 2), ("MPI_Probe", "probe", 0, 2),
        ("MPI_Iprobe", "probe", 0, 2), ("MPI_Recv", "receive", 0, 2),
        ("MPI_Wait", "complete", 0, 0)]


def test_members_agree_on_each_communicator(case):
    ranks = case("traced.c", 4, "communicators")
    assert_complete(ranks)
    barriers = Counter((trace.rank, trace.communicators[each.communicator].identity)
                       for trace in ranks for each in trace.operations
                       if trace.path_of(each.call.nodes) == "MPI_Barrier")
    made = {"split": 2, "intercomm": 1, "dup": 2 + 1 + 4, "create": 2, "create_group": 2, "idup": 2,
            "cart": 1 + 2, "merge": 1}
    assert set(barriers.values()) == {1}
    assert len({identity for _, identity in barriers}) == sum(made.values())


@only(OPEN_MPI)
def test_both_ends_of_a_port_agree(case):
    """Debian's MPICH has no ports."""
    assert_complete(case("traced.c", 2, "port"))


@only(OPEN_MPI)
def test_memory_is_bounded(mpi, compiled):
    run = case_runner("traced.c", mpi, compiled)(1, "churn", env=TRACED)
    assert int(run.result.stdout) < 2048
