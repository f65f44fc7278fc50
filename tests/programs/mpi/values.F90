! What Fortran passes differently from C. One rank, which talks to itself and prints what it gets.
program values
#include "binding.inc"
  interface
    subroutine receive_in_c() bind(C)
    end subroutine
  end interface
  integer :: out(100), in(100, 3), provided, which, count, indices(3), length, class
  integer(MPI_ADDRESS_KIND) :: address(1)
  logical :: flag
  character(MPI_MAX_OBJECT_NAME) :: name
  HANDLE(MPI_Request) :: requests(3)
  HANDLE(MPI_Datatype) :: absolute, types(1)
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Info) :: info
  HANDLE(MPI_Message) :: message
  HANDLE(MPI_File) :: file

  out = 7
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided IERROR)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm IERROR)
  print *, provided

  ! Each call completes the middle one of three receives.
  call MPI_Irecv(in(:, 1), 100, MPI_INTEGER, 0, 1, comm, requests(1) IERROR)
  call MPI_Irecv(in(:, 3), 100, MPI_INTEGER, 0, 3, comm, requests(3) IERROR)
  call deliver(1)
  call MPI_Waitany(3, requests, which, MPI_STATUS_IGNORE IERROR)
  print *, which
  call deliver(2)
  call MPI_Testany(3, requests, which, flag, MPI_STATUS_IGNORE IERROR)
  print *, which, flag
  call deliver(3)
  call MPI_Waitsome(3, requests, count, indices, MPI_STATUSES_IGNORE IERROR)
  print *, indices(:count)
  call deliver(4)
  call MPI_Testsome(3, requests, count, indices, MPI_STATUSES_IGNORE IERROR)
  print *, indices(:count)
  ! Then the first, and then the last.
  call MPI_Ssend(out, 10, MPI_INTEGER, 0, 1, comm IERROR)
  call MPI_Waitany(3, requests, which, MPI_STATUS_IGNORE IERROR)
  call MPI_Ssend(out, 20, MPI_INTEGER, 0, 3, comm IERROR)
  call MPI_Waitsome(3, requests, count, indices, MPI_STATUSES_IGNORE IERROR)
  print *, which, indices(:count)

  call MPI_Get_address(out, address(1) IERROR)
  call MPI_Type_create_hindexed(1, [6], address, MPI_INTEGER, absolute IERROR)
  call MPI_Type_commit(absolute IERROR)
  in = 0
  call MPI_Sendrecv(MPI_BOTTOM, 1, absolute, 0, 0, in, 100, MPI_INTEGER, 0, 0, comm, &
                    MPI_STATUS_IGNORE IERROR)
  print *, sum(in)
  call MPI_Type_free(absolute IERROR)

  call MPI_Comm_set_name(comm, 'a name  ' IERROR)
  call MPI_Comm_get_name(comm, name, length IERROR)
  print *, name(:length)
  call MPI_Info_create(info IERROR)
  call MPI_Info_set(info, 'key', 'its value' IERROR)
  call MPI_Info_get(info, 'key', 20, name, flag IERROR)
  print *, trim(name)
  call MPI_Info_free(info IERROR)

  types = MPI_DOUBLE_PRECISION
  call MPI_Alltoallw(out, [3], [0], types, in, [3], [0], types, comm IERROR)
  call MPI_Gather(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, in, 2, MPI_INTEGER, 0, comm IERROR)
  call MPI_Bcast(out(1:100:2), 50, MPI_INTEGER, 0, comm IERROR)

  call MPI_Send_init(out, 8, MPI_INTEGER, 0, 0, comm, requests(1) IERROR)
  call MPI_Start(requests(1) IERROR)
  call MPI_Mprobe(0, 0, comm, message, MPI_STATUS_IGNORE IERROR)
  call MPI_Mrecv(in, 100, MPI_INTEGER, message, MPI_STATUS_IGNORE IERROR)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)
  call MPI_Request_free(requests(1) IERROR)

  call MPI_File_open(comm, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file IERROR)
  call MPI_File_write(file, out, 9, MPI_INTEGER, MPI_STATUS_IGNORE IERROR)
  call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, in, 100, MPI_INTEGER, MPI_STATUS_IGNORE IERROR)
  call MPI_File_close(file IERROR)

  call MPI_Isend(out, 11, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(1) IERROR)
  call receive_in_c()
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)

  call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN IERROR)
  call MPI_Rsend(out, 5, MPI_INTEGER, 99, 0, comm IERROR)
  call MPI_Rsend(out, 5, MPI_INTEGER, 99, 0, comm, ierror)
  call MPI_Error_class(ierror, class, length)
  print *, class == MPI_ERR_RANK

#if defined(USE_MPI_F08) && defined(LARGE_COUNTS)
  call MPI_Allreduce(out, in, 12_MPI_COUNT_KIND, MPI_INTEGER, MPI_SUM, comm)
#endif
  call MPI_Pcontrol(0)
  call MPI_Barrier(comm IERROR)
  call MPI_Pcontrol(1)
  call MPI_Comm_free(comm IERROR)
  call MPI_Finalize(ierror)

contains
  subroutine deliver(count)
    integer, intent(in) :: count
    call MPI_Irecv(in(:, 2), 100, MPI_INTEGER, 0, 2, comm, requests(2) IERROR)
    call MPI_Ssend(out, count, MPI_INTEGER, 0, 2, comm IERROR)
  end subroutine
end program
