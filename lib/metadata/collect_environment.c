#include "metadata/collect.h"

#include "metadata/secrets.h"
#include "support/settings.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* What can change a program's speed. */
static const char allowed[] =
    "PATH LD_LIBRARY_PATH LD_PRELOAD LANG LC_ALL GLIBC_TUNABLES MALLOC_* GFORTRAN_* "
    "OMP_* GOMP_* KMP_* MKL_* OPENBLAS_* BLIS_* KOKKOS_* HWLOC_* PAPI_* "
    "OMPI_MCA_* MPICH_* MPIR_CVAR_* I_MPI_* MV2_* UCX_* FI_* PSM2_* PSM3_* HCOLL_* NCCL_* "
    "CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES ZE_AFFINITY_MASK";

/* What launchers set under those prefixes for their own use: addresses, keys and ranks. */
static const char launchers_own[] =
    "OMPI_MCA_orte_* OMPI_MCA_ess* OMPI_MCA_plm* OMPI_MCA_pmix OMPI_MCA_initial_wdir "
    "OMPI_MCA_shmem_RUNTIME_* OMPI_MCA_num_procs OMPI_MCA_cpu_type OMPI_MCA_mca_base_env* "
    "MPIR_CVAR_CH3_INTERFACE_HOSTNAME I_MPI_INFO_* I_MPI_PIN_INFO I_MPI_PIN_MAPPING I_MPI_HYDRA_* "
    "MV2_COMM_WORLD_* MPICH_INTERFACE_HOSTNAME* PSM2_UUID PSM3_UUID FI_PSM*_UUID";

static bool matches_any(const char *name, const strings_t *patterns)
{
    FOR_EACH (pattern, *patterns)
        if ((**pattern == *name || strchr("*?[", **pattern)) && fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

bool is_usual_variable(const char *name)
{
    strings_t usual = text_split(allowed, " ");
    bool is_usual = matches_any(name, &usual);
    strings_free(&usual);
    return is_usual;
}

void collect_environment(terms_t *terms)
{
    strings_t usual = text_split(allowed, " "), unwanted = text_split(launchers_own, " ");
    strings_t asked = text_split(setting_text(SETTING_ENVIRONMENT), ", "), entries = {0};
    for (char **entry = environ; entry && *entry; entry++) {
        AUTO_FREE char *name = text_copy_bytes(*entry, strcspn(*entry, "="));
        /* The arguments again, but with their boundaries lost, which the masking needs. */
        if (text_equal(name, "OMPI_ARGV"))
            continue;
        if (matches_any(name, &asked) ||
            (matches_any(name, &usual) && !matches_any(name, &unwanted)))
            strings_add(&entries, *entry);
    }
    /* Sorted, so that ranks with the same variables have the same set of terms. */
    strings_sort(&entries);
    FOR_EACH (entry, entries) {
        char *value = *entry;
        const char *name = strsep(&value, "=");
        AUTO_FREE char *masked = mask_value(name, value ? value : "");
        terms_add_named(terms, "run.environment.*", name, masked);
    }

    strings_t modules = text_split(getenv("LOADEDMODULES"), ":");
    terms_add_list(terms, "run.modules[]", &modules);
    strings_free(&modules);
    strings_free(&entries);
    strings_free(&asked);
    strings_free(&unwanted);
    strings_free(&usual);
}
