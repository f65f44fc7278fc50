#include "studies/compare/output.h"

#include "document/page.h"

static json_t *side_json(const struct comparison *comparison, const struct change *change,
                         enum side side)
{
    if (!change->is_on[side] && change->part != PART_ALL_WAITS)
        return json_null();
    json_t *times = json_array();
    for (size_t run = 0; run < comparison->request->runs.count; run++)
        if (side_of(comparison->request, run) == side)
            json_array_append_new(times, json_measure(change->times[run]));
    return json_pack("{so so so so}", "mean_s", json_measure(change->mean[side]), "runs_s", times,
                     "calls", json_measure(change->calls[side]), "callers",
                     texts_json(&change->callers[side]));
}

static json_t *change_json(const struct comparison *comparison, const struct change *change)
{
    const struct trial *trial = &change->trial;
    json_t *json = json_pack(
        "{so ss ss sb sb so so so so so so so so}", "name", json_text(change->name), "kind",
        part_names[change->part], "verdict", verdict_names[change->verdict], "fails", change->fails,
        "moved", change->has_moved, "base", side_json(comparison, change, BASE), "new",
        side_json(comparison, change, NEXT), "change", json_measure(relative_change(change)),
        "includes", texts_json(&change->absorbed), "noise", json_measure(trial->noise), "freedom",
        json_measure(trial->freedom), "p", json_measure(trial->p), "p_adjusted",
        json_measure(trial->adjusted));
    json_object_set_new(json, "excuse", json_text(excuse_names[change->excuse]));
    return json;
}

static json_t *comparison_json(const struct comparison *comparison)
{
    const struct comparison_request *request = comparison->request;
    json_t *runs[SIDES] = {json_array(), json_array()};
    json_t *regions = json_array(), *differences = json_array(), *caveats = json_array();
    for (size_t run = 0; run < request->runs.count; run++)
        json_array_append_new(runs[side_of(request, run)],
                              json_text(request->runs.items[run].name));
    FOR_EACH (change, comparison->regions)
        json_array_append_new(regions, change_json(comparison, change));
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
    return json_pack("{si so so so so ss ss sb so so so so so}", "version", 1, "application",
                     json_text(terms_value(&request->runs.items->record.terms, "application.name")),
                     "base", runs[BASE], "new", runs[NEXT], "focus", json_text(request->focus),
                     "headline", headline, "method", method, "noise_known", comparison->knows_noise,
                     "gate", gate, "caveats", caveats, "whole",
                     change_json(comparison, &comparison->whole), "regions", regions, "differences",
                     differences);
}

bool print_comparison_json(FILE *out, const struct comparison *comparison, bool as_page,
                           struct error *error)
{
    if (as_page && !can_write_pages(error))
        return false;
    json_t *data = comparison_json(comparison);
#ifdef HAVE_CHART_JS
    if (as_page)
        write_page(out, (const char *const[]){"compare/", NULL}, data);
#endif
    if (!as_page) {
        json_dumpf(data, out, JSON_STYLE | JSON_INDENT(2));
        fputc('\n', out);
    }
    json_decref(data);
    return true;
}
