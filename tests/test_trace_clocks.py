"""One rank's clock is wrong, and no message may go backwards in what is exported."""
import re
import shutil

import pytest

from support import OPEN_MPI, Run, execute, link_flags, perigee, require
from trace_support import traces

ROUNDS = 500


def flights(sends, receives):
    """The time from each send to its receive. Each side is {rank: [times]}."""
    assert {len(times) for side in (sends, receives) for times in side.values()} == {ROUNDS}
    return [end - start for rank in (0, 1) for start, end in zip(sends[rank], receives[1 - rank])]


def recorded_flights():
    def times(kind, edge):
        return {trace.rank: [trace.wall_ns + getattr(each.call, edge) for each in trace.operations
                             if each.kind == kind] for trace in traces()}
    return flights(times("send", "start"), times("receive", "end"))


def exported_flights():
    perigee("export", "run", "--format", "otf2", "-o", "otf2")
    events = execute("otf2-print", "otf2/traces.otf2").stdout
    return flights(*({rank: [int(time) for time in re.findall(rf"^{kind} +{rank} +(\d+)", events,
                                                              re.M)] for rank in (0, 1)}
                     for kind in ("MPI_SEND", "MPI_RECV")))


@pytest.mark.parametrize("offset, drift, wobble",
                         [(3, 0.01, 0), (0, -0.002, 0), (0.5, 0.001, 5e-4)])
def test_no_message_goes_backwards(compiled, offset, drift, wobble):
    require(shutil.which("otf2-print"), "otf2-tools")
    clock = compiled("mpi/wrong_clock.c", "-shared", "-fPIC", "-lm")
    program = compiled("mpi/waits.c", *link_flags(), compiler=OPEN_MPI.cc)
    perigee("run", "--trace", "--clock", "monotonic", "-o", "run", "--", *OPEN_MPI.launch(2),
            program, "ping_pong",
            env={"LD_PRELOAD": clock, "CLOCK_ERROR": f"{offset} {drift} {wobble}"})
    assert min(recorded_flights()) < -500_000
    corrected = sorted(exported_flights())
    assert corrected[0] >= 0
    notes = " ".join(Run().report("--view", "trace").split())
    assert "1000 messages sent and 1000 received, all are matched" in notes
    if wobble:
        assert "had to end later" in notes
        return
    # Moving receives forward would do for the above, but would leave half of them far too late.
    assert corrected[ROUNDS] < 100_000
    found = float(re.search(r"a drift of (\S+) parts in a million", notes)[1])
    assert found == pytest.approx(1e6 * abs(drift / (1 + drift)), rel=0.05)
