#include "studies/scaling/inputs.h"

#include "metadata/secrets.h"

#include <string.h>

static bool are_one_size(const struct study_run *a, const struct study_run *b)
{
    return a->workers == b->workers && a->digest.ranks == b->digest.ranks;
}

/* Two runs of one size with different inputs: those whose times differ most. */
struct clash {
    const char *inputs[2], *names[2];
    double ratio; /* 0 if there are none */
};

static struct clash worst_clash(const struct study_runs *runs, const strings_t *inputs)
{
    const struct study_run *used = runs->used.items;
    struct clash worst = {0};
    for (size_t a = 0; a < inputs->count; a++) {
        for (size_t b = a + 1; b < inputs->count && are_one_size(&used[a], &used[b]); b++) {
            const double ratio =
                exp(fabs(log(judged_time(&used[a].digest) / judged_time(&used[b].digest))));
            if (*inputs->items[a] && *inputs->items[b] &&
                !text_equal(inputs->items[a], inputs->items[b]) && ratio > worst.ratio)
                worst = (struct clash){{inputs->items[a], inputs->items[b]},
                                       {used[a].digest.name, used[b].digest.name},
                                       ratio};
        }
    }
    return worst;
}

/* NULL if none has two sizes. */
static const char *input_with_most_sizes(const struct study_runs *runs, const strings_t *inputs)
{
    const char *best = NULL;
    size_t most = 1;
    FOR_EACH (input, *inputs) {
        size_t sizes = 0;
        int64_t workers = 0;
        for (size_t i = 0; **input && i < inputs->count; i++) {
            if (text_equal(inputs->items[i], *input) && runs->used.items[i].workers != workers) {
                workers = runs->used.items[i].workers;
                sizes++;
            }
        }
        if (sizes > most) {
            most = sizes;
            best = *input;
        }
    }
    return best;
}

static void leave_out_others(struct study_runs *runs, const strings_t *inputs, const char *kept)
{
    strings_t names = {0};
    size_t count = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        struct study_run *run = &runs->used.items[i];
        if (text_equal(inputs->items[i], kept)) {
            runs->used.items[count++] = *run;
        } else {
            strings_add(&names, run->digest.name);
            digest_free(&run->digest);
        }
    }
    runs->used.count = count;
    AUTO_FREE char *list = strings_join(&names, ", ");
    *ARRAY_ADD(runs->warnings) =
        text_format("This study is of '%s'. Runs of another input are left out, and need a study "
                    "of their own, or --pool if they are repeats: %s.",
                    kept, list);
    strings_free(&names);
}

static bool settle_clash(struct study_runs *runs, const strings_t *inputs, struct clash clash,
                         struct error *error)
{
    AUTO_FREE char *example = text_format("'%s' in %s, and '%s' in %s", clash.inputs[0],
                                          clash.names[0], clash.inputs[1], clash.names[1]);
    if (clash.ratio <= 1 + ALIKE_WITHIN) {
        *ARRAY_ADD(runs->warnings) = text_format(
            "Runs of one size count as repeats, since their times agree, but they differ: %s.",
            example);
        return true;
    }
    const char *kept = input_with_most_sizes(runs, inputs);
    if (!kept)
        return fail(error,
                    "runs of one size differ in input and in time: %s; name those of one study, "
                    "or give --pool if they are repeats",
                    example);
    leave_out_others(runs, inputs, kept);
    return true;
}

/* Times alone cannot tell another input from a noisy repeat, so no run is left out. */
static void warn_of_hidden_inputs(struct study_runs *runs)
{
    strings_t inputs = {0}; /* each that is hidden may be unlike all others */
    FOR_EACH (run, runs->used)
        strings_add(&inputs, hides_input(&run->digest) ? run->digest.name : "");
    const struct clash clash = worst_clash(runs, &inputs);
    if (clash.ratio > 1 + ALIKE_WITHIN)
        *ARRAY_ADD(runs->warnings) = text_format(
            "%s and %s count as repeats, but one took %.2f times as long, and some of their "
            "arguments are masked or removed. If their inputs differ, these figures mean nothing: "
            "name the runs of one study, or give each input its own run.experiment.",
            clash.names[0], clash.names[1], clash.ratio);
    strings_free(&inputs);
}

bool keep_one_input(struct study_runs *runs, struct error *error)
{
    bool is_settled = true;
    for (enum input_clue clue = 0; clue < CLUE_COUNT && is_settled; clue++) {
        strings_t inputs = {0};
        FOR_EACH (run, runs->used) {
            AUTO_FREE char *input = input_of(&run->digest, clue);
            strings_add(&inputs, input ? input : "");
        }
        const struct clash clash = worst_clash(runs, &inputs);
        is_settled = !clash.ratio || settle_clash(runs, &inputs, clash, error);
        strings_free(&inputs);
    }
    if (is_settled)
        warn_of_hidden_inputs(runs);
    return is_settled;
}

/* ---- A problem that grows ---- */

/* As a count does, or the side of a square or a cube. */
static bool grows_in_step(double from, double to, double growth)
{
    for (int dimensions = 1; dimensions <= 3; dimensions++)
        if (fabs(dimensions * log(to / from) / log(growth) - 1) < 0.1)
            return true;
    return false;
}

/* A word's number, as in "100" or "--cells=100"; NAN if it has none. One that is the run's own size
 * says nothing of the problem. */
static double amount_in(const char *word, const struct study_run *run)
{
    const char *sign = strrchr(word, '=');
    double number;
    if (!parse_number(sign ? sign + 1 : word, &number) || number == (double)run->workers ||
        number == (double)run->digest.ranks)
        return NAN;
    return number;
}

static double bytes_of_input(const struct study_run *run)
{
    double bytes = 0, size;
    for (size_t i = 0;
         parse_number(terms_item(&run->digest.record.terms, "run.input[].size", i), &size); i++)
        bytes += size;
    return bytes;
}

static strings_t words_of(const struct study_run *run)
{
    const char *command = terms_value(&run->digest.record.terms, "run.command");
    return command ? command_words(command) : (strings_t){0};
}

char *growing_input(const struct study_runs *runs)
{
    const struct study_run *base = runs->used.items, *largest = base + runs->used.count - 1;
    const double growth = (double)largest->workers / (double)base->workers;
    strings_t before = words_of(base), after = words_of(largest);
    char *found = NULL;
    for (size_t i = 1; !found && before.count == after.count && i < before.count; i++)
        if (grows_in_step(amount_in(before.items[i], base), amount_in(after.items[i], largest),
                          growth))
            found = text_format("the argument %s becomes %s", before.items[i], after.items[i]);
    if (!found && grows_in_step(bytes_of_input(base), bytes_of_input(largest), growth))
        found = text_copy("the input files grow in step");
    strings_free(&before);
    strings_free(&after);
    return found;
}
