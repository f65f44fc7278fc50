"""Which send a receive is tied to, and who is blamed for a wait, on generated traces."""
import random
import re

import pytest

from trace_export_support import Otf2, Perfetto
from trace_support import PEER_ANY, Study
from trace_synthetic import operation, traced_job

BRIEF = 0.001  # ms


def send(rank, ms, end=None, **options):
    rank.send(ms, end or ms + BRIEF, to=0, **options)


def post(rank, ms, request, source=PEER_ANY, tag=PEER_ANY):
    rank.call("MPI_Irecv", ms, ms + BRIEF, operation("post", peer=source, tag=tag, request=request))


def receive(source=1, tag=0, size=1, **fields):
    return operation("receive", peer=source, tag=tag, received=size, **fields)


def random_receives(chance, receiver, messages):
    """Takes all messages, (source, tag, size) in order of arrival, as MPI's rules give them out."""
    open_requests = []

    def call(name, *operations):
        receiver.call(name, receiver.ms + 1, receiver.ms + 2, *operations)

    def complete_some(count):
        chance.shuffle(open_requests)
        call("MPI_Waitsome", *[open_requests.pop() for _ in range(count)])

    for request in range(1, 10**6):
        if not messages:
            break
        source, tag, _ = chance.choice(messages)
        asked = dict(peer=chance.choice([source, PEER_ANY]), tag=chance.choice([tag, PEER_ANY]))
        found = next(each for each in messages if asked["peer"] in (PEER_ANY, each[0])
                     and asked["tag"] in (PEER_ANY, each[1]))
        envelope = dict(peer=found[0], tag=found[1])
        way = chance.choice(["posted"] * 4 + ["blocking", "matched", "cancelled"])
        if way == "blocking":
            call("MPI_Recv", receive(*found))
        elif way == "matched":
            call("MPI_Mprobe", operation("probe", **envelope),
                 operation("post", request=request, **envelope))
        else:
            call("MPI_Irecv", operation("post", request=request, **asked))
        if way == "cancelled":
            call("MPI_Cancel")
            open_requests.append(operation("cancel", request=request))
        else:
            messages.remove(found)
            open_requests += [receive(*found, request=request)] * (way != "blocking")
        if chance.random() < 0.3:
            complete_some(chance.randint(0, len(open_requests)))
    complete_some(len(open_requests))


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_wildcards_takes_the_messages_that_mpi_would_give_it(seed):
    """Each message has a size of its own, which tells the true pairs."""
    chance = random.Random(seed)
    messages = [(chance.randint(1, 3), chance.randint(0, 2), size) for size in range(1, 201)]
    with traced_job(4) as ranks:
        for source, tag, size in messages:
            send(ranks[source], size * 2 * BRIEF, tag=tag, size=size)
        random_receives(chance, ranks[0], list(messages))
    arrows = Perfetto().arrows
    assert len(arrows) == len(messages)
    for sender, receiver in arrows:
        [sent] = sender.arguments["sends"]
        assert sent["bytes"] in [each["bytes"] for each in receiver.arguments["receives"]]


def two_sends(sender):
    send(sender, 1)
    send(sender, 400, name="MPI_Ssend")


@pytest.mark.parametrize("source, tag", [(PEER_ANY, 0), (1, PEER_ANY), (PEER_ANY, PEER_ANY)])
def test_a_named_receive_behind_a_wildcard_waits_for_the_second_send(source, tag):
    with traced_job(2) as (receiver, sender):
        two_sends(sender)
        post(receiver, 2, request=1, source=source, tag=tag)
        post(receiver, 3, request=2, source=1, tag=0)
        receiver.call("MPI_Wait", 10, 401, receive(request=2))
        receiver.call("MPI_Wait", 402, 403, receive(request=1))
    assert Study().causes() == {(1, "MPI_Ssend", "MPI_Wait"): 390}


def test_so_does_a_probe():
    with traced_job(2) as (receiver, sender):
        two_sends(sender)
        post(receiver, 2, request=1)
        receiver.call("MPI_Probe", 10, 401, operation("probe", peer=1))
        receiver.call("MPI_Recv", 402, 403, receive())
        receiver.call("MPI_Wait", 404, 405, receive(request=1))
    assert Study().causes() == {(1, "MPI_Ssend", "MPI_Probe"): 390}


def test_a_probe_passes_over_receives_that_the_trace_left_out():
    with traced_job(2) as (receiver, sender):
        two_sends(sender)
        receiver.call("MPI_Probe", 10, 401, operation("probe", peer=1, omitted=1))
        receiver.call("MPI_Recv", 402, 403, receive())
    assert Study().causes() == {(1, "MPI_Ssend", "MPI_Probe"): 390}


def test_a_receive_that_ended_outside_the_trace_counts_once():
    with traced_job(2) as (receiver, sender):
        two_sends(sender)
        post(receiver, 2, request=1, source=1, tag=0)
        receiver.call("MPI_Recv", 10, 401, operation("forget", request=1), receive(omitted=1))
    assert Study().causes() == {(1, "MPI_Ssend", "MPI_Recv"): 390}


def test_a_send_waits_for_a_wildcard_that_completes_much_later():
    with traced_job(2) as (receiver, sender):
        send(sender, 10, name="MPI_Ssend", end=301)
        post(receiver, 300, request=1)
        receiver.call("MPI_Wait", 900, 901, receive(request=1))
    study = Study()
    assert study.causes() == {(0, "MPI_Irecv", "MPI_Ssend"): 290}
    assert study.rows("Waiting for other")[0][1] == "late receiver"


def test_a_send_waits_for_the_receive_after_a_matched_probe():
    with traced_job(2) as (receiver, sender):
        send(sender, 10, name="MPI_Ssend", end=301)
        receiver.call("MPI_Mprobe", 20, 21, operation("probe", peer=1),
                      operation("post", peer=1, request=1))
        receiver.call("MPI_Mrecv", 300, 302, receive(request=1))
    assert Study().causes() == {(0, "MPI_Mrecv", "MPI_Ssend"): 290}


def test_a_receive_whose_size_mpi_did_not_tell_has_that_of_its_send():
    with traced_job(2) as (receiver, sender):
        send(sender, 1, size=40)
        post(receiver, 2, request=1, source=1, tag=0)
        receiver.call("MPI_Wait", 3, 4, receive(request=1, size=0))
    assert Perfetto().named("MPI_Wait")[0].arguments["receives"] == [dict(peer=1, tag=0, bytes=40)]
    assert "Length: 40" in Otf2().of("MPI_IRECV")[0].text


def test_wildcards_need_a_temporary_file_only_when_they_are_many():
    """The first wildcard completes last, long after its place has gone to that file."""
    count = 70_000
    with traced_job(2) as (receiver, sender):
        post(receiver, 1, request=1)
        for request in range(2, count + 1):
            post(receiver, request, request)
            receiver.call("MPI_Wait", request + 0.1, request + 0.6, receive(request=request))
        receiver.call("MPI_Wait", count + 1, count + 2, receive(request=1))
        for request in range(1, count + 1):
            send(sender, request + 0.5)
    assert Study().causes() == {(1, "MPI_Send", "MPI_Wait"): pytest.approx(0.4 * (count - 1))}
    assert "wildcard and cancelled receives may be matched wrongly: cannot use a temporary" in (
        Study(env={"TMPDIR": "/nowhere"}).notes)


# ---- Loops of polls ----

@pytest.mark.parametrize("length, calls, waited", [
    (6, 100_000, 300), (9.99, 1, 300), (BRIEF, 8, None), (5, 1, None)],
    ids=["a spin that is preempted", "polls that yield the CPU", "a few polls between work",
         "a slow poll between work"])
def test_a_spin_is_part_of_the_wait_but_work_between_polls_is_not(length, calls, waited):
    with traced_job(2) as (receiver, sender):
        send(sender, 310)
        post(receiver, 1, request=1)
        for start in range(10, 310, 10):
            receiver.polls("MPI_Test", start, start + length, calls)
        receiver.call("MPI_Test", 310, 311, receive(request=1))
    assert Study().causes().get((1, "MPI_Send", "MPI_Test")) == waited


# ---- Blame ----

def late_for_reductions(ranks, name_of_step, late_rank_of_step):
    """One rank is 30 ms late for each of 20 reductions, and rank 0 once 90 ms for a barrier."""
    for rank in ranks:
        for step in range(20):
            start = 41 * step
            arrival = start + (40 if rank.rank == late_rank_of_step(step) else 10)
            with rank.region(name_of_step(step), start, start + 41):
                rank.collective("MPI_Allreduce", arrival, start + 41)
        rank.collective("MPI_Barrier", 820 + (90 if rank.rank == 0 else 0), 911)


@pytest.mark.parametrize("name_of_step, place", [
    (lambda step: "step", ", in 'step'"), (lambda step: f"step[{step}]", ", in 'step'"),
    (lambda step: f"stage {step}", "")], ids=["one region", "iterations", "many regions"])
def test_blame_is_not_split_by_the_region_around_the_call(name_of_step, place):
    with traced_job(2) as ranks:
        late_for_reductions(ranks, name_of_step, lambda step: 1)
    finding = Study().findings["wait_at_collective"]
    assert (finding["ranks"], finding["sites"]) == ("1", ["MPI_Allreduce", "MPI_Barrier"])
    assert finding["evidence"][0] == (  # 600 ms of 690
        "87.0% of it is in MPI_Allreduce, and goes back to rank 1 being late for "
        f"that call{place}.")


def test_nor_by_ranks_that_take_turns_to_be_late():
    with traced_job(11) as ranks:
        late_for_reductions(ranks, lambda step: "step", lambda step: 1 + step % 10)
    evidence = Study().findings["wait_at_collective"]["evidence"]
    assert re.match(r"87.0% of it is in MPI_Allreduce, and goes back to ranks 1-10 ", evidence[0])


def test_the_critical_path_sums_the_iterations_of_a_series():
    with traced_job(2) as ranks:
        late_for_reductions(ranks, lambda step: f"step[{step}]", lambda step: 1)
    study = Study()
    name, on_path, _, on_mean_rank = study.rows("The critical path")[0]
    assert (name, on_path, on_mean_rank) == ("step", pytest.approx(0.8), pytest.approx(0.5))
    assert "of 'step', against" in study.findings["wait_at_collective"]["evidence"][-1]
