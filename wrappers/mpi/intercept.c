#include "mpi/intercept.h"

#include "support/error.h"
#include "support/loader.h"
#include "support/memory.h"

#include <errno.h>

typedef __typeof__(perigee_mpi_intercept) interceptor_t;

/* If these wrappers are linked statically and Perigee is preloaded too, the shared ones record.
 * The static library has another name for this symbol, so the look-up finds only those. */
static interceptor_t *other_wrappers(void)
{
    static interceptor_t *found;
    static bool has_looked;
    if (!LOAD_ACQUIRE(has_looked)) {
        int saved_errno = errno;
        STORE(found, symbol_in_program("perigee_mpi_intercept"));
        STORE_RELEASE(has_looked, true);
        errno = saved_errno;
    }
    return LOAD(found) == perigee_mpi_intercept ? NULL : LOAD(found);
}

static void say_missing(void *symbol)
{
    say("%s was called, but no loaded MPI library defines it", (const char *)symbol);
}

static void find_target(enum binding binding, const char *symbol, struct target *target)
{
    int saved_errno = errno;
    void *real = library_next(symbol);
    char complaint[256] = "";
    bool is_mpi = real && (binding != BINDING_MPIF_BARE || library_defines(real, symbol));
    bool is_usable = is_mpi && library_identify(complaint, sizeof complaint);
    if (*complaint) {
        STORE(is_mpi_accounted_for, true);
        perigee_core_warn(complaint);
    }
    if (is_usable && binding != BINDING_C)
        library_find_fortran_constants();
    if (!real)
        guard_memory(say_missing, (void *)symbol);
    STORE_RELEASE(*(is_usable ? &target->measured : &target->unmeasured), real);
    errno = saved_errno;
}

/* The binding of one language calls that of another, and ROMIO and callbacks call MPI again. */
static bool is_nested(struct thread *thread, uintptr_t frame)
{
    if (thread->mpi_frame && frame >= thread->mpi_frame)
        perigee_core_abandon_mpi(thread);
    return thread->mpi_frame != 0;
}

word perigee_mpi_intercept(const struct invocation *invocation, const char *symbol,
                           struct target *target)
{
    const struct function *function = invocation->function;
    struct thread *thread = perigee_core_thread;
    void *real = LOAD_ACQUIRE(target->measured);
    struct node *node = real ? known_node(thread, function, invocation->site) : NULL;
    bool is_fast = node != NULL;

    if (UNLIKELY(!is_fast)) {
        if (other_wrappers()) {
            STORE(is_mpi_accounted_for, true);
            return other_wrappers()(invocation, symbol, target);
        }
        if (!real && !LOAD_ACQUIRE(target->unmeasured))
            find_target(invocation->binding, symbol, target);
        real = LOAD_ACQUIRE(target->measured);
        if (!real) {
            real = LOAD_ACQUIRE(target->unmeasured);
            return real ? invoke(real, invocation->arguments, invocation->padded_count)
                        : MPI_ERR_INTERN;
        }
        thread = perigee_core_attach();
    }

    /* An attribute's destructor frees communicators too, so this comes before the test below. */
    struct call call = {function, invocation->binding, invocation->arguments, thread, NULL, 0};
    if (function->kind == KIND_COMM_FREE && thread && pointer_of(&call, ARG_old_comm))
        communicator_freed(HANDLE_AT(Comm, &call, ARG_old_comm, 0));

    if (UNLIKELY(!is_fast)) {
        if (!thread || is_nested(thread, invocation->frame)) {
            if (thread && thread->current->stored.region != function->region &&
                !library_holds(invocation->site))
                perigee_core_count_nested(thread, function->region, function->name,
                                          invocation->site);
            /* An error handler may abort. */
            if (thread && function->kind == KIND_ABORT)
                before_lifecycle(&call);
            return invoke(real, invocation->arguments, invocation->padded_count);
        }
        /* The call that ends a pause is counted, as the one that began it was. */
        if (function->kind == KIND_PCONTROL && int_of(&call, ARG_level) == 1)
            perigee_core_pause(false);
        node = perigee_core_mpi_node(thread, function->region, function->name, invocation->site);
    }
    return measure(invocation, real, thread, node, is_fast);
}
