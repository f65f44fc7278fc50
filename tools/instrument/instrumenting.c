#include "instrument/instrumenting.h"

#include "instrument/exclusions.h"
#include "support/files.h"
#include "system/program.h"

#include <elf.h>
#include <string.h>

bool instrumenting_start(struct instrumenting *instrumenting, const char *filter_path,
                         struct error *error)
{
    *instrumenting = (struct instrumenting){0};
    if (!filter_path)
        return true;
    if (!filter_read(filter_path, &instrumenting->filter, error))
        return false;
    AUTO_FREE char *text = filter_text(&instrumenting->filter);
    struct buffer *note = &instrumenting->note;
    Elf64_Nhdr header = {sizeof FILTER_NOTE_OWNER, (Elf64_Word)strlen(text), FILTER_NOTE_TYPE};
    _Static_assert(sizeof FILTER_NOTE_OWNER % 4 == 0, "the owner needs no padding");
    buffer_add_bytes(note, &header, sizeof header);
    buffer_add_bytes(note, FILTER_NOTE_OWNER, sizeof FILTER_NOTE_OWNER);
    buffer_add(note, text);
    while (note->length % 4)
        buffer_add_char(note, '\0');
    return true;
}

void instrumenting_free(struct instrumenting *instrumenting)
{
    filter_free(&instrumenting->filter);
    free(instrumenting->note.bytes);
}

static bool is_gcc(const char *compiler)
{
    AUTO_FREE char *version = OUTPUT_OF((char *)compiler, "--version");
    return version && strstr(version, "Free Software Foundation");
}

static void add_compiling_flags(strings_t *flags, const struct filter *filter, const char *compiler,
                                const struct compilation *compilation, const char *folder)
{
    bool is_wanted = !compilation->sources.count && compilation->step == STEP_COMPILE;
    FOR_EACH (source, compilation->sources)
        is_wanted |= filter_keeps_file(filter, *source);
    if (!is_wanted)
        return;
    strings_add(flags, "-finstrument-functions");
    if (!is_gcc(compiler))
        return;
    /* The inline functions of the standard library would drown the program's own. */
    strings_add(flags, "-finstrument-functions-exclude-file-list=/usr/include/,/include/c++/,"
                       "/lib/gcc/");
    AUTO_FREE char *list = folder && filter_has_names(filter)
                               ? gcc_exclusions(filter, compiler, compilation, flags, folder)
                               : NULL;
    if (list && *list)
        *ARRAY_ADD(*flags) = text_format("-finstrument-functions-exclude-function-list=%s", list);
}

static void add_for_linker(strings_t *flags, const char *word)
{
    strings_add(flags, "-Xlinker");
    strings_add(flags, word);
}

static void add_linking_flags(strings_t *flags, const struct compilation *compilation)
{
    AUTO_FREE char *libraries = installed_library_folder();
    bool is_static = strings_contain(&compilation->flags, "-static") ||
                     strings_contain(&compilation->flags, "-static-pie");
    strings_add(flags, "-Wl,--wrap=longjmp,--wrap=_longjmp,--wrap=siglongjmp,--wrap=__longjmp_chk,"
                       "--undefined=__wrap_longjmp");
    /* A static C++ library would ask for the wrapper after the linker has passed it. */
    if (!is_static && !strings_contain(&compilation->flags, "-static-libstdc++"))
        strings_add(flags, "-Wl,--wrap=__cxa_begin_catch");
    AUTO_FREE char *jumps = text_format("%s/libperigee-jumps.a", libraries);
    AUTO_FREE char *recorder = text_format("%s/libperigee.%s", libraries, is_static ? "a" : "so");
    add_for_linker(flags, jumps);
    add_for_linker(flags, recorder);
    if (is_static) {
        strings_add(flags, "-lz");
        strings_add(flags, "-lm");
    } else {
        add_for_linker(flags, "-rpath");
        add_for_linker(flags, libraries);
    }
}

void add_instrumenting_flags(strings_t *command, const struct instrumenting *instrumenting,
                             const char *compiler, const struct compilation *compilation,
                             const char *folder)
{
    strings_t flags = {0};
    add_compiling_flags(&flags, &instrumenting->filter, compiler, compilation, folder);
    if (compilation->step == STEP_LINK)
        add_linking_flags(&flags, compilation);
    FOR_EACH (flag, flags)
        strings_add(command, *flag);
    strings_free(&flags);
}
