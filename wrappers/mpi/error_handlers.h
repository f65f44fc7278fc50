/* A call that fails may return MPI_SUCCESS: if the program's error handler clears the code, and in
 * MPICH from 4.3 whenever such a handler has run. Its arguments must not be looked at all the same,
 * so MPI is given a stand-in for each handler, which notes the error. */
#pragma once

#include "mpi/call.h"

/* Whether the thread is in a call that a callback of another has made. */
extern THREAD_LOCAL bool is_in_nested_call;

/* The function to give MPI in place of `handler`, in C or Fortran; itself if none is left. */
word stand_in_for_handler(word handler);
/* The thread's call has failed, whatever it returns. */
void note_hidden_error(int error);
/* The error that was handled in the thread's call, once; else MPI_SUCCESS. A thread that has one is
 * not fast, so a hot wrapper need not ask. */
int take_handled_error(void);
/* For the end of MPI. */
void warn_of_unfinished_completions(void);
