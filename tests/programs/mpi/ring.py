"""The calls of ring.c."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.Get_rank(), world.Get_size()
following, previous = (rank + 1) % size, (rank - 1) % size
out, room = array("i", [0] * 100), array("i", [0] * 100)
for lap in range(3):
    request = world.Irecv(room, MPI.ANY_SOURCE, 0)
    world.Send(out[:10 * (rank + 1)], following, 0)
    request.Wait()
MPI.Request.Waitall([world.Isend([out, 5, MPI.INT], following, 1), world.Irecv(room, previous, 1)])
status = MPI.Status()
world.Sendrecv(out[:2], following, 2, room, previous, 2, status)

numbers = array("i", [rank + 1] * size)
world.Allgather(MPI.IN_PLACE, numbers)
world.Allreduce(MPI.IN_PLACE, numbers)
world.Barrier()
count = status.Get_count(MPI.INT)
if rank == 0:
    print(count, numbers[-1])
