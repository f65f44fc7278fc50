! Of rank 1's two messages of 8 bytes, only the first fits.
program truncated
#include "binding.inc"
  integer :: rank, tag, numbers(4)
  HANDLE(MPI_Request) :: requests(2)

  numbers = 0
  call MPI_Init(ierror)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN IERROR)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  do tag = 1, 2
    if (rank == 1) then
      call MPI_Send(numbers, 2, MPI_INTEGER, 0, tag, MPI_COMM_WORLD IERROR)
    else
      call MPI_Irecv(numbers(2 * tag - 1), 3 - tag, MPI_INTEGER, 1, tag, MPI_COMM_WORLD, &
                     requests(tag) IERROR)
    end if
  end do
  call MPI_Barrier(MPI_COMM_WORLD IERROR)
  if (rank == 0) then
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
    print '(l1)', ierror /= MPI_SUCCESS
  end if
  call MPI_Finalize(ierror)
end program
