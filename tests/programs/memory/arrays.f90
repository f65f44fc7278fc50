program arrays
    use perigee
    implicit none
    real(8), pointer :: lost(:), returned(:)
    call perigee_begin("arrays")
    allocate(lost(1000), returned(50))
    deallocate(returned)
    call perigee_end("arrays")
end program
