/* Writing an import as a run directory. */
#include "format/record_xml.h"
#include "formats/builder_state.h"
#include "run/directory.h"
#include "run/record.h"
#include "system/output.h"

#include <inttypes.h>

/* Takes a path within the run "", and frees it and the contents. */
static bool add_file(struct output_folder *folder, char *path, struct buffer contents,
                     struct error *error)
{
    bool is_added = output_folder_add(folder, path + 1, &contents, error);
    free(contents.bytes);
    free(path);
    return is_added;
}

/* A record is assembled as if Perigee had measured the run. These terms would then be made up. */
static const struct {
    enum lack lack;
    const char *keys;
} unfounded[] = {
    {LACKS_STATUS, "run.job_completion_status run.exit_code"},
    {LACKS_HOST, "system.machine run.processes_per_node"},
    {LACKS_START, "run.start run.end"},
    {LACKS_DETAILS, "data.clock " RANK_LIST ".pid"},
};

static bool is_unfounded(const struct term *term, const void *first_profile)
{
    const struct profile *profile = first_profile;
    for (size_t i = 0; i < COUNT_OF(unfounded); i++)
        if (profile->process.lacks & unfounded[i].lack &&
            text_is_one_of(term->key, unfounded[i].keys))
            return !terms_value(&profile->terms, term->key) ||
                   (text_starts_with(term->key, RANK_LIST) && text_equal(term->value, "0"));
    return false;
}

static void describe_place(struct record *record, const struct import *import, const char *path)
{
    AUTO_FREE char *here = realpath(".", NULL);
    AUTO_FREE char *location = absolute_path(here ? here : "", path);
    terms_t terms = {0};
    if (import->profiles.count) {
        terms_add(&terms, "run.name", base_name(location));
        terms_add(&terms, "data.location", location);
    }
    terms_take(&terms, "data.note", strings_join(&import->notes, "; "));
    record_overlay(record, &terms);
    terms_free(&terms);
}

static bool add_profiles(struct import *import, struct output_folder *folder, struct error *error)
{
    /* The record's run.id is derived from this, so the same files always give the same one. */
    struct buffer launch = {0};
    buffer_printf(&launch, "import %016" PRIx64 "\n", import->identity);
    if (!add_file(folder, launch_path(""), launch, error) ||
        (import->sites.sites.count &&
         !add_file(folder, symbols_path(""), tables_pack(&site_file_layout, &import->sites),
                   error)))
        return false;
    FOR_EACH (profile, import->profiles)
        if (!add_file(folder, rank_profile_path("", profile->process.rank), profile_pack(profile),
                      error))
            return false;

    struct assembly *assembly = assembly_start(folder->temporary);
    FOR_EACH (profile, import->profiles)
        assembly_add(assembly, profile, false, PROCESS_GONE);
    record_free(&import->record);
    import->record = assembly_finish(assembly);
    terms_remove_if(&import->record.terms, is_unfounded, import->profiles.items);
    return true;
}

static bool add_record(struct import *import, struct output_folder *folder, struct error *error)
{
    describe_place(&import->record, import, folder->path);
    import->record.is_complete = true;
    struct buffer xml = {0};
    if (record_to_xml(&import->record, &xml, error))
        return add_file(folder, record_path(""), xml, error);
    free(xml.bytes);
    return false;
}

bool import_write(struct import *import, const char *path, struct error *error)
{
    struct output_folder folder;
    if (!output_folder_open(&folder, path, error))
        return false;
    bool is_good = (!import->profiles.count || add_profiles(import, &folder, error)) &&
                   add_record(import, &folder, error);
    return output_folder_close(&folder, is_good, error);
}
