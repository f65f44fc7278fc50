#include "model/events.h"

#include "support/index.h"

#include <inttypes.h>
#include <string.h>

static void add_values(event_rows_t *rows, struct index *index, const struct profile_event *event,
                       const char *context)
{
    AUTO_FREE char *key = text_format("%" PRIu64 " %zu %s%s", event->thread, strlen(event->name),
                                      event->name, context ? context : "");
    struct event_row *row = INDEXED_BY_TEXT(*rows, *index, key);
    if (!row->name)
        *row = (struct event_row){.thread = event->thread,
                                  .name = event->name,
                                  .context = context ? text_copy(context) : NULL};
    moments_merge(&row->values, &event->values);
}

event_rows_t event_rows_of(const struct profile *profile)
{
    event_rows_t rows = {0};
    struct index index = {0};
    FOR_EACH (event, profile->events) {
        if (!event->values.count)
            continue;
        add_values(&rows, &index, event, NULL);
        AUTO_FREE char *context =
            event->node >= 0 ? profile_path(profile, &profile->nodes.items[event->node]) : NULL;
        if (context && *context)
            add_values(&rows, &index, event, context);
    }
    index_free(&index);
    return rows;
}

char *event_row_label(const struct event_row *row)
{
    return row->context ? text_format("%s : %s", row->name, row->context) : text_copy(row->name);
}

void event_rows_free(event_rows_t *rows)
{
    FOR_EACH (row, *rows)
        free(row->context);
    ARRAY_FREE(*rows);
}
