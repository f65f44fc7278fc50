/* A few calls of a Fortran binding that Debian does not have, and a program that makes them.
 *
 * INTEGER is the binding's integer, and STATUS_SIZE the number of those in its status. It passes
 * calls on by C's MPI_ names if PUBLIC is defined, as Intel's does, and else by the PMPI_ names. */
#include <mpi.h>
#include <stdio.h>

#ifndef INTEGER
#define INTEGER long
#define STATUS_SIZE 6
#endif

#ifdef PUBLIC
#define IN_C(name) MPI_##name
#else
#define IN_C(name) PMPI_##name
#endif

enum {
    MESSAGES = 4
};

void mpi_init_(INTEGER *error);
void mpi_finalize_(INTEGER *error);
void mpi_irecv_(void *buffer, INTEGER *count, INTEGER *type, INTEGER *source, INTEGER *tag,
                INTEGER *comm, INTEGER *request, INTEGER *error);
void mpi_send_(void *buffer, INTEGER *count, INTEGER *type, INTEGER *dest, INTEGER *tag,
               INTEGER *comm, INTEGER *error);
void mpi_waitall_(INTEGER *count, INTEGER *requests, INTEGER *statuses, INTEGER *error);

#ifdef LIBRARY

/* The standard calls its second argument an array of INTEGER, whatever the header says. */
int convert_status(const MPI_Status *in_c, INTEGER *in_fortran) __asm__("PMPI_Status_c2f");
int convert_status(const MPI_Status *in_c, INTEGER *in_fortran)
{
    for (size_t i = 0; i < STATUS_SIZE; i++)
        in_fortran[i] = i < sizeof *in_c / sizeof(int) ? ((const int *)in_c)[i] : 0;
    return MPI_SUCCESS;
}

void mpi_initialized_(INTEGER *flag, INTEGER *error)
{
    int is_initialized;
    *error = IN_C(Initialized)(&is_initialized);
    *flag = is_initialized;
}

void mpi_init_(INTEGER *error)
{
    *error = IN_C(Init)(NULL, NULL);
}

void mpi_finalize_(INTEGER *error)
{
    *error = IN_C(Finalize)();
}

void mpi_irecv_(void *buffer, INTEGER *count, INTEGER *type, INTEGER *source, INTEGER *tag,
                INTEGER *comm, INTEGER *request, INTEGER *error)
{
    MPI_Request in_c;
    *error = IN_C(Irecv)(buffer, (int)*count, MPI_Type_f2c(*type), (int)*source, (int)*tag,
                         MPI_Comm_f2c(*comm), &in_c);
    *request = MPI_Request_c2f(in_c);
}

void mpi_send_(void *buffer, INTEGER *count, INTEGER *type, INTEGER *dest, INTEGER *tag,
               INTEGER *comm, INTEGER *error)
{
    int size; /* a call for the binding's own purposes */
    IN_C(Comm_size)(MPI_Comm_f2c(*comm), &size);
    *error = IN_C(Send)(buffer, (int)*count, MPI_Type_f2c(*type), (int)*dest, (int)*tag,
                        MPI_Comm_f2c(*comm));
}

void mpi_waitall_(INTEGER *count, INTEGER *requests, INTEGER *statuses, INTEGER *error)
{
    MPI_Request in_c[MESSAGES];
    MPI_Status arrived[MESSAGES];
    for (int i = 0; i < *count; i++)
        in_c[i] = MPI_Request_f2c(requests[i]);
    *error = IN_C(Waitall)((int)*count, in_c, arrived);
    for (int i = 0; i < *count; i++) {
        requests[i] = MPI_Request_c2f(in_c[i]);
        convert_status(&arrived[i], statuses + i * STATUS_SIZE);
    }
}

#else

int main(void)
{
    INTEGER error, requests[MESSAGES], statuses[MESSAGES][STATUS_SIZE], self = 0, room = 9;
    int out[MESSAGES] = {7, 7, 7, 7}, in[MESSAGES][9];
    mpi_init_(&error);
    INTEGER world = MPI_Comm_c2f(MPI_COMM_WORLD), type = MPI_Type_c2f(MPI_INT);
    for (INTEGER tag = 0; tag < MESSAGES; tag++) {
        mpi_irecv_(in[tag], &room, &type, &self, &tag, &world, &requests[tag], &error);
        mpi_send_(out, &(INTEGER){tag + 1}, &type, &self, &tag, &world, &error);
    }
    mpi_waitall_(&(INTEGER){MESSAGES}, requests, statuses[0], &error);
    printf("%d\n", in[MESSAGES - 1][MESSAGES - 1]);
    mpi_finalize_(&error);
    return 0;
}

#endif
