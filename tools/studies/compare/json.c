#include "studies/compare/output.h"

static json_t *side_json(const struct comparison *comparison, const struct change *change,
                         enum side side)
{
    if (!change->is_on[side] && change->part != PART_ALL_WAITS && !change->figure)
        return json_null();
    json_t *runs = json_array(), *mean = json_measure(change->mean[side]);
    for (size_t run = 0; run < comparison->request->runs.count; run++)
        if (side_of(comparison->request, run) == side)
            json_array_append_new(runs, json_measure(change->times[run]));
    if (change->figure)
        return json_pack("{so so}", "mean", mean, "runs", runs);
    return json_pack("{so so so so}", "mean_s", mean, "runs_s", runs, "calls",
                     json_measure(change->calls[side]), "callers",
                     texts_json(&change->callers[side]));
}

static json_t *change_json(const struct comparison *comparison, const struct change *change)
{
    const struct trial *trial = &change->trial;
    json_t *json = change->figure ? figure_json(change->figure)
                                  : json_pack("{so ss}", "name", json_text(change->name), "kind",
                                              part_names[change->part]);
    json_object_set_new(json, "verdict", json_string(verdict_of(change)));
    json_object_set_new(json, "fails", json_boolean(change->fails));
    if (!change->figure)
        json_object_set_new(json, "moved", json_boolean(change->has_moved));
    json_object_set_new(json, "base", side_json(comparison, change, BASE));
    json_object_set_new(json, "new", side_json(comparison, change, NEXT));
    json_object_set_new(json, "change", json_measure(relative_change(change)));
    if (!change->figure)
        json_object_set_new(json, "includes", texts_json(&change->absorbed));
    json_object_set_new(json, "noise", json_measure(trial->noise));
    json_object_set_new(json, "freedom", json_measure(trial->freedom));
    json_object_set_new(json, "p", json_measure(trial->p));
    json_object_set_new(json, "p_adjusted", json_measure(trial->adjusted));
    json_object_set_new(json, "excuse", json_text(excuse_names[change->excuse]));
    return json;
}

json_t *comparison_json(const struct comparison *comparison)
{
    const struct comparison_request *request = comparison->request;
    json_t *runs[SIDES] = {json_array(), json_array()};
    json_t *regions = json_array(), *differences = json_array(), *caveats = json_array();
    for (size_t run = 0; run < request->runs.count; run++)
        json_array_append_new(runs[side_of(request, run)],
                              json_text(request->runs.items[run].name));
    FOR_EACH (change, comparison->regions)
        json_array_append_new(regions, change_json(comparison, change));
    json_t *figures = json_array();
    FOR_EACH (change, comparison->figures)
        json_array_append_new(figures, change_json(comparison, change));
    FOR_EACH (difference, comparison->differences)
        json_array_append_new(differences,
                              json_pack("{so so so}", "term", json_text(difference->term), "base",
                                        texts_json(&difference->values[BASE]), "new",
                                        texts_json(&difference->values[NEXT])));
    FOR_EACH (caveat, comparison->caveats) {
        AUTO_FREE char *text = caveat->detail ? text_format("%s: %s", caveat->text, caveat->detail)
                                              : text_copy(caveat->text);
        json_array_append_new(
            caveats, json_pack("{so so}", "run", json_text(caveat->run), "text", json_text(text)));
    }
    AUTO_FREE char *headline = headline_text(comparison), *method = method_text(comparison);
    AUTO_FREE char *outcome = gate_text(comparison);
    json_t *gate = outcome ? json_pack("{sf sb ss}", "limit", request->limit, "failed",
                                       comparison->fails, "text", outcome)
                           : json_null();
    json_t *json =
        json_pack("{si so so so so}", "version", 1, "application",
                  json_text(terms_value(&request->runs.items->record.terms, "application.name")),
                  "base", runs[BASE], "new", runs[NEXT], "focus", json_text(request->focus));
    json_object_set_new(json, "headline", json_text(headline));
    json_object_set_new(json, "method", json_text(method));
    json_object_set_new(json, "noise_known", json_boolean(comparison->knows_noise));
    json_object_set_new(json, "gate", gate);
    json_object_set_new(json, "caveats", caveats);
    json_object_set_new(json, "whole", change_json(comparison, &comparison->whole));
    json_object_set_new(json, "figures", figures);
    json_object_set_new(json, "regions", regions);
    json_object_set_new(json, "differences", differences);
    return json;
}
