/* The ways in which a finding takes its cost from the ledger. */
#include "analysis/checks.h"

#include <assert.h>

/* Shares of the elapsed time. Two losses that each just miss the first would still leave the
 * parallel efficiency acceptable. */
#define WORTH_A_FINDING 0.10
#define WORTH_A_NOTE 0.02
/* Less than this may be one turn of the kernel's scheduler. */
#define LEAST_COST_S 0.01

static bool is_worth(const struct audit *audit, double cost, double share)
{
    return cost >= LEAST_COST_S && cost >= share * audit->elapsed;
}

bool is_worth_telling(const struct audit *audit, double cost)
{
    return is_worth(audit, cost, WORTH_A_NOTE);
}

struct finding *raise_finding(struct audit *audit, const char *kind, const char *title, double cost)
{
    assert(text_is_one_of(kind, audit->check->kinds));
    if (!isnan(cost)) {
        cost = fmin(cost, audit->ledger.unclaimed);
        if (!is_worth_telling(audit, cost))
            return NULL;
        audit->ledger.unclaimed -= cost;
    }
    if (cost < WORTH_A_FINDING * audit->elapsed) {
        /* Rounding must not carry it up to the share of a finding. */
        const double share = fmin(cost / audit->elapsed, WORTH_A_FINDING - 0.001);
        add_note(audit, "%s: %s (%s), a minor loss.", title, seconds_text(cost).text,
                 share_text(share, 1).text);
        return NULL;
    }
    struct finding *finding = ARRAY_ADD(audit->findings);
    *finding = (struct finding){.kind = kind, .title = title, .cost = cost, .gain = cost};
    return finding;
}

void bound_gain(struct finding *finding, double seconds)
{
    finding->gain = fmax(seconds, finding->cost);
    finding->is_gain_a_bound = true;
}

double most_gain_without(const struct audit *audit, const double *seconds)
{
    double in_turn = 0;
    for (size_t i = 0; i < audit->overview->ranks.rows.count; i++)
        in_turn += seconds[i];
    return fmin(in_turn, ledger_most_gain(&audit->ledger, seconds));
}

double cost_of_work(const struct audit *audit, const struct claim *claim)
{
    return ledger_work(&audit->ledger, NULL).max - ledger_work(&audit->ledger, claim).max;
}

struct finding *raise_for_work(struct audit *audit, const char *kind, const char *title,
                               const struct claim *claim)
{
    const double cost = cost_of_work(audit, claim);
    if (is_worth_telling(audit, cost))
        ledger_take(&audit->ledger, claim);
    return raise_finding(audit, kind, title, cost);
}

struct finding *raise_for_imbalance(struct audit *audit, const char *kind, const char *title,
                                    const struct claim *claim)
{
    const double cost =
        ledger_imbalance(&audit->ledger, NULL) - ledger_imbalance(&audit->ledger, claim);
    if (!is_worth(audit, cost, WORTH_A_FINDING))
        return NULL;
    ledger_take(&audit->ledger, claim);
    return raise_finding(audit, kind, title, cost);
}

double take_common_work(struct audit *audit, double seconds)
{
    const double taken = fmin(fmax(seconds, 0), ledger_common_work(&audit->ledger));
    audit->ledger.taken_from_all += taken;
    return taken;
}

struct finding *raise_symptom(struct audit *audit, const char *kind, const char *title,
                              double whole, double own)
{
    if (is_worth(audit, own, WORTH_A_FINDING) || !is_worth(audit, whole, WORTH_A_FINDING))
        return raise_finding(audit, kind, title, own);
    struct finding *finding = raise_finding(audit, kind, title, NAN);
    finding->gain_text = text_format("%s of its own: this is where other losses are felt.",
                                     is_worth_telling(audit, own) ? "Little" : "None");
    return finding;
}

struct finding *raise_for_calls(struct audit *audit, const char *kind, const char *title,
                                enum mpi_role role)
{
    const double cost = audit->ledger.in_mpi[role];
    audit->ledger.in_mpi[role] = 0;
    if (!is_worth(audit, cost, WORTH_A_FINDING) ||
        is_worth(audit, cost - audit->ledger.doubtful, WORTH_A_FINDING))
        return raise_finding(audit, kind, title, cost);
    add_note(audit, "%s: %s, much of which the lack of a CPU may explain.", title,
             cost_text(audit, cost).text);
    return NULL;
}

static double take_from_role(struct audit *audit, enum mpi_role role, double seconds)
{
    const double taken = fmin(seconds, audit->ledger.in_mpi[role]);
    audit->ledger.in_mpi[role] -= taken;
    return taken;
}

double take_waits(struct audit *audit, const double by_role[ROLE_COUNT])
{
    const double part = unexplained_part_of_waits(audit);
    double taken = 0;
    for (enum mpi_role role = 0; role < ROLE_COUNT; role++) {
        const double wanted = part * by_role[role], found = take_from_role(audit, role, wanted);
        taken += found;
        /* A trace does not tell small messages from others. */
        if (role == ROLE_POINT_TO_POINT)
            taken += take_from_role(audit, ROLE_SMALL_MESSAGES, wanted - found);
    }
    return taken;
}
