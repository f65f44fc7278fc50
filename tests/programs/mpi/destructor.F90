! An attribute's destructor that calls MPI, the function that ran it included.
program destructor
#include "binding.inc"
  external :: say_goodbye
  integer :: key, outer, inner

  call MPI_Init(ierror)
  call MPI_Comm_dup(MPI_COMM_WORLD, outer, ierror)
  call MPI_Comm_dup(MPI_COMM_WORLD, inner, ierror)
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_goodbye, key, 0_MPI_ADDRESS_KIND, ierror)
  call MPI_Comm_set_attr(outer, key, int(inner, MPI_ADDRESS_KIND), ierror)
  call MPI_Comm_free(outer, ierror)
  call MPI_Finalize(ierror)
end program

subroutine say_goodbye(comm, key, attribute, extra, ierror)
#include "binding.inc"
  integer :: comm, key, inner, out(3), in(9)
  integer(MPI_ADDRESS_KIND) :: attribute, extra

  out = 0
  inner = int(attribute)
  call MPI_Sendrecv(out, 3, MPI_INTEGER, 0, 0, in, 9, MPI_INTEGER, 0, 0, inner, &
                    MPI_STATUS_IGNORE, ierror)
  call MPI_Comm_free(inner, ierror)
end subroutine
