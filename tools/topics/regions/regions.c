#include "topics/regions/regions.h"

#include "topics/region_rows.h"

/* ---- JSON ---- */

static size_t region_count(const struct overview *overview)
{
    return overview->summary.flat.count;
}

static json_t *flat_row(const struct overview *overview, size_t position)
{
    const struct flat_region *region = &overview->summary.flat.items[position];
    json_t *facts =
        json_pack("{sb sb sb so}", "mpi", region->is_mpi, "phase", region->is_phase,
                  "partly_omitted", region->lacks_calls, "too_short",
                  region->measuring_cost > 0 ? json_boolean(is_too_short(region)) : json_null());
    return json_joined(region_json(&overview->summary, position, &region->totals), facts);
}

static size_t path_count(const struct overview *overview)
{
    return EXCESS(overview->summary.tree.count, ROOT_COUNT);
}

/* A list with parents by position, since a deep tree would overflow the stack of many parsers. */
static json_t *tree_row(const struct overview *overview, size_t position)
{
    const struct tree_node *node = &overview->summary.tree.items[ROOT_COUNT + position];
    json_t *row = region_json(&overview->summary, node->region, &node->totals);
    const bool is_top = node->parent < ROOT_COUNT;
    json_object_set_new(row, "parent",
                        optional_json(!is_top, (json_int_t)node->parent - ROOT_COUNT));
    if (is_top)
        json_object_set_new(row, "threads",
                            json_string(node->parent == FIRST_THREADS ? "first" : "other"));
    if (node->folded)
        json_object_set_new(row, "folded_paths", json_integer((json_int_t)node->folded));
    return row;
}

static json_t *counters_json(const struct overview *overview)
{
    json_t *counters = json_array();
    FOR_EACH (counter, overview->summary.counters)
        json_array_append_new(
            counters, json_pack("{so so sb sI sI}", "name", json_text(counter->name), "total",
                                json_measure(counter->threads ? counter->total : NAN), "estimated",
                                counter->is_estimated, "ranks", (json_int_t)counter->ranks,
                                "threads", (json_int_t)counter->threads));
    return counters;
}

/* ---- The exported table ---- */

static void add_counter_cells(cells_t *cells, const struct export *export,
                              const struct profile *profile, const struct call_paths *paths,
                              const struct call_path *path)
{
    const struct path_count *counts = counts_of(paths, path);
    FOR_EACH (name, *export->counters) {
        const struct path_count *count = NULL;
        for (size_t c = 0; c < profile->counters.count; c++)
            if (counts[c].is_measured && text_equal(profile->counters.items[c].name, *name))
                count = &counts[c];
        *ARRAY_ADD(*cells) =
            count ? COUNT_CELL(stated_count(profile, paths, path, (size_t)(count - counts)))
                  : NO_CELL;
        *ARRAY_ADD(*cells) = count ? COUNT_CELL(count->exclusive) : NO_CELL;
    }
}

void add_cells(cells_t *cells, const struct cell *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *ARRAY_ADD(*cells) = more[i];
}

void add_path_cells(cells_t *cells, const struct export *export, const struct profile *profile,
                    const struct call_paths *paths, const struct call_path *path, const char *names)
{
    const struct profile_node *node = &path->node;
    ADD_CELLS(cells, TEXT_CELL(names), TEXT_CELL(path->region->name),
              TEXT_CELL(path->region->group),
              if_measured(profile, LACKS_CALLS, COUNT_CELL(node->calls)),
              SECONDS_CELL(profile_seconds(&profile->process, stated_ticks(path))),
              SECONDS_CELL(profile_seconds(&profile->process, path->exclusive)),
              if_measured(profile, LACKS_SENT, COUNT_CELL(node->sent)),
              if_measured(profile, LACKS_RECEIVED, COUNT_CELL(node->received)));
    add_counter_cells(cells, export, profile, paths, path);
}

struct cell phase_cell(const struct call_paths *paths, const struct call_path *path)
{
    for (int64_t at = path->node.parent; at >= 0; at = paths->paths.items[at].node.parent)
        if (paths->paths.items[at].region->kind == REGION_KIND_PHASE)
            return TEXT_CELL(paths->paths.items[at].region->name);
    return NO_CELL;
}

static void write_regions(const struct export *export, const struct profile *profile,
                          const struct member *member)
{
    const struct profile_process *process = &profile->process;
    struct call_paths paths = paths_of(profile);
    cells_t cells = {0};
    FOR_EACH (path, paths.paths) {
        const struct profile_node *node = &path->node;
        if (node->parent < 0)
            continue;
        AUTO_FREE char *names = profile_path(profile, path->first);
        cells.count = 0;
        ADD_CELLS(&cells, COUNT_CELL(member->rank), COUNT_CELL(node->thread));
        add_path_cells(&cells, export, profile, &paths, path, names);
        ADD_CELLS(
            &cells,
            if_measured(profile, LACKS_EXTREMES, SECONDS_CELL(profile_seconds(process, node->min))),
            if_measured(profile, LACKS_EXTREMES, SECONDS_CELL(profile_seconds(process, node->max))),
            node->open ? SECONDS_CELL(profile_seconds(process, node->open)) : NO_CELL,
            if_measured(profile, LACKS_DETAILS, COUNT_CELL(node->unended)),
            phase_cell(&paths, path), COUNT_CELL(node->untimed));
        sink_row(export->sink, cells.items);
    }
    ARRAY_FREE(cells);
    paths_free(&paths);
}

/* ---- The topics ---- */

static void print_summary(const struct terminal *terminal, const struct overview *overview,
                          size_t top)
{
    print_tree(terminal, overview, top);
    print_flat(terminal, overview, top);
    print_counters(terminal, &overview->summary, top == SIZE_MAX ? top : top / 2 + 1);
}

static void print_counter_view(const struct terminal *terminal, const struct overview *overview,
                               size_t top)
{
    print_counters(terminal, &overview->summary, top);
    if (overview->summary.counters.count == 0)
        print_heading(terminal,
                      "Counters: not measured; perigee run --counters would measure them");
}

const struct topic summary_topic = {.name = "summary", .print = print_summary, .top = 8};

const struct topic tree_topic = {
    .name = "tree",
    .print = print_tree,
    .json = JSON_MEMBERS({"tree", .row_count = path_count, .row = tree_row}),
};

const struct topic flat_topic = {
    .name = "flat",
    .tables = EXPORT_TABLES({"regions",
                             "rank,thread,path,name,group,calls,inclusive_s,exclusive_s,bytes_sent,"
                             "bytes_received,*,min_s,max_s,open_s,unended,phase,untimed",
                             .write_rank = write_regions}),
    .print = print_flat,
    .json = JSON_MEMBERS({"regions", .row_count = region_count, .row = flat_row}),
};

const struct topic counters_topic = {
    .name = "counters",
    .print = print_counter_view,
    .json = JSON_MEMBERS({"counters", .value = counters_json}),
};
