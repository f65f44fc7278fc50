/* Has no MPI itself: runs the main function of a library, loaded in a scope of its own. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*run)(void) = library ? (int (*)(void))dlsym(library, "main") : NULL;
    return run ? run() : 1;
}
