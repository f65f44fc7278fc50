/* The unwinder, on stacks whose functions each note where they will return to. */
#include "../unit.h"

#include "probes/samples/unwind.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum {
    MOST_DEPTH = 64
};

__attribute__((constructor(101))) static void choose_settings(void)
{
    setenv("PERIGEE_OUTPUT", "unwind-run", true);
}

/* The notes are from the outermost in, and what a walk finds is from the innermost out. */
static struct addresses {
    uintptr_t items[MOST_DEPTH];
    size_t count;
} noted, found;
static enum unwind_step last_step;

#define NOTE_RETURN() (noted.items[noted.count++] = (uintptr_t)__builtin_return_address(0))

static void walk(const ucontext_t *context)
{
    static struct unwinder unwinder;
    unwinder_prepare(&unwinder);
    unwind_begin(&unwinder, context);
    found.count = 0;
    while ((last_step = unwind_next(&unwinder)) == UNWIND_MOVED && found.count < MOST_DEPTH)
        found.items[found.count++] = unwinder.address;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    walk(context);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    sigaction(number, &action, NULL);
}

/* Frames of the C library come between those that were noted. */
static void check_walk(size_t note_count)
{
    assert_int_equal(noted.count, note_count);
    size_t missing = noted.count;
    for (size_t i = 0; i < found.count && missing; i++)
        missing -= found.items[i] == noted.items[missing - 1];
    assert_int_equal(missing, 0);
    assert_int_equal(last_step, UNWIND_ENDED);
}

static int start_afresh(void **state __attribute__((unused)))
{
    noted.count = found.count = 0;
    code_map_refresh();
    handle(SIGUSR1, on_signal, 0);
    return 0;
}

/* ---- Frames of several shapes ---- */

enum {
    SHAPES = 4
};

static SIGNS_RETURN NEVER_INLINE void signing(int number)
{
    NOTE_RETURN();
    KEEP(raise(number));
}

static NEVER_INLINE void realigned(int number)
{
    _Alignas(256) char room[256];
    NOTE_RETURN();
    signing(number);
    KEEP(room);
}

static NEVER_INLINE void of_variable_size(int number)
{
    char room[100 * number];
    NOTE_RETURN();
    realigned(number);
    KEEP(room);
}

static NEVER_INLINE void raise_from_deep(int number)
{
    char room[100000];
    NOTE_RETURN();
    of_variable_size(number);
    KEEP(room);
}

TEST(the_first_thread_is_walked_to_its_end)
{
    raise_from_deep(SIGUSR1);
    check_walk(SHAPES);
}

static void *run_thread(void *unused)
{
    raise_from_deep(SIGUSR1);
    return unused;
}

TEST(another_thread_is_walked_to_its_end)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);
    check_walk(SHAPES);
}

/* ---- Code with no ordinary rules ---- */

static void raise_another(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    raise_from_deep(SIGUSR1);
    KEEP(0);
}

TEST(a_walk_goes_on_below_a_signal_handler)
{
    handle(SIGUSR2, raise_another, 0);
    raise_from_deep(SIGUSR2);
    check_walk(SHAPES + SHAPES);
}

TEST(a_walk_goes_on_from_the_signal_stack_to_the_threads_own)
{
    static char room[1 << 20];
    stack_t earlier;
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, &earlier);
    handle(SIGUSR2, raise_another, SA_ONSTACK);
    raise_from_deep(SIGUSR2);
    sigaltstack(&earlier, NULL);
    check_walk(SHAPES + SHAPES);
}

TEST(a_walk_from_nowhere_is_lost)
{
    walk(&(ucontext_t){0});
    assert_int_equal(found.count, 0);
    assert_int_equal(last_step, UNWIND_LOST);
}

#ifdef __aarch64__

/* The rule is GCC's for a leaf with two vectors on its stack: the base is sp + 16 * VG. */
void trap_at_once(void), trap_under_vectors(void);
extern const int32_t branch_to_stub;
__asm__(".pushsection .text\n .arch_extension sve\n .balign 4\n"
        ".globl trap_at_once, trap_under_vectors, branch_to_stub\n"
        "trap_at_once: .cfi_startproc\n brk #0\n ret\n .cfi_endproc\n"
        "trap_under_vectors: .cfi_startproc\n addvl sp, sp, #-2\n"
        ".cfi_escape 0xf, 8, 0x8f, 0, 0x92, 0x2e, 0, 0x40, 0x1e, 0x22\n"
        "brk #0\n addvl sp, sp, #2\n .cfi_def_cfa sp, 0\n ret\n .cfi_endproc\n"
        "branch_to_stub: b getppid\n .popsection");

static uintptr_t pretended_place;

static void on_trap(int number, siginfo_t *info, void *argument)
{
    (void)number, (void)info;
    ucontext_t *context = argument, pretended = *context;
    pretended.uc_mcontext.pc = pretended_place ? pretended_place : context->uc_mcontext.pc;
    walk(&pretended);
    context->uc_mcontext.pc += sizeof(uint32_t);
}

static NEVER_INLINE void call(void (*function)(void))
{
    noted.count = 0;
    NOTE_RETURN();
    handle(SIGTRAP, on_trap, 0);
    function();
    check_walk(1);
    assert_int_equal(found.items[1], noted.items[0]);
}

/* In a stub, the registers that matter are as they are at the start of the function. */
TEST(a_walk_can_begin_in_a_linkage_stub)
{
    const int32_t *stub = &branch_to_stub + ((int32_t)((uint32_t)branch_to_stub << 6) >> 6);
    for (size_t i = 0; i < 4; i++) {
        pretended_place = (uintptr_t)(stub + i);
        call(trap_at_once);
    }
}

TEST(a_frame_can_hold_scalable_vectors)
{
    if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
        skip();
    pretended_place = 0;
    call(trap_under_vectors);
}

#endif

int main(void)
{
#define AFRESH(test) cmocka_unit_test_setup(test, start_afresh)
    const struct CMUnitTest tests[] = {
        AFRESH(the_first_thread_is_walked_to_its_end),
        AFRESH(another_thread_is_walked_to_its_end),
        AFRESH(a_walk_goes_on_below_a_signal_handler),
        AFRESH(a_walk_goes_on_from_the_signal_stack_to_the_threads_own),
        AFRESH(a_walk_from_nowhere_is_lost),
#ifdef __aarch64__
        AFRESH(a_walk_can_begin_in_a_linkage_stub),
        AFRESH(a_frame_can_hold_scalable_vectors),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
