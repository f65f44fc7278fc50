/* The C binding, which C++ and Python use too. */
#include "mpi/wrapper.h"

#define C_WRAPPER(...) WRAPPER(BINDING_C, __VA_ARGS__)
#define HOT_C_WRAPPER(...) HOT_WRAPPER(__VA_ARGS__)
#define MPIF_WRAPPER(...)
#define MPIF_ALIASES(...)
#define MPIF_BARE_WRAPPER(...)
#define F08_WRAPPER(...)
#define F08_TS_WRAPPER(...)

#include "mpi_functions.inc"

#undef FUNCTION
#undef C_WRAPPER
#undef HOT_C_WRAPPER
#define FUNCTION(stem, ...) "MPI_" #stem "\0"
#define C_WRAPPER(...)
#define HOT_C_WRAPPER(...)

const char wrapped_names[] =
#include "mpi_functions.inc"
    ;
