/* The compiler's hooks, called as -finstrument-functions calls them, in frames of every shape. */
#include "../unit.h"

#include "bindings/instrument.h"
#include "measure/frames.h"

#include <stdlib.h>

#define ENTER(function) __cyg_profile_func_enter(function, __builtin_return_address(0))
#define LEAVE(function) __cyg_profile_func_exit(function, __builtin_return_address(0))

__attribute__((constructor(101))) static void choose_settings(void)
{
    setenv("PERIGEE_OUTPUT", "functions-run", true);
}

static jmp_buf way_out;

static unsigned depth(void)
{
    return perigee_core_thread->current->depth;
}

/* Each is told how deep it must find itself. */
static SIGNS_RETURN NEVER_INLINE void innermost(unsigned level, bool jumps)
{
    ENTER(innermost);
    assert_int_equal(depth(), level);
    if (jumps)
        longjmp(way_out, 1);
    LEAVE(innermost);
}

static SIGNS_RETURN NEVER_INLINE void with_large_frame(unsigned level, bool jumps)
{
    char room[3 * PAGE_OF_STACK];
    ENTER(with_large_frame);
    KEEP(room);
    assert_int_equal(depth(), level);
    innermost(level + 1, jumps);
    LEAVE(with_large_frame);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NEVER_INLINE void recursive(unsigned level, bool jumps)
{
    ENTER(recursive);
    assert_int_equal(depth(), level);
    innermost(level + 1, false);
    (level < 5 ? recursive : with_large_frame)(level + 1, jumps);
    assert_int_equal(depth(), level);
    LEAVE(recursive);
}

/* Only the first call of each can make a node, so the later ones may take the inline path. */
TEST(calls_nest)
{
    for (int i = 0; i < 3; i++) {
        recursive(1, false);
        assert_int_equal(depth(), 0);
    }
}

static NEVER_INLINE void catch_jump(void)
{
    ENTER(catch_jump);
    if (!setjmp(way_out))
        recursive(2, true);
    assert_int_equal(depth(), 1);
    LEAVE(catch_jump);
}

TEST(a_jump_ends_just_the_calls_that_it_leaves)
{
    catch_jump();
    assert_int_equal(depth(), 0);
}

static NEVER_INLINE uintptr_t stack_from_small_frame(void)
{
    KEEP(0);
    return CALLERS_STACK();
}

static NEVER_INLINE uintptr_t stack_from_large_frame(void)
{
    char room[1000];
    KEEP(room);
    const uintptr_t stack = CALLERS_STACK();
    KEEP(stack_from_small_frame());
    return stack;
}

TEST(the_callers_stack_is_the_same_from_any_frame)
{
    assert_int_equal(stack_from_small_frame(), stack_from_large_frame());
}

static NEVER_INLINE bool is_seen_inside(const struct frame *caller)
{
    uintptr_t locals[4] = {0};
    KEEP(locals);
    const struct hook hook = {.site = (uintptr_t)__builtin_return_address(0),
                              .stack = stack_from_small_frame()};
    KEEP(stack_from_small_frame());
    return is_plainly_inside(caller, hook);
}

TEST(a_plain_call_is_fit_for_the_inline_path)
{
#if defined(__aarch64__) && defined(__clang__)
    skip();
#endif
    const struct frame own = {.entry.stack = stack_from_small_frame()};
    const struct frame further_out = {.entry.stack = CALLERS_STACK()};
    assert_true(is_seen_inside(&own));
    assert_false(is_seen_inside(&further_out));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_nest),
        cmocka_unit_test(a_jump_ends_just_the_calls_that_it_leaves),
        cmocka_unit_test(the_callers_stack_is_the_same_from_any_frame),
        cmocka_unit_test(a_plain_call_is_fit_for_the_inline_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
