/* What Perigee tells the sanitizer that a program was built with. Perigee's own code is not
 * instrumented, but its calls of the C library are intercepted, so a sanitizer sees half of what it
 * does: the strcmp, but not the stores or the atomics before it. Without one, these do nothing. */
#pragma once

#include "support/compiler.h"

#define SANITIZER_CALL(name, symbol, ...) \
    extern EXPORTED void name(__VA_ARGS__) __asm__(#symbol) __attribute__((weak))

SANITIZER_CALL(lsan_disable, __lsan_disable, void);
SANITIZER_CALL(lsan_enable, __lsan_enable, void);
SANITIZER_CALL(msan_disable, __msan_scoped_disable_interceptor_checks, void);
SANITIZER_CALL(msan_enable, __msan_scoped_enable_interceptor_checks, void);
SANITIZER_CALL(msan_unpoison, __msan_unpoison, const void *start, size_t size);
SANITIZER_CALL(tsan_init, __tsan_init, void);
SANITIZER_CALL(tsan_ignore_accesses, AnnotateIgnoreWritesBegin, const char *file, int line);
SANITIZER_CALL(tsan_heed_accesses, AnnotateIgnoreWritesEnd, const char *file, int line);
SANITIZER_CALL(tsan_ignore_locks, AnnotateIgnoreSyncBegin, const char *file, int line);
SANITIZER_CALL(tsan_heed_locks, AnnotateIgnoreSyncEnd, const char *file, int line);

/* False in the build that has ThreadSanitizer check Perigee itself. */
static inline bool has_thread_sanitizer(void)
{
#ifdef __SANITIZE_THREAD__
    return false;
#else
    return tsan_init != NULL;
#endif
}

/* What a thread allocates between these two calls is never reported as a leak. They nest, and may
 * be called before the sanitizer has started. */
static inline void leak_check_suspend(void)
{
    if (lsan_disable)
        lsan_disable();
}

static inline void leak_check_resume(void)
{
    if (lsan_enable)
        lsan_enable();
}

/* Nothing that a thread does between these two calls is reported, and its locks hide no race of
 * the program's. They nest. */
static inline void sanitizers_suspend(void)
{
    leak_check_suspend();
    if (msan_disable)
        msan_disable();
    if (has_thread_sanitizer()) {
        tsan_ignore_accesses(NULL, 0);
        tsan_ignore_locks(NULL, 0);
    }
}

static inline void sanitizers_resume(void)
{
    if (has_thread_sanitizer()) {
        tsan_heed_locks(NULL, 0);
        tsan_heed_accesses(NULL, 0);
    }
    if (msan_enable)
        msan_enable();
    leak_check_resume();
}

/* For memory that Perigee has written, and that the program or the C library will read. */
static inline void mark_initialised(const void *start, size_t size)
{
    if (UNLIKELY(msan_unpoison) && start)
        msan_unpoison(start, size);
}
