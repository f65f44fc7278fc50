/* Events, each with the contexts in which it was given values. */
#include "render/text_report.h"

#include "support/units.h"

static void add_values(struct text_table *table, const char *label,
                       const struct event_values *values, bool shows_ranks)
{
    const struct moments *moments = &values->moments;
    table_row(table);
    TABLE_CELLS(table, label, count_text((double)moments->count).text,
                number_text(moments->mean).text, number_text(moments_stddev(moments)).text,
                number_text(moments->min).text, number_text(moments->max).text,
                shows_ranks ? count_text((double)values->ranks).text : NULL);
}

void print_events(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    const struct event_sums *sums = &overview->events;
    if (!sums->events.count) {
        print_heading(terminal, "Events: there were none; perigee_event() records one");
        return;
    }
    bool shows_ranks = false;
    FOR_EACH (event, sums->events) {
        shows_ranks |= event->values.ranks < overview->summary.whole.ranks;
        FOR_EACH (context, event->contexts)
            shows_ranks |= context->values.ranks < overview->summary.whole.ranks;
    }
    print_heading(terminal, "Events: the values of all threads and ranks together");
    struct text_table table = {.text_columns = 1};
    table_row(&table);
    TABLE_CELLS(&table, "", "count", "mean", "stddev", "min", "max", shows_ranks ? "ranks" : NULL);
    size_t shown = LESSER(sums->events.count, top), contexts_cut = 0;
    for (const struct event_sum *event = sums->events.items; event < sums->events.items + shown;
         event++) {
        add_values(&table, event->name, &event->values, shows_ranks);
        size_t contexts = LESSER(event->contexts.count, top);
        for (size_t i = 0; i < contexts; i++) {
            AUTO_FREE char *label = text_format("  in %s", event->contexts.items[i].path);
            add_values(&table, label, &event->contexts.items[i].values, shows_ranks);
        }
        contexts_cut += event->contexts.count - contexts;
    }
    table_print(&table, terminal);
    print_cut(terminal, contexts_cut, "rarer context");
    print_cut(terminal, sums->events.count - shown, "rarer event");
}
