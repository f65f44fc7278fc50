/* C++'s operator new and delete, by their names in the Itanium ABI. Each passes its call on, so the
 * new-handler and bad_alloc remain the C++ library's. No state here needs undoing after a throw. */
#include "memory/operators.h"

#include "memory/accounts.h"
#include "support/files.h"
#include "support/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* clang-format off */
#define NEW_FORMS(X, prefix) \
    X(prefix##m, (size_t size), (size), 0) \
    X(prefix##mRKSt9nothrow_t, (size_t size, const void *tag), (size, tag), 0) \
    X(prefix##mSt11align_val_t, (size_t size, size_t alignment), (size, alignment), alignment) \
    X(prefix##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, const void *tag), \
      (size, alignment, tag), alignment)
#define DELETE_FORMS(X, prefix) \
    X(prefix##Pv, (void *pointer), (pointer), 0) \
    X(prefix##Pvm, (void *pointer, size_t size), (pointer, size), 0) \
    X(prefix##PvRKSt9nothrow_t, (void *pointer, const void *tag), (pointer, tag), 0) \
    X(prefix##PvSt11align_val_t, (void *pointer, size_t alignment), (pointer, alignment), 0) \
    X(prefix##PvmSt11align_val_t, (void *pointer, size_t size, size_t alignment), \
      (pointer, size, alignment), 0) \
    X(prefix##PvSt11align_val_tRKSt9nothrow_t, (void *pointer, size_t alignment, const void *tag), \
      (pointer, alignment, tag), 0)
#define NEWS(X) NEW_FORMS(X, _Znw) NEW_FORMS(X, _Zna)
#define DELETES(X) DELETE_FORMS(X, _Zdl) DELETE_FORMS(X, _Zda)
/* clang-format on */

enum {
    MOST_HEADER = 256 /* that a program's own operator new might add to a block */
};

/* The operators are NULL in a program, such as Python, that loads its C++ library later. The
 * program's malloc and free then do their work, as they would in that library; see also
 * "Giving way". */
static struct {
#define X(name, ...) void *name;
    NEWS(X)
    DELETES(X)
#undef X
    void *malloc, *posix_memalign, *free;
} next;

static bool is_resolved;

static void resolve(void)
{
    if (LIKELY(LOAD_ACQUIRE(is_resolved)))
        return;
    const int saved_errno = errno;
    const bool was_busy = caller.is_busy;
    set_busy(true);
#define X(name, ...) STORE(next.name, dlsym(RTLD_NEXT, #name));
    NEWS(X)
    DELETES(X)
#undef X
    /* These succeed, and so also clear what dlerror would have told the program. */
    STORE(next.malloc, dlsym(RTLD_DEFAULT, "malloc"));
    STORE(next.posix_memalign, dlsym(RTLD_DEFAULT, "posix_memalign"));
    STORE(next.free, dlsym(RTLD_DEFAULT, "free"));
    STORE_RELEASE(is_resolved, true);
    set_busy(was_busy);
    errno = saved_errno;
}

/* ---- Without a next operator ---- */

static void *allocate_directly(size_t size, size_t alignment)
{
    void *pointer = NULL;
    if (!alignment)
        return ((__typeof__(&malloc))next.malloc)(GREATER(size, 1));
    alignment = GREATER(alignment, sizeof pointer);
    return ((__typeof__(&posix_memalign))next.posix_memalign)(&pointer, alignment, GREATER(size, 1))
               ? NULL
               : pointer;
}

static void *symbol_in(const char *file, const char *name, const void *own)
{
    void *library = file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return found == own ? NULL : found;
}

/* When memory has run out: the operator that the caller would have had, which knows what to do. */
static void *operator_beside(uintptr_t site, const char *name, const void *own)
{
    Dl_info place = {0};
    dladdr((const void *)site, &place);
    const char *const files[] = {place.dli_fname, "libstdc++.so.6", "libc++.so.1"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        void *found = symbol_in(files[i], name, own);
        if (found)
            return found;
    }
    abort(); /* as an uncaught bad_alloc would: there is no library to throw one */
}

/* ---- Giving way ---- */

/* A library that is loaded later may bring operators of its own, which those here would hide.
 * Passing calls on cannot mend that: after a tail call, which is how a destructor calls delete,
 * nothing tells whose call it is. So the operators that have no next one are withdrawn before such
 * a library is bound, and the loader binds it as if they had never been there. */

static const struct {
    const char *name;
    void *const *next;
} operators[] = {
#define X(name, ...) {#name, &next.name},
    NEWS(X) DELETES(X)
#undef X
};

static bool stands_in; /* for some operator that has no next one */

static void withdraw(void)
{
    if (!__atomic_exchange_n(&stands_in, false, __ATOMIC_RELAXED))
        return;
    struct module own;
    if (!module_at((uintptr_t)&next, &own))
        return;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (!*operators[i].next)
            symbol_withdraw(&own, operators[i].name);
}

static void note_replacement(const struct module *module, void *is_found)
{
    const char *file = base_name(module->path);
    if (text_starts_with(file, "libstdc++") || text_starts_with(file, "libc++") ||
        text_starts_with(file, "libperigee-memory"))
        return;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        *(bool *)is_found |= symbol_is_exported(module, operators[i].name);
}

void operators_review(void)
{
    if (!LOAD_ACQUIRE(stands_in) || !modules_added())
        return;
    bool is_replaced = false;
    modules_visit(note_replacement, &is_replaced);
    if (is_replaced)
        withdraw();
}

void operators_start(bool is_blind)
{
    resolve();
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (!*operators[i].next)
            STORE_RELEASE(stands_in, true);
    if (is_blind)
        withdraw();
    operators_review();
}

/* ---- new ---- */

struct new_call {
    struct request outer;
    bool is_inner; /* one form is calling another */
    uint64_t start;
};

ALWAYS_INLINE struct new_call begin_new(size_t size, size_t alignment, uintptr_t site)
{
    struct new_call call = {caller.request, caller.request.site && caller.request.size == size, 0};
    if (!call.is_inner)
        caller.request = (struct request){site, size, alignment + MOST_HEADER};
    call.start = timing_begin();
    return call;
}

ALWAYS_INLINE void *end_new(const struct new_call *call, void *pointer)
{
    if (pointer && caller.request.site && !caller.is_busy) {
        set_busy(true);
        note_allocated(pointer, caller.request.size, caller.request.site, timing_end(call->start));
        set_busy(false);
    }
    if (!call->is_inner)
        caller.request = call->outer;
    return pointer;
}

#define X(name, parameters, arguments, alignment)                           \
    EXPORTED void *name parameters                                          \
    {                                                                       \
        resolve();                                                          \
        struct new_call call = begin_new(size, alignment, CALL_SITE);       \
        void *real = next.name;                                             \
        void *pointer = real ? NULL : allocate_directly(size, alignment);   \
        if (!real && !pointer)                                              \
            real = operator_beside(CALL_SITE, #name, (const void *)(name)); \
        if (real)                                                           \
            pointer = ((__typeof__(&(name)))real)arguments;                 \
        return end_new(&call, pointer);                                     \
    }
NEWS(X)
#undef X

/* ---- delete ---- */

struct delete_call {
    const void *outer;
    struct block block;
    bool is_known;
    uint64_t start;
};

ALWAYS_INLINE void begin_delete(struct delete_call *call, const void *pointer)
{
    *call = (struct delete_call){.outer = caller.being_deleted};
    if (!pointer || pointer == call->outer || caller.is_busy)
        return;
    set_busy(true);
    call->is_known = ledger_take((uintptr_t)pointer, &call->block);
    set_busy(false);
    caller.being_deleted = pointer;
    call->start = timing_begin();
}

ALWAYS_INLINE void end_delete(const struct delete_call *call)
{
    caller.being_deleted = call->outer;
    if (call->is_known) {
        set_busy(true);
        note_freed(&call->block, timing_end(call->start));
        set_busy(false);
    }
}

#define X(name, parameters, arguments, unused)          \
    EXPORTED void name parameters                       \
    {                                                   \
        resolve();                                      \
        struct delete_call call;                        \
        begin_delete(&call, pointer);                   \
        if (next.name)                                  \
            ((__typeof__(&(name)))next.name) arguments; \
        else                                            \
            ((__typeof__(&free))next.free)(pointer);    \
        end_delete(&call);                              \
    }
DELETES(X)
#undef X
