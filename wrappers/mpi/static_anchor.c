/* Only in the static library, once for each language: keeps the linker from leaving out the MPI
 * library, all of whose other symbols the wrappers define. */
extern void ANCHOR(void) __attribute__((visibility("default")));
__attribute__((used)) static void (*const anchor)(void) = ANCHOR;
