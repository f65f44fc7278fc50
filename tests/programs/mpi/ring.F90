! The calls of ring.c.
program ring
#include "binding.inc"
  integer :: rank, ranks, next, previous, lap, count, out(100), in(100)
  HANDLE(MPI_Request) :: requests(2)
  STATUS(status)

  out = 0
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks IERROR)
  next = mod(rank + 1, ranks)
  previous = mod(rank + ranks - 1, ranks)
  do lap = 1, 3
    call MPI_Irecv(in, 100, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, requests(1) IERROR)
    call MPI_Send(out, 10 * (rank + 1), MPI_INTEGER, next, 0, MPI_COMM_WORLD IERROR)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)
  end do
  call MPI_Isend(out, 5, MPI_INTEGER, next, 1, MPI_COMM_WORLD, requests(1) IERROR)
  call MPI_Irecv(in, 100, MPI_INTEGER, previous, 1, MPI_COMM_WORLD, requests(2) IERROR)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERROR)
  call MPI_Sendrecv(out, 2, MPI_INTEGER, next, 2, in, 100, MPI_INTEGER, previous, 2, &
                    MPI_COMM_WORLD, status IERROR)
  call MPI_Get_count(status, MPI_INTEGER, count IERROR)

  in(rank + 1) = rank + 1
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INTEGER, MPI_COMM_WORLD IERROR)
  call MPI_Allreduce(MPI_IN_PLACE, in, ranks, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD IERROR)
  call MPI_Barrier(MPI_COMM_WORLD IERROR)
  if (rank == 0) print '(i0, 1x, i0)', count, in(ranks)
  call MPI_Finalize(ierror)
end program
