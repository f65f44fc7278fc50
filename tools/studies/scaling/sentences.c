/* What the text and the page both say in words. */
#include "studies/scaling/views.h"

char *study_headline(const struct study *study)
{
    const struct study_size *base = study->sizes.items, *largest = largest_size(study);
    struct buffer text = {0};
    buffer_add(&text, study->may_be_weak ? "If all runs solved one problem, then from" : "From");
    buffer_printf(&text, " %lld to %s the %sspeed-up is %.2f, of an ideal %.4g.",
                  (long long)base->workers, plural_text(largest->workers, study->unit).text,
                  study->kind == SCALING_WEAK ? "scaled " : "", largest->speed_up,
                  largest->ideal_speed_up);
    enum part worst = PART_EXTRA;
    for (enum part part = worst; part < PART_COUNT; part++)
        worst = largest->parts[part] > largest->parts[worst] ? part : worst;
    if (is_low_efficiency(largest->factors[FACTOR_GLOBAL]))
        buffer_printf(&text, " The greatest loss there is %s, at %s of the time.",
                      part_rows[worst].label,
                      share_text(largest->parts[worst], largest->elapsed.mean).text);
    const struct study_size *fastest = largest;
    FOR_EACH (size, study->sizes)
        fastest = size->elapsed.mean < fastest->elapsed.mean ? size : fastest;
    if (study->kind == SCALING_STRONG && fastest->workers < largest->workers)
        buffer_printf(&text, " It is fastest on %s.",
                      plural_text(fastest->workers, study->unit).text);
    return buffer_take(&text);
}

char *study_prediction(const struct study *study)
{
    const int64_t workers = study->request.predicted, most = largest_size(study)->workers;
    if (!workers)
        return NULL;
    struct buffer text = {0};
    buffer_printf(&text,
                  "Predicted, not measured: %s on %s by the model of the whole, and %s by the sum "
                  "of the regions' models.",
                  seconds_text(model_at(&study->model, (double)workers)).text,
                  plural_text(workers, study->unit).text,
                  seconds_text(regions_predicted(study)).text);
    if (workers > most)
        buffer_printf(&text, " That is %.4g times the largest size measured;",
                      (double)workers / (double)most);
    else if (workers < study->sizes.items->workers)
        buffer_add(&text, " That is below the smallest size measured;");
    else
        return buffer_take(&text);
    buffer_add(&text, " the models' errors hold only between the measured sizes.");
    return buffer_take(&text);
}
