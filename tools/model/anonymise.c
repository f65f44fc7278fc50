#include "model/anonymise.h"

#include "format/record_xml.h"
#include "format/run_store.h"
#include "metadata/collect.h"
#include "model/scrubber.h"
#include "model/trace_copy.h"
#include "system/output.h"

#include <string.h>

struct anonymiser {
    struct run *run;
    const char *target;
    struct scrubber scrubber;
    struct index hosts;
    bool has_failed;
    struct error *error;
};

static void replace(char **text, char *replacement)
{
    free(*text);
    *text = replacement;
}

static void scrub_in_place(const struct anonymiser *anonymiser, char **text)
{
    replace(text, scrub(&anonymiser->scrubber, *text));
}

static void rename_host(struct anonymiser *anonymiser, char **host)
{
    AUTO_FREE char *name = safe_file_name(*host);
    replace(host, text_format("node%zu", index_add_text(&anonymiser->hosts, name)));
}

static bool is_dropped(const struct term *term, const void *scrubber)
{
    struct key key;
    key_parse(term->key, &key);
    /* Scrubbed, two keys could become one, and a job id would be no integer. */
    if (text_starts_with(term->key, "custom."))
        return reveals(scrubber, key.name) ||
               (term->type == TYPE_INTEGER && reveals(scrubber, term->value));
    /* Of the variables, only plain settings stay: the rest may hold anything. */
    if (text_starts_with(term->key, "run.environment."))
        return !is_usual_variable(key.name) || strpbrk(term->value, "/@") ||
               strcasestr(key.name, "user") || strcasestr(key.name, "host") ||
               strcasestr(key.name, "job") || strcasestr(key.name, "addr");
    return key.definition->privacy < REVEALS_NOTHING ||
           text_is_one_of(term->key, "scheduler.scheduler_parameters.node_list "
                                     "scheduler.scheduler_parameters.qos data.settings.launch");
}

static void anonymise_terms(const struct anonymiser *anonymiser, terms_t *terms)
{
    terms_remove_if(terms, is_dropped, &anonymiser->scrubber);
    FOR_EACH (term, *terms) {
        struct key key;
        key_parse(term->key, &key);
        /* A launcher's options hold lists of hosts, in forms that no scrubber knows. */
        if (text_equal(term->key, "run.launcher"))
            term->value[strcspn(term->value, " ")] = '\0';
        bool is_number =
            type_accepts(TYPE_NUMBER, term->value) && !text_starts_with(term->key, "custom.");
        if (term->type == TYPE_TEXT && !is_number)
            scrub_in_place(anonymiser, &term->value);
    }
}

/* TAU and PerfStubs put source positions in names, as in "f [{/home/ann/f.c} {12}]". */
static void drop_folders(char *name)
{
    for (char *path = name; path && (path = strstr(path, "[{"));) {
        path += strlen("[{");
        const char *slash = memrchr(path, '/', strcspn(path, "}"));
        if (slash)
            memmove(path, slash + 1, strlen(slash + 1) + 1);
    }
}

static void copy_process(const struct profile *original, const struct member *member, void *context)
{
    struct anonymiser *anonymiser = context;
    struct profile *profile = (struct profile *)original;
    struct profile_process *process = &profile->process;
    sites_resolve_all(&anonymiser->run->sites, profile);

    rename_host(anonymiser, &process->host);
    process->pid = member - anonymiser->run->roster.members.items;
    process->birth = 0;
    if (member->is_extra)
        process->standing = STANDING_EXTRA;
    /* The record holds all the terms. */
    replace(&process->job_terms, NULL);
    replace(&process->node_terms, NULL);
    terms_free(&profile->job_terms);
    terms_free(&profile->node_terms);
    terms_free(&profile->terms);
    FOR_EACH (region, profile->regions) {
        drop_folders(region->name);
        drop_folders(region->series);
    }
    FOR_EACH (event, profile->events)
        drop_folders(event->name);
    FOR_EACH (module, profile->modules)
        scrub_in_place(anonymiser, &module->path);
    FOR_EACH (file, profile->files)
        replace(&file->path, scrub(&anonymiser->scrubber, base_name(file->path)));
    FOR_EACH (warning, profile->warnings)
        scrub_in_place(anonymiser, &warning->text);
    bool has_rank;
    if (!anonymiser->has_failed)
        anonymiser->has_failed =
            !copy_trace(process, anonymiser->run->path, anonymiser->target, anonymiser->error) ||
            !run_store(anonymiser->target, profile, &has_rank, anonymiser->error);
}

static bool write_copy(struct anonymiser *anonymiser)
{
    struct run *run = anonymiser->run;
    struct record *record = run_record(run);
    anonymiser->scrubber = scrubber_for(record);
    FOR_EACH (node, record->nodes)
        rename_host(anonymiser, &node->name);
    run_visit(run, copy_process, anonymiser);
    anonymise_terms(anonymiser, &record->terms);
    record->is_complete = true;
    FOR_EACH (site, run->sites.known.sites)
        scrub_in_place(anonymiser, &site->file);

    AUTO_FREE char *path = record_path(anonymiser->target);
    return !anonymiser->has_failed &&
           sites_store(&run->sites, anonymiser->target, anonymiser->error) &&
           record_write(record, path, anonymiser->error);
}

bool run_anonymise(struct run *run, const char *target, struct error *error)
{
    if (!run->has_final_record && !run_term(run, "run.job_completion_status"))
        return run_has_ranks(run, error);

    struct output_folder folder;
    if (!output_folder_open(&folder, target, error))
        return false;
    struct anonymiser anonymiser = {.run = run, .target = folder.temporary, .error = error};
    bool is_done = output_folder_close(&folder, write_copy(&anonymiser), error);
    scrubber_free(&anonymiser.scrubber);
    index_free(&anonymiser.hosts);
    return is_done;
}
