"""A call that longjmp leaves ends at the jump, and is not charged with the time that follows."""
import pytest

from support import OPEN_MPI, Run, messages, perigee

PLAIN_AND_FORTIFIED = pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-D_FORTIFY_SOURCE=2"]])
IN_HANDLERS = 3 * 0.05


def assert_ends_at_the_jump(result, name):
    assert messages(result) == []
    call = Run().paths()[name]
    assert call["calls"] == "3" and not call["open_s"]
    assert IN_HANDLERS * 0.99 <= float(call["inclusive_s"]) <= float(result.stdout) * 1.01


@PLAIN_AND_FORTIFIED
def test_out_of_a_call_on_a_file(compiled, flags):
    program = compiled("harm/jumps.c", "-w", *flags)
    assert_ends_at_the_jump(perigee("run", "--io", "-o", "run", "--", program), "pwrite()")


@PLAIN_AND_FORTIFIED
def test_out_of_an_mpi_call(compiled, flags):
    program = compiled("harm/jumps.c", "-DWITH_MPI", *flags, compiler=OPEN_MPI.cc)
    result = perigee("run", "-o", "run", "--", *OPEN_MPI.launch(1), program)
    assert_ends_at_the_jump(result, "MPI_Send")


def test_a_jump_within_the_stack_for_signals_ends_no_call(compiled):
    program = compiled("harm/inner_jump.c", compiler=OPEN_MPI.cc)
    perigee("run", "-o", "run", "--", *OPEN_MPI.launch(1), program)
    assert float(Run().paths(thread=1)["MPI_Send"]["inclusive_s"]) >= 0.099
