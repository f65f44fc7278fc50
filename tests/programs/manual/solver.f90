! The user's Fortran program in the manual's examples.
program solver
    use mpi
    implicit none
    integer :: error
    call MPI_Init(error)
    call TAU_START("step")
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call TAU_STOP("step")
    call MPI_Finalize(error)
end program
