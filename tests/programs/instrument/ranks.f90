module solver
contains
  subroutine exchange()
    use mpi
    integer :: error
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end subroutine
  subroutine relax()
    call exchange()
  end subroutine
end module

program ranks
  use mpi
  use solver
  integer :: error, i
  call MPI_Init(error)
  do i = 1, 3
    call relax()
  end do
  call MPI_Finalize(error)
end program
