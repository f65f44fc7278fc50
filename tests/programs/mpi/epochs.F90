! On two ranks: each kind of epoch on a window, and collective calls on a file.
program epochs
#ifdef USE_MPI_F08
  use mpi_f08
  use, intrinsic :: iso_c_binding, only: base_type => c_ptr
  implicit none
  type(MPI_Win) :: window
  type(MPI_File) :: file
  type(MPI_Group) :: world, other
  type(base_type) :: base
#else
  use mpi
  implicit none
  integer :: window, file, world, other
  integer(MPI_ADDRESS_KIND) :: base
#endif
  integer :: rank, error
  logical :: is_over = .false.
  integer(MPI_ADDRESS_KIND) :: bytes = 64

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_group(MPI_COMM_WORLD, world, error)
  call MPI_Group_incl(world, 1, [1 - rank], other, error)
  call MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, base, window, error)
  call MPI_Win_fence(MPI_MODE_NOSUCCEED, window, error)
  call MPI_Win_post(other, 0, window, error)
  call MPI_Win_start(other, 0, window, error)
  call MPI_Win_complete(window, error)
  call MPI_Win_wait(window, error)
  call MPI_Win_post(other, 0, window, error)
  call MPI_Win_start(other, 0, window, error)
  call MPI_Win_complete(window, error)
  do while (.not. is_over)
    call MPI_Win_test(window, is_over, error)
  end do
  call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window, error)
  call MPI_Win_unlock(1, window, error)
  call MPI_Win_free(window, error)
  call MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                     file, error)
  call MPI_File_sync(file, error)
  call MPI_File_close(file, error)
  call MPI_Finalize(error)
end program
