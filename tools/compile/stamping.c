#include "compile/stamping.h"

#include "metadata/secrets.h"
#include "metadata/stamp.h"
#include "support/files.h"
#include "support/system.h"
#include "system/program.h"
#include "system/revision.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static void add_field(struct buffer *fields, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    buffer_printf(fields, "%s=%s", name, value);
    buffer_add_char(fields, '\0');
}

/* A reproducible build asks for its time to be used, and for nothing of the host to get in. */
static void add_circumstances(struct buffer *fields)
{
    int64_t epoch;
    bool is_reproducible = parse_signed(getenv("SOURCE_DATE_EPOCH"), &epoch) && epoch >= 0 &&
                           epoch < INT64_MAX / NS_PER_SECOND;
    AUTO_FREE char *time =
        utc_text(is_reproducible ? epoch * NS_PER_SECOND : clock_ns(CLOCK_REALTIME));
    AUTO_FREE char *to_the_second = text_format("%.*sZ", (int)strcspn(time, "."), time);
    add_field(fields, "time", to_the_second);
    struct utsname names;
    if (uname(&names))
        return;
    AUTO_FREE char *os =
        text_format("%s %s", names.sysname, is_reproducible ? names.machine : names.release);
    add_field(fields, "os", os);
    add_field(fields, "host", is_reproducible ? NULL : names.nodename);
}

static void add_revision(struct buffer *fields, const char *file)
{
    struct revision revision = revision_of(file);
    add_field(fields, "revision", revision.commit);
    add_field(fields, "branch", revision.branch);
    add_field(fields, "dirty", revision.dirty);
    revision_free(&revision);
}

static void add_path(struct buffer *fields, const char *name, const char *path)
{
    AUTO_FREE char *whole = getenv("SOURCE_DATE_EPOCH") ? NULL : realpath(path, NULL);
    add_field(fields, name, whole ? whole : path);
}

/* -lname is a static library if a folder of -L has only that kind. */
static void add_libraries(struct buffer *fields, const struct compilation *compilation)
{
    FOR_EACH (library, compilation->libraries)
        add_path(fields, "library", *library);
    FOR_EACH (name, compilation->flags) {
        FOR_EACH (folder, compilation->flags) {
            if (!text_starts_with(*name, "-l") || !text_starts_with(*folder, "-L"))
                continue;
            AUTO_FREE char *shared = text_format("%s/lib%s.so", *folder + 2, *name + 2);
            AUTO_FREE char *archive = text_format("%s/lib%s.a", *folder + 2, *name + 2);
            if (file_exists(archive) &&
                (!file_exists(shared) || strings_contain(&compilation->flags, "-static")))
                add_path(fields, "library", archive);
        }
    }
}

static void pad(struct buffer *note)
{
    while (note->length % 4)
        buffer_add_char(note, '\0');
}

struct buffer stamp_make(const char *compiler, const struct compilation *compilation,
                         const char *only_source)
{
    struct buffer fields = {0}, note = {0};
    AUTO_FREE char *version = OUTPUT_OF((char *)compiler, "--version");
    AUTO_FREE char *flags = mask_command(compilation->flags.items, compilation->flags.count);
    if (version)
        version[strcspn(version, "\n")] = '\0';
    add_field(&fields, "compiler", base_name(compiler));
    add_field(&fields, "version", version);
    add_field(&fields, "flags", flags);
    add_circumstances(&fields);
    FOR_EACH (source, compilation->sources) {
        if (only_source && *source != only_source)
            continue;
        add_path(&fields, "file", *source);
        add_field(&fields, "language", language_of_file(*source));
    }
    /* A mere link is left to its objects' revision: the build tree may lie in another repository.
     */
    if (compilation->sources.count)
        add_revision(&fields, only_source ? only_source : compilation->sources.items[0]);
    if (compilation->step == STEP_LINK)
        add_libraries(&fields, compilation);

    Elf64_Nhdr header = {sizeof STAMP_OWNER, (Elf64_Word)fields.length, STAMP_TYPE};
    buffer_add_bytes(&note, &header, sizeof header);
    buffer_add_bytes(&note, STAMP_OWNER, sizeof STAMP_OWNER);
    pad(&note);
    buffer_add_bytes(&note, fields.bytes, fields.length);
    pad(&note);
    free(fields.bytes);
    return note;
}

char *stamp_as_object(const struct buffer *note, const char *compiler,
                      const struct compilation *compilation, const char *folder)
{
    struct buffer assembly = {0};
    buffer_add(&assembly, ".section .note.GNU-stack,\"\",%progbits\n.section " STAMP_SECTION
                          ",\"a\",%note\n.balign 4");
    for (size_t i = 0; i < note->length; i++)
        buffer_printf(&assembly, i % 32 ? ",%u" : "\n.byte %u", (unsigned char)note->bytes[i]);
    buffer_add(&assembly, "\n");
    AUTO_FREE char *source = text_format("%s/stamp.s", folder);
    AUTO_FREE char *object = text_format("%s/stamp.o", folder);
    struct error ignored;
    bool is_written = file_replace(source, assembly.bytes, assembly.length, &ignored);
    free(assembly.bytes);

    /* It must be for the same machine as the rest. */
    ARRAY(char *) command = {0};
    const char *const words[] = {compiler, "-c", source, "-o", object};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        *ARRAY_ADD(command) = (char *)words[i];
    FOR_EACH (flag, compilation->flags)
        if (text_is_one_of(*flag, "-m32 -m64 -mx32") || text_starts_with(*flag, "--target=") ||
            text_equal(*flag, "-target") ||
            (flag > compilation->flags.items && text_equal(flag[-1], "-target")))
            *ARRAY_ADD(command) = *flag;
    ARRAY_ADD(command);
    AUTO_FREE char *output = is_written ? program_output(command.items) : NULL;
    ARRAY_FREE(command);
    unlink(source);
    return output && file_exists(object) ? text_copy(object) : NULL;
}

void stamp_object(const struct buffer *note, const char *object, const char *folder)
{
    struct stat status;
    struct error ignored;
    AUTO_FREE char *contents = text_format("%s/stamp", folder);
    if (lstat(object, &status) || !S_ISREG(status.st_mode) ||
        !file_replace(contents, note->bytes, note->length, &ignored))
        return;
    /* objcopy aligns only a section that is there already, hence two steps. */
    AUTO_FREE char *section = text_format(STAMP_SECTION "=%s", contents);
    AUTO_FREE char *input = absolute_path(".", object);
    AUTO_FREE char *stamped = text_format("%s.%d.tmp", input, (int)getpid());
    AUTO_FREE char *added = OUTPUT_OF("objcopy", "--add-section", section, "--set-section-flags",
                                      STAMP_SECTION "=alloc,load,readonly,data", input, stamped);
    AUTO_FREE char *aligned =
        added ? OUTPUT_OF("objcopy", "--set-section-alignment", STAMP_SECTION "=4", stamped) : NULL;
    if (!aligned || rename(stamped, object))
        unlink(stamped);
    unlink(contents);
}
