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
