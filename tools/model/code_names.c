#include "model/code_names.h"

#include "config.h"

#include <inttypes.h>
#include <string.h>
#ifdef DEMANGLE_HEADER
#include DEMANGLE_HEADER
#endif

/* The function that an outlined one was cut from, or NULL if its name does not tell. GCC calls it
 * "solve._omp_fn.0", with "solve" still mangled; Clang "solve.omp_outlined" or ".omp_outlined.". */
static char *source_function(const char *outlined)
{
    const char *suffix = strstr(outlined, "._omp_fn");
    suffix = suffix ? suffix : strstr(outlined, ".omp_outlined");
    char *name =
        suffix ? text_copy_bytes(outlined, (size_t)(suffix - outlined)) : text_copy(outlined);
    char *better = NULL;
#ifdef DEMANGLE_HEADER
    better = cplus_demangle_v3(name, DMGL_ANSI);
#endif
    if (!better && *name)
        return name;
    free(name);
    return better;
}

/* Its place keeps it apart from the function itself, and from that one's other regions. Unlike a
 * serial number, it is the same on every rank. */
static char *parallel_region_name(const struct site *site, const char *module, uint64_t address)
{
    AUTO_FREE char *unnamed = text_format("%s+0x%" PRIx64, module, address);
    AUTO_FREE char *function =
        text_equal(site->function, unnamed) ? NULL : source_function(site->function);
    if (site->line)
        return text_format("%s (parallel, %s:%" PRId64 ")", function ? function : module,
                           base_name(site->file), site->line);
    return function ? text_format("%s (parallel, 0x%" PRIx64 ")", function, address)
                    : text_format("%s (parallel)", unnamed);
}

void name_code_regions(struct site_table *sites, struct profile *profile)
{
    FOR_EACH (region, profile->regions) {
        const struct site *site =
            region->address ? site_at(sites, profile, (int64_t)region->module, region->address)
                            : NULL;
        if (!site || !site->is_resolved)
            continue;
        const char *module = base_name(profile->modules.items[region->module].path);
        free(region->name);
        region->name = region->kind == REGION_KIND_OPENMP
                           ? parallel_region_name(site, module, region->address)
                           : text_copy(site->function);
    }
}
