/* TAU's text profiles: a file for each thread and metric. */
#include "export/tau.h"

#include "export/tau_model.h"
#include "system/output.h"

#include <inttypes.h>

struct writer {
    struct tau_run tau;
    struct namer metric_names;
    struct output_folder folder;
    struct error *error;
};

static void add_rows(struct buffer *out, const struct tau_thread *thread, size_t metric)
{
    FOR_EACH (timer, thread->timers) {
        buffer_printf(out, "\"%s\" %" PRIu64 " %" PRIu64, timer->name, timer->calls,
                      timer->child_calls);
        tau_add_value(out, &timer->values[metric]);
        buffer_printf(out, " 0 GROUP=\"%s\" \n", timer->groups);
    }
    buffer_add(out, "0 aggregates\n");
    if (thread->events.count)
        buffer_printf(out, "%zu userevents\n# eventname numevents max min mean sumsqr\n",
                      thread->events.count);
    FOR_EACH (event, thread->events) {
        buffer_printf(out, "\"%s\"", event->name);
        tau_add_moments(out, &event->values);
        buffer_add_char(out, '\n');
    }
}

static bool write_file(struct writer *writer, const struct profile *profile,
                       const tau_threads_t *threads, size_t thread, size_t metric)
{
    const char *name = writer->tau.metrics.items[metric];
    const char *word = namer_form(&writer->metric_names, name);
    struct buffer out = {0};
    buffer_printf(&out, "%zu templated_functions_MULTI_%s\n", threads->items[thread].timers.count,
                  word);
    buffer_add(&out, "# Name Calls Subrs Excl Incl ProfileCalls # ");
    tau_add_metadata(&out, &writer->tau, profile, thread, name);
    buffer_add_char(&out, '\n');
    add_rows(&out, &threads->items[thread], metric);

    AUTO_FREE char *file = text_format("profile.%" PRId64 ".0.%zu", profile->process.rank, thread);
    AUTO_FREE char *path =
        writer->tau.metrics.count > 1 ? text_format("MULTI__%s/%s", word, file) : text_copy(file);
    bool is_written = output_folder_add(&writer->folder, path, &out, writer->error);
    free(out.bytes);
    return is_written;
}

static bool write_rank(const struct profile *profile, void *context)
{
    struct writer *writer = context;
    tau_threads_t threads = tau_threads_of(&writer->tau, profile);
    bool is_written = true;
    for (size_t thread = 0; thread < threads.count; thread++)
        for (size_t metric = 0; is_written && metric < writer->tau.metrics.count; metric++)
            is_written = write_file(writer, profile, &threads, thread, metric);
    tau_threads_free(&threads);
    return is_written;
}

bool export_tau_profiles(struct run *run, const char *folder, bool is_by_phase, struct error *error)
{
    struct writer writer = {.metric_names.tidy = tidy_metric_name, .error = error};
    if (!tau_open(&writer.tau, run, is_by_phase, tidy_text_event_name, error))
        return false;
    bool is_done =
        output_folder_open(&writer.folder, folder, error) &&
        output_folder_close(&writer.folder, tau_visit(&writer.tau, write_rank, &writer), error);
    namer_free(&writer.metric_names);
    tau_close(&writer.tau);
    return is_done;
}
