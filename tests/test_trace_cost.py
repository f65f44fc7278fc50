"""What tracing costs is in the estimate of Perigee's overhead, and is not taken for computation."""
from itertools import groupby

import pytest

from mpi_support import case_runner
from support import OPEN_MPI, Run
from trace_support import TRACED, Study, Trace
from trace_synthetic import traced_job

CALLS = 1000


@pytest.fixture
def mostly_recording():
    """Of every 10 ms, 5 are in MPI, 1 goes to recording that call, and 4 are computation."""
    with traced_job(2, address=1, cost_inside=1, cost_traced_call=10**9) as ranks:
        for rank in ranks:
            for call in range(CALLS):
                rank.collective("MPI_Allreduce", 10 * call, 10 * call + 5)
            rank.work("end", 10 * CALLS, 10 * CALLS)


def test_recording_is_overhead_and_not_useful_time(mostly_recording):
    study = Study()
    assert study.report["overhead"]["share"] == pytest.approx(0.1, rel=1e-4)
    assert [study.efficiency[key] for key in ("parallel", "serialisation", "transfer")] == (
        pytest.approx([0.4, 1, 0.4]))
    assert sum(seconds for name, seconds, *_ in study.rows("The critical path")
               if not name.startswith("MPI_Allreduce")) == pytest.approx(4)


def test_compensation_takes_it_off_once(mostly_recording):
    assert Study("--compensate").efficiency["parallel"] == pytest.approx(4 / 9, rel=1e-4)


def test_a_traced_process_measures_what_recording_its_calls_costs(compiled):
    """A run of polls is nothing but calls, so all the time between them is Perigee's."""
    run = case_runner("traced.c", OPEN_MPI, compiled)
    settings = {"OMPI_MCA_mpi_yield_when_idle": 0}
    run(1, "polls", output="untraced", env=settings)
    assert "cost_traced_call" not in Run("untraced").stored("process")[0]
    run(1, "polls", env={**TRACED, **settings})
    [process] = Run().stored("process")
    estimate = (process["cost_outside"] + process["cost_traced_call"]) / 1000
    # The least is that of a run in which the process kept its CPU.
    runs = [list(polls) for _, polls in groupby(Trace().threads[0].polls, lambda poll: poll.start)]
    between = min((polls[0].end - polls[0].start - sum(poll.ticks for poll in polls)) / calls
                  for polls in runs if (calls := sum(poll.calls for poll in polls)) >= 100)
    assert process["cost_traced_call"] > 0 and between / 4 < estimate < between * 4
