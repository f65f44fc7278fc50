#include "io/intercept.h"

#include "io/streams.h"
#include "parts/files.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- The real function ---- */

void *next_definition(const char *symbol)
{
    int saved_errno = errno;
    void *found = dlsym(RTLD_NEXT, symbol);
    if (!found)
        dlerror(); /* or the program would take the error for its own */
    errno = saved_errno;
    return found;
}

static word call_real(struct function *function, const word *a)
{
    any_function *real = LOAD(function->real);
    if (UNLIKELY(!real)) { /* before this library's constructor */
        real = (any_function *)next_definition(function->symbol);
        STORE(function->real, real);
    }
    if (LIKELY(real))
        return real(a[0], a[1], a[2], a[3], a[4], a[5]);
    errno = ENOSYS;
    return (word)-1;
}

/* Negative on failure; else the descriptor that it opened, or the bytes that it moved. */
static int64_t outcome_of(const struct function *function, word result)
{
    switch (function->result) {
    case RESULT_INT:
        return (int)result;
    case RESULT_SIZE:
        return (int64_t)result;
    case RESULT_STREAM:
        return stream_descriptor((FILE *)result);
    case RESULT_DIRECTORY:
        return result ? dirfd((DIR *)result) : -1;
    default:
        return 0;
    }
}

static void forget(int64_t descriptor)
{
    if (descriptor >= 0)
        perigee_core_forget_descriptors((unsigned)descriptor, (unsigned)descriptor);
}

/* ---- Calls on an open file ---- */

static int descriptor_of(const struct function *function, const word *arguments)
{
    word subject = arguments[function->at];
    switch (function->subject) {
    case SUBJECT_DIRECTORY:
        return subject ? dirfd((DIR *)subject) : -1;
    case SUBJECT_STREAM:
        return stream_descriptor((FILE *)subject);
    case SUBJECT_STDIN:
        return stream_descriptor(stdin);
    case SUBJECT_STDOUT:
        return stream_descriptor(stdout);
    default:
        return (int)subject;
    }
}

static word record_on_file(struct function *function, const word *arguments, uint32_t file)
{
    const bool is_stream = function->subject >= SUBJECT_STREAM;
    const bool moves_data = !is_stream && function->action <= ACTION_WRITE;
    /* dprintf tells its bytes, and in some releases has a stream of its own. */
    const bool hides_stream = moves_data && function->result == RESULT_INT;
    if (is_stream)
        streams_hook();

    GUARDED_CALL call;
    perigee_core_file_begin(&call, &function->region);
    if (is_stream || hides_stream)
        stream_call = (struct stream_call){is_stream ? STREAM_CALL_OPEN : STREAM_CALL_HIDDEN, 0};
    word result = call_real(function, arguments);
    perigee_core_file_end(&call);
    uint64_t kernel_ticks = is_stream ? stream_call.kernel_ticks : 0;
    if (is_stream || hides_stream)
        stream_call.state = STREAM_CALL_NONE;

    int64_t outcome = outcome_of(function, result);
    bool is_access = moves_data && outcome >= 0;
    perigee_core_file_add(&call, &(struct file_event){
                                     .file = file,
                                     .operation = (enum file_operation)function->action,
                                     .is_call = true,
                                     .has_failed = outcome < 0,
                                     .is_access = is_access,
                                     .bytes = is_access ? (uint64_t)outcome : 0,
                                     .ticks = EXCESS(call.ticks, kernel_ticks),
                                 });
    return result;
}

static word on_file(struct function *function, const word *arguments)
{
    uint32_t file = perigee_core_watches_files()
                        ? perigee_core_file_of(descriptor_of(function, arguments))
                        : NO_FILE;
    return file ? record_on_file(function, arguments, file) : call_real(function, arguments);
}

static word on_close(struct function *function, const word *arguments)
{
    int descriptor = descriptor_of(function, arguments);
    uint32_t file = perigee_core_watches_files() && perigee_core_is_own_process()
                        ? perigee_core_file_of(descriptor)
                        : NO_FILE;
    /* Another thread may be given the number at once. A stream still needs it for its last write,
     * after which streams.c forgets it. */
    if (function->subject != SUBJECT_STREAM || !file)
        forget(descriptor);
    word result = file ? record_on_file(function, arguments, file) : call_real(function, arguments);
    forget(descriptor);
    return result;
}

/* Two files share the time, and the call is counted on each. */
static word on_copy(struct function *function, const word *arguments)
{
    if (!perigee_core_watches_files())
        return call_real(function, arguments);
    const uint32_t files[] = {[FILE_READ] = perigee_core_file_of((int)arguments[!function->at]),
                              [FILE_WRITE] = perigee_core_file_of((int)arguments[function->at])};
    const unsigned count = (files[FILE_READ] != NO_FILE) + (files[FILE_WRITE] != NO_FILE);
    if (!count)
        return call_real(function, arguments);
    GUARDED_CALL call;
    perigee_core_file_begin(&call, &function->region);
    word result = call_real(function, arguments);
    perigee_core_file_end(&call);
    int64_t bytes = outcome_of(function, result);
    for (enum file_operation side = FILE_READ; side <= FILE_WRITE; side++)
        perigee_core_file_add(&call, &(struct file_event){.file = files[side],
                                                          .operation = side,
                                                          .is_call = true,
                                                          .has_failed = bytes < 0,
                                                          .is_access = bytes >= 0,
                                                          .bytes = (uint64_t)GREATER(bytes, 0),
                                                          .ticks = call.ticks / count});
    return result;
}

/* ---- Calls on a path ---- */

/* A path at a bad address must give EFAULT, not a crash. The kernel reads the set of signals
 * before it refuses the request, which is none that it knows. */
static bool is_readable(const char *path)
{
    int saved_errno = errno;
    const char *aligned = path - (uintptr_t)path % sizeof(uint64_t);
    bool is_there = aligned && syscall(SYS_rt_sigprocmask, -1, aligned, NULL, sizeof(uint64_t)) &&
                    errno != EFAULT;
    errno = saved_errno;
    return is_there;
}

static word on_path(struct function *function, const word *arguments)
{
    const char *path =
        function->subject == SUBJECT_NOTHING ? NULL : (const char *)arguments[function->at];
    const int directory =
        function->subject == SUBJECT_PATH_AT ? (int)arguments[function->at - 1] : AT_FDCWD;
    const bool opens = function->action != ACTION_METADATA;
    const int replaced =
        function->action == ACTION_REOPEN ? stream_descriptor((FILE *)arguments[2]) : -1;
    /* freopen writes what its stream still holds. */
    const uint64_t earlier_kernel_ticks = stream_call.kernel_ticks;

    GUARDED_CALL call = {0};
    if (perigee_core_watches_files() &&
        (!path || (is_readable(path) && perigee_core_may_be_file(path))) &&
        perigee_core_is_own_process())
        perigee_core_file_begin(&call, &function->region);
    word result = call_real(function, arguments);
    perigee_core_file_end(&call);
    int64_t outcome = outcome_of(function, result);
    forget(replaced);
    if (opens)
        forget(outcome);
    if (!call.thread || !call.node)
        return result;

    uint64_t kernel_ticks = stream_call.kernel_ticks - earlier_kernel_ticks;
    uint32_t file = opens && outcome >= 0 ? perigee_core_file_of((int)outcome)
                    : path && *path       ? perigee_core_file_at(directory, path)
                                          : perigee_core_file_of(directory);
    perigee_core_file_add(&call, &(struct file_event){
                                     .file = file,
                                     .operation = opens ? FILE_OPEN : FILE_METADATA,
                                     .is_call = true,
                                     .has_failed = outcome < 0,
                                     .ticks = EXCESS(call.ticks, kernel_ticks),
                                 });
    return result;
}

/* ---- Any call ---- */

static word on_renumbering(struct function *function, const word *arguments)
{
    word result = call_real(function, arguments);
    if (function->action == ACTION_DUPLICATE)
        forget(outcome_of(function, result));
    else /* to forget too many does no harm */
        perigee_core_forget_descriptors((unsigned)GREATER((int)arguments[0], 0), UINT_MAX);
    return result;
}

word intercept(struct function *function, const word arguments[MOST_ARGUMENTS])
{
    switch (function->action) {
    case ACTION_DUPLICATE:
    case ACTION_CLOSE_MANY:
        return on_renumbering(function, arguments);
    case ACTION_CLOSE:
        return on_close(function, arguments);
    case ACTION_COPY:
        return on_copy(function, arguments);
    default:
        return function->subject >= SUBJECT_PATH ? on_path(function, arguments)
                                                 : on_file(function, arguments);
    }
}
