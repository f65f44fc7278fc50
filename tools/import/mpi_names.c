#include "import/mpi_names.h"

#include <ctype.h>
#include <string.h>

char *mpi_c_name(const struct import_region *region)
{
    const char *name = region->name;
    name += strncasecmp(name, "PMPI_", 5) == 0;
    if (strncasecmp(name, "MPI_", 4) != 0 || !isalpha((unsigned char)name[4]))
        return NULL;
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    AUTO_FREE char *rest = text_trim(text_copy(name + length));
    bool is_reserved = *name == 'M' || name[length - 1] == '_' || region->kind == REGION_KIND_MPI ||
                       text_equal(region->group, "MPI");
    if (!is_reserved || (*rest && !text_equal(rest, "()") && !text_equal(rest, "() C")))
        return NULL;
    while (name[length - 1] == '_')
        length--;
    char *c_name = text_copy_bytes(name, length);
    for (size_t i = 0; i < length; i++)
        c_name[i] = (char)(i <= 4 ? toupper : tolower)((unsigned char)c_name[i]);
    return c_name;
}
