/* The efficiency tree and the ratios of counters, each with its meaning or what it lacks. */
#include "audit/checks.h"

#define INSTRUCTIONS "PAPI_TOT_INS perf::INSTRUCTIONS perf::PERF_COUNT_HW_INSTRUCTIONS"
#define CYCLES "PAPI_TOT_CYC perf::CYCLES perf::CPU-CYCLES perf::PERF_COUNT_HW_CPU_CYCLES"

/* Only the first is listed when its counters are not there. */
static const struct {
    const char *label, *unit, *numerator, *denominator;
    double factor;
    const char *meaning;
} ratios[] = {
    {"IPC", "instructions per cycle", INSTRUCTIONS, CYCLES, 1,
     "outside MPI; under 1 suggests waiting for memory"},
    {"last-level cache misses", "per 1,000 instructions", "PAPI_L3_TCM perf::CACHE-MISSES",
     INSTRUCTIONS, 1000, "outside MPI"},
    {"level-2 cache misses", "per 1,000 instructions", "PAPI_L2_TCM PAPI_L2_DCM", INSTRUCTIONS,
     1000, "outside MPI"},
    {"level-1 cache misses", "per 1,000 instructions", "PAPI_L1_DCM", INSTRUCTIONS, 1000,
     "outside MPI"},
    {"mispredicted branches", "per 1,000 instructions", "PAPI_BR_MSP perf::BRANCH-MISSES",
     INSTRUCTIONS, 1000, "outside MPI"},
    {"floating-point work", "operations per cycle", "PAPI_DP_OPS PAPI_FP_OPS", CYCLES, 1,
     "outside MPI"},
};

static const char *why_no_efficiency(const struct summary *summary)
{
    if (summary->is_excerpt)
        return "it needs the first thread of every rank";
    if (summary->lacks_mpi_calls)
        return "MPI calls were left out or throttled";
    return summary->has_mpi ? "no rank got past MPI_Init" : "no MPI call was seen";
}

static void list_tree(struct audit *audit)
{
    const struct efficiency *e = &audit->efficiency;
    const char *why = why_no_efficiency(&audit->overview->summary);
    const char *needs_trace = "needs a trace";
    const struct measure tree[] = {
        {"parallel efficiency", "the mean rank's time outside MPI", NULL, 0, e->parallel, why},
        {"load balance", "mean work over the busiest rank's", NULL, 1, e->load_balance, why},
        {"between nodes", "mean work over the busiest node's", NULL, 2, e->between_nodes, why},
        {"within nodes", "that node's over the busiest rank's", NULL, 2, e->within_nodes, why},
        {"communication", "the busiest rank's time outside MPI", NULL, 1, e->communication, why},
        {"serialisation", "what ranks lose by taking turns", NULL, 2, NAN, needs_trace},
        {"transfer", "what they lose to the network", NULL, 2, NAN, needs_trace},
    };
    for (size_t i = 0; i < (isnan(e->parallel) ? 1 : COUNT_OF(tree)); i++)
        *ARRAY_ADD(audit->tree) = tree[i];
}

void list_measures(struct audit *audit)
{
    const struct summary *summary = &audit->overview->summary;
    list_tree(audit);
    for (size_t i = 0; i < COUNT_OF(ratios); i++) {
        double base = useful_count(summary, ratios[i].denominator);
        double value =
            base > 0 ? ratios[i].factor * useful_count(summary, ratios[i].numerator) / base : NAN;
        if (i == 0 || !isnan(value))
            *ARRAY_ADD(audit->metrics) =
                (struct measure){ratios[i].label, ratios[i].meaning,
                                 ratios[i].unit,  0,
                                 value,           "run --counters PAPI_TOT_INS,PAPI_TOT_CYC"};
    }
    /* A thread that is not the first may be idle for most of its life. */
    double rate = useful_count(summary, CYCLES) / summary->outside_mpi.sum / 1e9;
    if (isfinite(rate) && summary->threads == summary->whole.ranks)
        *ARRAY_ADD(audit->metrics) = (struct measure){
            "clock rate", "cycles over the time outside MPI", "GHz", 0, rate, NULL};
}
