#include "mpi/error_handlers.h"

/* Open MPI adds two arguments of its own. */
typedef void handler_t(void *object, int *code, ...);

static THREAD_LOCAL int handled_error;

static void run_handler(word handler, void *object, int *code, word third, word fourth)
{
    int error = *code;
    ((handler_t *)handler)(object, code, third, fourth);
    struct thread *thread = perigee_core_thread;
    if (thread->mpi_frame) {
        handled_error = error;
        STORE(thread->is_fast, false);
    }
}

/* A handler is given nothing that tells which it is, so each needs a function of its own. */
// clang-format off
#define STAND_INS(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
// clang-format on

#define X(i) 0,
static word handlers[] = {STAND_INS(X)};
#undef X

#define X(i)                                                                   \
    static void stand_in_##i(void *object, int *code, word third, word fourth) \
    {                                                                          \
        run_handler(LOAD(handlers[i]), object, code, third, fourth);           \
    }
STAND_INS(X)
#undef X

word stand_in_for_handler(word handler)
{
#define X(i) stand_in_##i,
    static __typeof__(stand_in_0) *const stand_ins[] = {STAND_INS(X)};
#undef X
    for (size_t i = 0; handler && i < COUNT_OF(handlers); i++) {
        word held = 0;
        if (__atomic_compare_exchange_n(&handlers[i], &held, handler, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            held == handler)
            return (word)stand_ins[i];
    }
    return handler;
}

int take_handled_error(void)
{
    int error = handled_error;
    handled_error = MPI_SUCCESS;
    return error;
}
