#include "model/enrich.h"

#include "metadata/collect.h"
#include "support/system.h"
#include "system/binary.h"
#include "system/program.h"
#include "system/revision.h"

#include <sys/stat.h>
#include <unistd.h>

#define TIME_LIMIT_NS (5 * NS_PER_SECOND)
#define CHECKSUM_BUDGET ((uint64_t)1 << 30)

void overlay_as_command(struct record *record, terms_t *terms)
{
    FOR_EACH (term, *terms)
        term->origin = FROM_COMMAND;
    record_overlay(record, terms);
    terms_free(terms);
}

static void add_missing_checksums(struct record *record, int64_t deadline_ns)
{
    uint64_t budget = CHECKSUM_BUDGET;
    const char *path;
    for (size_t i = 0; (path = terms_item(&record->terms, "run.input[].path", i)); i++) {
        struct stat status;
        if (terms_item(&record->terms, "run.input[].checksum", i) ||
            clock_ns(CLOCK_MONOTONIC) > deadline_ns || stat(path, &status))
            continue;
        AUTO_FREE char *modified = utc_text(ns_from_timespec(status.st_mtim));
        if (!text_equal(modified, terms_item(&record->terms, "run.input[].modified", i)))
            continue;
        AUTO_FREE char *sum = file_checksum(path, status.st_size, &budget);
        terms_add_item(&record->terms, "run.input[].checksum", i, sum);
    }
}

static void add_debug_information(const char *executable, int64_t deadline_ns, terms_t *terms)
{
    struct binary *binary = binary_open(executable, NULL);
    if (binary)
        binary_describe(binary, deadline_ns, terms);
    binary_close(binary);
}

static void add_revision(const char *executable, terms_t *terms)
{
    struct revision revision = revision_of(executable);
    if (revision.commit) {
        terms_add(terms, "application.version", revision.commit);
        terms_add(terms, "application.vcs.system", "git");
        terms_add(terms, "application.vcs.source", "work tree");
        terms_add(terms, "application.vcs.revision", revision.commit);
        terms_add(terms, "application.vcs.branch", revision.branch);
        terms_add(terms, "application.vcs.dirty", revision.dirty);
    }
    revision_free(&revision);
}

/* The library does not ask the name service, which may hang. */
static void add_names(const struct record *record, terms_t *terms)
{
    const char *location = terms_value(&record->terms, "data.location");
    struct stat status;
    /* An imported run was made by somebody else. */
    if (!text_equal(terms_value(&record->terms, "data.tool.name"), "Perigee") || !location ||
        stat(location, &status) || status.st_uid != getuid())
        return;
    if (!terms_value(&record->terms, "user.name"))
        terms_take(terms, "user.name", OUTPUT_OF("id", "-un"));
    if (!terms_value(&record->terms, "user.group"))
        terms_take(terms, "user.group", OUTPUT_OF("id", "-gn"));
}

void enrich_record(struct record *record, bool is_new)
{
    int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + TIME_LIMIT_NS;
    terms_t terms = {0};
    if (is_new) {
        collect_files(record, CHECKSUM_BUDGET, &terms);
        record_overlay(record, &terms);
        terms_free(&terms);
    }
    add_missing_checksums(record, deadline_ns);

    const char *executable = unchanged_executable(record);
    if (executable && !terms_item(&record->terms, "build.file[]", 0))
        add_debug_information(executable, deadline_ns, &terms);
    if (executable && !terms_value(&record->terms, "application.vcs.revision"))
        add_revision(executable, &terms);
    add_names(record, &terms);
    overlay_as_command(record, &terms);
}
