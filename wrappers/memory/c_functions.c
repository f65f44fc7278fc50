/* The C library's allocation functions. Each passes its call on to the next definition, whichever
 * allocator's that is. Fortran's allocate calls these too. */
#include "memory/accounts.h"
#include "memory/operators.h"
#include "support/modules.h"
#include "support/sanitizers.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define FUNCTIONS(X) X(malloc) X(calloc) X(realloc) X(reallocarray) X(free) \
    X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) X(pvalloc)
/* clang-format on */

static struct {
#define X(name) __typeof__(name) *name;
    FUNCTIONS(X)
#undef X
} next;

static struct extent loader;
static bool is_resolved;
static THREAD_LOCAL bool is_resolving;

static NEVER_INLINE bool resolve(void)
{
    if (is_resolving)
        return false;
    int saved_errno = errno;
    is_resolving = true;
#define X(name) STORE(next.name, (__typeof__(next.name))dlsym(RTLD_NEXT, #name));
    FUNCTIONS(X)
#undef X
    const struct extent extent = loader_extent();
    STORE(loader.start, extent.start);
    STORE(loader.end, extent.end);
    is_resolving = false;
    STORE_RELEASE(is_resolved, true);
    errno = saved_errno;
    return true;
}

/* False inside the dlsym that is looking for the allocator. */
ALWAYS_INLINE bool has_allocator(void)
{
    return LIKELY(LOAD_ACQUIRE(is_resolved)) || resolve();
}

/* ---- Memory for that dlsym, which allocates before glibc 2.34. It is never used again. ---- */

static struct {
    max_align_t units[256];
    size_t used;
} early;

static void *allocate_early(size_t size)
{
    size_t count = LESSER(size, sizeof early.units) / sizeof *early.units + 1;
    size_t first = __atomic_fetch_add(&early.used, count, __ATOMIC_RELAXED);
    return first + count <= COUNT_OF(early.units) ? &early.units[first] : NULL;
}

static bool is_early(const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)early.units < sizeof early.units;
}

static void *move_early(const void *old, size_t size)
{
    void *moved = has_allocator() ? next.malloc(size) : allocate_early(size);
    if (moved && old) {
        size_t rest = sizeof early.units - (size_t)((const char *)old - (const char *)early.units);
        memmove(moved, old, LESSER(size, rest));
    }
    return moved;
}

/* ---- Calls from the dynamic loader ---- */

/* LeakSanitizer cannot see the loader's pointers, so it excuses a block if malloc's caller was the
 * loader. That caller is now this library, which has to ask for the same. */
static NEVER_INLINE void begin_for_loader(void)
{
    if (_r_debug.r_state == RT_ADD)
        operators_review();
    leak_check_suspend();
}

static NEVER_INLINE void *end_for_loader(void *pointer)
{
    leak_check_resume();
    return pointer;
}

#define ON_BEHALF_OF(site, call)                                         \
    (UNLIKELY((site) < LOAD(loader.end) && (site) >= LOAD(loader.start)) \
         ? (begin_for_loader(), end_for_loader(call))                    \
         : (call))

/* ---- Allocating ---- */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

ALWAYS_INLINE uint64_t begin_call(void)
{
    set_busy(true);
    return timing_begin();
}

ALWAYS_INLINE void *end_call(void *pointer, size_t size, uintptr_t site, uint64_t ticks)
{
    if (LIKELY(pointer))
        note_allocated(pointer, size, site, ticks);
    set_busy(false);
    return pointer;
}

#define RETURN_COUNTED(call, size)                 \
    if (UNLIKELY(caller.is_busy))                  \
        return ON_BEHALF_OF(CALL_SITE, call);      \
    uint64_t start = begin_call();                 \
    void *pointer = ON_BEHALF_OF(CALL_SITE, call); \
    return end_call(pointer, size, CALL_SITE, timing_end(start))

EXPORTED void *malloc(size_t size)
{
    if (!has_allocator())
        return allocate_early(size);
    caller.was_reached = true;
    RETURN_COUNTED(next.malloc(size), size);
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

EXPORTED void *calloc(size_t count, size_t size)
{
    if (!has_allocator())
        return allocate_early(product(count, size));
    RETURN_COUNTED(next.calloc(count, size), count * size);
}

#define ALIGNED_FORM(name, parameters, arguments)  \
    EXPORTED void *name parameters                 \
    {                                              \
        if (!has_allocator())                      \
            return NULL;                           \
        RETURN_COUNTED(next.name arguments, size); \
    }

ALIGNED_FORM(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALIGNED_FORM(memalign, (size_t alignment, size_t size), (alignment, size))
ALIGNED_FORM(valloc, (size_t size), (size))
ALIGNED_FORM(pvalloc, (size_t size), (size))

EXPORTED int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (!has_allocator())
        return ENOMEM;
    if (caller.is_busy)
        return next.posix_memalign(result, alignment, size);
    uint64_t start = begin_call();
    int failure = next.posix_memalign(result, alignment, size);
    end_call(failure ? NULL : *result, size, CALL_SITE, timing_end(start));
    return failure;
}

/* ---- Resizing and freeing ---- */

ALWAYS_INLINE void *pass_resize_on(void *old, size_t count, size_t size, bool is_array)
{
    return is_array ? next.reallocarray(old, count, size) : next.realloc(old, size);
}

/* Counts as freeing the old block and allocating a new one, even in the same place. */
ALWAYS_INLINE void *resize(void *old, size_t count, size_t size, bool is_array, uintptr_t site)
{
    const size_t bytes = product(count, size);
    if (UNLIKELY(is_early(old) || !has_allocator()))
        return move_early(old, bytes);
    if (UNLIKELY(caller.is_busy))
        return ON_BEHALF_OF(site, pass_resize_on(old, count, size, is_array));
    set_busy(true);
    struct block block;
    bool is_known = old && ledger_take((uintptr_t)old, &block);
    uint64_t start = timing_begin();
    void *pointer = ON_BEHALF_OF(site, pass_resize_on(old, count, size, is_array));
    uint64_t ticks = timing_end(start);
    if (is_known && (pointer || !bytes))
        note_freed(&block, 0);
    else if (is_known)
        note_kept(&block);
    return end_call(pointer, bytes, site, ticks);
}

EXPORTED void *realloc(void *old, size_t size)
{
    return resize(old, 1, size, false, CALL_SITE);
}

EXPORTED void *reallocarray(void *old, size_t count, size_t size)
{
    return resize(old, count, size, true, CALL_SITE);
}

EXPORTED void free(void *pointer)
{
    if (!pointer || UNLIKELY(is_early(pointer) || !has_allocator()))
        return;
    if (UNLIKELY(caller.is_busy) || pointer == caller.being_deleted) {
        next.free(pointer);
        return;
    }
    set_busy(true);
    struct block block;
    bool is_known = ledger_take((uintptr_t)pointer, &block);
    uint64_t start = timing_begin();
    next.free(pointer);
    if (is_known)
        note_freed(&block, timing_end(start));
    set_busy(false);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* ---- Start ---- */

static const char *file_holding(const void *function)
{
    Dl_info place;
    return dladdr(function, &place) && *place.dli_fname ? place.dli_fname : "the program";
}

/* The file whose malloc the program calls, unless that ends up here. Comparing addresses would
 * mistake a stub, or a tool that passes calls on, for an allocator. */
static const char *find_earlier_malloc(void)
{
    /* ThreadSanitizer allocates on threads that it has not set up, and where nothing may run. */
    if (has_thread_sanitizer())
        return file_holding((void *)tsan_init);
    void *(*first_malloc)(size_t) = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "malloc");
    void (*first_free)(void *) = (void (*)(void *))dlsym(RTLD_DEFAULT, "free");
    caller.was_reached = false;
    first_free(first_malloc(1));
    return caller.was_reached ? NULL : file_holding((void *)first_malloc);
}

__attribute__((constructor)) static void on_load(void)
{
    int saved_errno = errno;
    set_busy(true);
    const char *earlier_malloc = find_earlier_malloc();
    operators_start(earlier_malloc != NULL);
    accounts_start(earlier_malloc);
    set_busy(false);
    errno = saved_errno;
}
