/* cmocka, with the headers that it expects before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's macro would take the place of the project's function. */
#undef fail

#define TEST(name) static void name(void **state __attribute__((unused)))

/* The compiler must work this out here, and keep what it points at. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

#ifdef __aarch64__
#define SIGNS_RETURN __attribute__((target("branch-protection=pac-ret")))
#else
#define SIGNS_RETURN
#endif

/* Frees `actual`. */
#define assert_text(actual, expected)                 \
    do {                                              \
        char *text_to_check = (actual);               \
        assert_string_equal(text_to_check, expected); \
        free(text_to_check);                          \
    } while (0)

/* Repeatable random numbers: SplitMix64. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t value = *seed += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}
