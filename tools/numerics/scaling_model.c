#include "numerics/scaling_model.h"

#include "support/text.h"

#include <math.h>

/* Errors are relative, but a time below this part of the last is too near 0 to be their base. */
#define LEAST_BASE 0.25
/* One more term must bring the score down to this part, and by more than rounding. */
#define WORTH_A_TERM 0.75
#define ROUNDING 1e-6

enum term_name {
    CONSTANT,
    SHARED,
    SURFACE_3D,
    SURFACE_2D,
    LOGARITHM,
    ROOT,
    LINEAR,
    QUADRATIC,
    TERM_COUNT,
    FIRST_GROWING = LOGARITHM
};

static const struct model_term terms[TERM_COUNT] = {
    [CONSTANT] = {"", 0, false},
    [SHARED] = {"/p", -1, false},
    [SURFACE_3D] = {"/p^(2/3)", -2.0 / 3, false},
    [SURFACE_2D] = {"/sqrt(p)", -0.5, false},
    [LOGARITHM] = {" log2(p)", 0, true},
    [ROOT] = {" sqrt(p)", 0.5, false},
    [LINEAR] = {" p", 1, false},
    [QUADRATIC] = {" p^2", 2, false},
};

struct sample {
    const struct model_point *points;
    size_t count;
    double least_base;
};

/* A fitted form, and what it is judged by: less is better. */
struct candidate {
    struct model model;
    double score;
};

static double term_at(const struct model_term *term, double size)
{
    return pow(size, term->power) * (term->has_log ? log2(size) : 1);
}

double model_at(const struct model *model, double size)
{
    double seconds = 0;
    for (size_t i = 0; i < model->count; i++)
        seconds += model->coefficients[i] * term_at(model->terms[i], size);
    return seconds;
}

static double base_of(const struct sample *sample, const struct model_point *point)
{
    return fmax(point->seconds, sample->least_base);
}

static double miss_at(const struct model *model, const struct sample *sample,
                      const struct model_point *point)
{
    return fabs(model_at(model, point->size) - point->seconds) / base_of(sample, point);
}

/* Least squares of the relative errors, over all points but `left_out`, by the normal equations.
 * A term about which the points say nothing, as log2(p) at p = 1, gets 0. */
static void solve(struct model *model, const struct sample *sample,
                  const struct model_point *left_out)
{
    const size_t n = model->count;
    double system[MODEL_MOST_TERMS][MODEL_MOST_TERMS + 1] = {0};
    for (size_t k = 0; k < sample->count; k++) {
        const struct model_point *point = &sample->points[k];
        if (point == left_out)
            continue;
        double row[MODEL_MOST_TERMS + 1], base = base_of(sample, point);
        for (size_t i = 0; i < n; i++)
            row[i] = term_at(model->terms[i], point->size) / base;
        row[n] = point->seconds / base;
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j <= n; j++)
                system[i][j] += row[i] * row[j];
    }
    for (size_t pivot = 0; pivot < n; pivot++) {
        for (size_t i = 0; i < n && system[pivot][pivot] > 0; i++) {
            double factor = i == pivot ? 0 : system[i][pivot] / system[pivot][pivot];
            for (size_t j = pivot; j <= n; j++)
                system[i][j] -= factor * system[pivot][j];
        }
    }
    for (size_t i = 0; i < n; i++)
        model->coefficients[i] = system[i][i] > 0 ? system[i][n] / system[i][i] : 0;
}

/* Fits a form, which replaces `best` if it scores better. Its miss at the largest size counts too:
 * no form foresees a cost that begins there, so the error alone would favour one that ignores it.
 */
static void try_form(struct model form, const struct sample *sample, struct candidate *best)
{
    solve(&form, sample, NULL);
    for (size_t i = 0; i < form.count; i++)
        if (!(form.coefficients[i] > 0))
            return;
    double squares = 0;
    for (size_t k = 0; k < sample->count; k++) {
        const struct model_point *point = &sample->points[k];
        struct model rest = form;
        solve(&rest, sample, point);
        squares += pow(miss_at(&rest, sample, point), 2);
    }
    form.error = sqrt(squares / (double)sample->count);
    const double score = form.error + miss_at(&form, sample, &sample->points[sample->count - 1]);
    if (score < best->score - ROUNDING)
        *best = (struct candidate){form, score};
}

static struct candidate best_with(size_t count, const struct sample *sample)
{
    const struct model_term *constant = &terms[CONSTANT], *shared = &terms[SHARED];
    struct candidate best = {.score = INFINITY};
    for (const struct model_term *term = terms; term < terms + TERM_COUNT; term++) {
        const bool grows = term >= &terms[FIRST_GROWING];
        if (count == 1)
            try_form((struct model){.count = 1, .terms = {term}}, sample, &best);
        if (count == 2 && term != constant)
            try_form((struct model){.count = 2, .terms = {constant, term}}, sample, &best);
        if (count == 2 && grows)
            try_form((struct model){.count = 2, .terms = {shared, term}}, sample, &best);
        if (count == 3 && grows)
            try_form((struct model){.count = 3, .terms = {constant, shared, term}}, sample, &best);
    }
    return best;
}

struct model model_fit(const struct model_point *points, size_t count)
{
    struct sample sample = {points, count, 0};
    for (size_t k = 0; k < count; k++)
        if (points[k].seconds > 0)
            sample.least_base = LEAST_BASE * points[k].seconds;
    if (!(sample.least_base > 0))
        return (struct model){.count = 1, .terms = {&terms[CONSTANT]}};

    const size_t most_terms = LESSER((count + 1) / 2, MODEL_MOST_TERMS);
    struct candidate best = best_with(1, &sample);
    for (size_t term_count = 2; term_count <= most_terms; term_count++) {
        struct candidate richer = best_with(term_count, &sample);
        if (richer.score < WORTH_A_TERM * best.score - ROUNDING)
            best = richer;
    }
    return best.model;
}

char *model_text(const struct model *model)
{
    struct buffer text = {0};
    for (size_t i = 0; i < model->count; i++) {
        const double coefficient = model->coefficients[i];
        buffer_printf(&text, coefficient < 999.5 ? "%s%.3g%s" : "%s%.0f%s", i ? " + " : "",
                      coefficient, model->terms[i]->text);
    }
    return buffer_take(&text);
}
