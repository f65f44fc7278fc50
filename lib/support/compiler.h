/* The GCC and Clang extensions that the code relies on, under short names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
/* a - b, or 0 if that would be negative. */
#define EXCESS(a, b) ((a) > (b) ? (a) - (b) : 0)
/* -1, 0 or 1, for comparison functions. */
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define EXPORTED __attribute__((visibility("default")))
#define PRINTF_LIKE(pattern, first) __attribute__((format(printf, pattern, first)))

/* One instruction to read, and never a call into the loader, which may allocate. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Plain loads and stores of words that another thread or process may be reading. */
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)
#define LOAD_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
/* Keeps stores in program order as a signal, or a kill, would see them. Emits no instruction. */
#define IN_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)
/* Keeps loads and stores in order as another processor sees them too. x86-64 does so anyway. */
#ifdef __aarch64__
#define IN_ORDER_FOR_ALL() __atomic_thread_fence(__ATOMIC_ACQ_REL)
#else
#define IN_ORDER_FOR_ALL() IN_ORDER()
#endif
