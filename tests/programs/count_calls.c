/* For LD_AUDIT: the dynamic linker reports each call through a PLT, and this writes the name of
 * each MPI function that is called to calls.<rank>, a line a call. See rtld-audit(7). */
#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *log_file;

unsigned la_version(unsigned version)
{
    return version;
}

unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    (void)space, (void)cookie;
    int is_application = !*object->l_name || strstr(object->l_name, "lammps");
    return (is_application ? LA_FLG_BINDFROM : 0) |
           (strstr(object->l_name, "mpi.so") ? LA_FLG_BINDTO : 0);
}

#ifdef __x86_64__
#define ON_CALL la_x86_64_gnu_pltenter
#define REGISTERS La_x86_64_regs
#else
#define ON_CALL la_aarch64_gnu_pltenter
#define REGISTERS La_aarch64_regs
#endif

ElfW(Addr) ON_CALL(ElfW(Sym) * symbol, unsigned index, uintptr_t *caller, uintptr_t *callee,
                   REGISTERS *registers, unsigned *flags, const char *name, long *frame_size)
{
    (void)index, (void)caller, (void)callee, (void)registers, (void)flags, (void)frame_size;
    if (strncmp(name, "MPI_", 4) != 0)
        return symbol->st_value;
    if (!log_file) {
        char path[64];
        snprintf(path, sizeof path, "calls.%s", getenv("OMPI_COMM_WORLD_RANK"));
        log_file = fopen(path, "w");
    }
    fprintf(log_file, "%s\n", name);
    fflush(log_file);
    return symbol->st_value;
}
