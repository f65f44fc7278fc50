/* In a program that was built with LeakSanitizer, what a thread allocates between these two calls
 * is never reported as a leak. They nest, and may be called before the sanitizer has started. */
#pragma once

#include "support/compiler.h"

extern EXPORTED void lsan_disable(void) __asm__("__lsan_disable") __attribute__((weak));
extern EXPORTED void lsan_enable(void) __asm__("__lsan_enable") __attribute__((weak));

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
