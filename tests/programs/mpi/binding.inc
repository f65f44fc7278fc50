! The binding that -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08 chooses. With the last, ierror is left out.
#if defined(USE_MPI_F08)
  use mpi_f08
  implicit none
#define HANDLE(kind) type(kind)
#define STATUS(name) type(MPI_Status) :: name
#define IERROR
#else
#if defined(USE_MPI)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
#define HANDLE(kind) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define IERROR , ierror
#endif
  integer :: ierror
