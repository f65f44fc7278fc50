#include "model/code_names.h"

void name_code_regions(struct site_table *sites, struct profile *profile)
{
    FOR_EACH (region, profile->regions) {
        const struct site *site =
            region->address ? site_at(sites, profile, (int64_t)region->module, region->address)
                            : NULL;
        if (site && site->is_resolved) {
            free(region->name);
            region->name = text_copy(site->function);
        }
    }
}
