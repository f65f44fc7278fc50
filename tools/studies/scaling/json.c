/* The study as JSON, which is also what the page draws. docs/scaling.md describes it. */
#include "studies/scaling/views.h"

static json_t *model_json(const struct study *study, const struct model *model)
{
    json_t *terms = json_array(), *fitted = json_array();
    for (size_t i = 0; i < model->count; i++)
        json_array_append_new(
            terms, json_pack("{so sf sb}", "coefficient_s", json_measure(model->coefficients[i]),
                             "power", model->terms[i]->power, "log2", model->terms[i]->has_log));
    FOR_EACH (size, study->sizes)
        json_array_append_new(fitted, json_measure(model_at(model, (double)size->workers)));
    const double predicted = (double)study->request.predicted;
    AUTO_FREE char *formula = model_text(model);
    return json_pack("{ss so so sb so so}", "formula", formula, "terms", terms, "error",
                     json_measure(model->error), "poor", is_poor_fit(model), "fitted_s", fitted,
                     "predicted_s", json_measure(predicted ? model_at(model, predicted) : NAN));
}

static json_t *size_json(const struct study *study, const struct study_size *size)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < size->elapsed.count; i++)
        json_array_append_new(runs, json_text(size->runs[i].digest.name));
    return json_pack("{ss sI sI so s{so so so} so so}", "label", size_label(study, size).text,
                     "ranks", (json_int_t)size->ranks, "workers", (json_int_t)size->workers, "runs",
                     runs, "elapsed_s", "mean", json_measure(size->elapsed.mean), "min",
                     json_measure(size->elapsed.min), "max", json_measure(size->elapsed.max),
                     "speed_up", json_measure(size->speed_up), "ideal_speed_up",
                     json_measure(size->ideal_speed_up));
}

static json_t *factors_json(const struct study *study)
{
    json_t *rows = json_array();
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        if (!study_has_factor(study, factor))
            continue;
        const struct study_row *row = &factor_rows[factor];
        json_t *values = json_array(), *low = json_array();
        FOR_EACH (size, study->sizes) {
            json_array_append_new(values, json_measure(size->factors[factor]));
            json_array_append_new(low, json_boolean(is_low_efficiency(size->factors[factor])));
        }
        json_array_append_new(rows,
                              json_pack("{ss ss si so so}", "key", row->key, "label", row->label,
                                        "depth", row->depth, "values", values, "low", low));
    }
    return rows;
}

static json_t *breakdown_json(const struct study *study)
{
    json_t *rows = json_array();
    for (enum part part = 0; part < PART_COUNT; part++) {
        json_t *seconds = json_array();
        FOR_EACH (size, study->sizes)
            json_array_append_new(seconds, json_measure(size->parts[part]));
        json_array_append_new(rows, json_pack("{ss ss so}", "key", part_rows[part].key, "label",
                                              part_rows[part].label, "time_s", seconds));
    }
    return rows;
}

static json_t *figures_json(const struct study *study)
{
    json_t *rows = json_array();
    FOR_EACH (figure, study->runs->choice.figures.all) {
        json_t *row = figure_json(figure), *values = json_array();
        FOR_EACH (size, study->sizes)
            json_array_append_new(values, json_measure(mean_figure(size, figure->key)));
        json_object_set_new(row, "values", values);
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *scaled_region_json(const struct study *study, const struct study_region *region)
{
    json_t *seconds = json_array();
    for (size_t i = 0; i < study->sizes.count; i++)
        json_array_append_new(seconds, json_measure(region->seconds[i]));
    json_t *json = json_pack(
        "{so sb so so so so}", "name", json_text(region->name), "mpi", region->is_mpi, "time_s",
        seconds, "lost_s", json_measure(region->lost), "stops_at",
        region->stops_at ? json_string(size_label(study, region->stops_at).text) : json_null(),
        "model", model_json(study, &region->model));
    json_object_set_new(json, "other_threads", json_boolean(region->is_beside));
    return json;
}

static json_t *prediction_json(const struct study *study)
{
    AUTO_FREE char *text = study_prediction(study);
    if (!text)
        return json_null();
    const int64_t workers = study->request.predicted;
    return json_pack("{sI so so ss}", "workers", (json_int_t)workers, "elapsed_s",
                     json_measure(model_at(&study->model, (double)workers)), "sum_of_regions_s",
                     json_measure(regions_predicted(study)), "text", text);
}

json_t *study_json(const struct study *study)
{
    json_t *sizes = json_array(), *regions = json_array(), *whole = json_object();
    FOR_EACH (size, study->sizes)
        json_array_append_new(sizes, size_json(study, size));
    FOR_EACH (region, study->regions)
        json_array_append_new(regions, scaled_region_json(study, region));
    AUTO_FREE char *headline = study_headline(study);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"version", json_integer(1)},
        {"application", json_text(study_application(study))},
        {"focus", json_text(study->request.focus)},
        {"kind", json_text(scaling_kind_names[study->kind])},
        {"guess", json_text(study->guess)},
        {"unit", json_text(study->unit)},
        {"headline", json_text(headline)},
        {"warnings", texts_json(&study->runs->warnings)},
        {"notes", texts_json(&study->notes)},
        {"sizes", sizes},
        {"efficiencies", factors_json(study)},
        {"breakdown", breakdown_json(study)},
        {"figures", figures_json(study)},
        {"model", model_json(study, &study->model)},
        {"prediction", prediction_json(study)},
        {"regions", regions},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (json_object_set_new(whole, members[i].key, members[i].value) != 0)
            out_of_memory();
    return whole;
}
