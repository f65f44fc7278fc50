/* A library that starts as all do on AArch64, and as those of older toolchains do on x86-64: it
 * tests the profiling hook through one slot, and calls it through another that is bound lazily. */
extern void hook(void) __asm__("__gmon_start__") __attribute__((weak));

__attribute__((constructor)) static void start(void)
{
    if (hook)
        hook();
}
