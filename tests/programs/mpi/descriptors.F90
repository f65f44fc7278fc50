! From Open MPI 6, a call that takes a buffer gets a descriptor of it, and has another name. With
! -DLIBRARY this is such a binding of MPI_Allgather, made of an older one; without, a program.
#ifdef LIBRARY
subroutine NAME(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm, ierror)
  use iso_c_binding
  implicit none
  type(*), dimension(..), target :: sendbuf, recvbuf
  integer :: sendcount, sendtype, recvcount, recvtype, comm, ierror
  integer, pointer :: from, to
  call c_f_pointer(c_loc(sendbuf), from)
  call c_f_pointer(c_loc(recvbuf), to)
  call PMPI_Allgather(from, sendcount, sendtype, to, recvcount, recvtype, comm, ierror)
end subroutine
#else
program descriptors
  implicit none
  include 'mpif.h'
  interface
    subroutine NAME(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm, ierror)
      type(*), dimension(..), target :: sendbuf, recvbuf
      integer :: sendcount, sendtype, recvcount, recvtype, comm, ierror
    end subroutine
  end interface
  integer :: mine(3) = 7, all(5) = 0, ierror
  call MPI_Init(ierror)
  call NAME(mine, 3, MPI_INTEGER, all, 3, MPI_INTEGER, MPI_COMM_WORLD, ierror)
  call NAME(MPI_IN_PLACE, 1, MPI_DATATYPE_NULL, all, 5, MPI_INTEGER, MPI_COMM_WORLD, ierror)
  print '(i0)', sum(all)
  call MPI_Finalize(ierror)
end program
#endif
