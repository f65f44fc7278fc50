#include "model/public_terms.h"

#include "metadata/collect.h"
#include "metadata/secret_names.h"
#include "metadata/secrets.h"

#include <fnmatch.h>
#include <string.h>

#define VARIABLE "run.environment."

/* Settings whose values are words of the software's own, or names that the copy has anyway. */
static bool has_known_words(const char *key)
{
    static const char *const patterns[] = {
        VARIABLE
        "@(LANG|LC_ALL|GLIBC_TUNABLES|GOMP_CPU_AFFINITY|KMP_@(AFFINITY|HW_SUBSET|LIBRARY))",
        VARIABLE "OMP_@(PLACES|PROC_BIND|SCHEDULE|WAIT_POLICY|TARGET_OFFLOAD)",
        VARIABLE "MKL_@(CBWR|ENABLE_INSTRUCTIONS|INTERFACE_LAYER|THREADING_LAYER)",
        VARIABLE "OMPI_MCA_@(btl|coll|io|mtl|osc|pml|*_policy)",
        VARIABLE "@(I_MPI_@(FABRICS|OFI_PROVIDER|PIN_DOMAIN|PIN_ORDER)|MV2_CPU_BINDING_*)",
        VARIABLE "@(FI_PROVIDER|UCX_TLS|NCCL_@(ALGO|DEBUG|PROTO)|OPENBLAS_CORETYPE)",
        "scheduler.scheduler_parameters.tasks_per_node",
        "data.settings.@(clock|counters|image|skip-groups|trace-region|trace-window)",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], key, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

/* Even a number tells who or where, under such a name. */
static bool identifies(const char *name)
{
    const struct name_words words = words_of(name, strlen(name));
    return has_word(&words, "id uid gid pid ppid tid uuid user userid host hostname job jobid addr "
                            "address ip port account project phone launch");
}

static bool is_public_setting(const struct scrubber *scrubber, const struct term *term,
                              const char *name)
{
    if (has_known_words(term->key))
        return !strchr(term->value, '/');
    if ((text_starts_with(term->key, VARIABLE) && !is_usual_variable(name)) || identifies(name) ||
        (term->type == TYPE_TEXT && !is_number_or_switch(term->value, strlen(term->value))))
        return false;
    /* Scrubbed, two keys could become one, and a number would be none. */
    AUTO_FREE char *masked = mask_value(name, term->value);
    AUTO_FREE char *safe_name = scrub(scrubber, REVEALS_NAME, name);
    AUTO_FREE char *safe_value = scrub(scrubber, REVEALS_NAME, masked);
    return text_equal(safe_name, name) && text_equal(safe_value, term->value);
}

bool is_public_term(const struct scrubber *scrubber, const struct term *term)
{
    struct key key;
    if (!key_parse(term->key, &key) || !may_be_copied(key.definition->privacy))
        return false;
    return key.definition->privacy != REVEALS_SETTING ||
           is_public_setting(scrubber, term, key.name);
}
