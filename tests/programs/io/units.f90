program units
  implicit none
  integer :: i, number
  real(8) :: field(50000) = 1

  open (10, file='formatted')
  do i = 1, 3000
    write (10, '(i8, f12.3)') i, i / 7.0
  end do
  close (10)
  open (11, file='unformatted', form='unformatted')
  write (11) field
  rewind (11)
  read (11) field
  open (12, file='direct', access='direct', recl=800)
  write (12, rec=9) field(1:100)
  open (13, file='input', action='read')
  read (13, *) number
  read (*, *) number
  print *, number
end program
