#include "commands/commands.h"

#include "compile/stamping.h"
#include "system/program.h"
#include "system/supervise.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int cannot_run(const char *compiler, int cause)
{
    say("cannot run %s: %s", compiler, strerror(cause));
    return status_of_failed_exec(cause);
}

static void stamp_objects(const char *compiler, const struct compilation *compilation,
                          const char *folder)
{
    FOR_EACH (source, compilation->sources) {
        struct buffer note = stamp_make(compiler, compilation, *source);
        AUTO_FREE char *object = object_of(compilation, *source);
        stamp_object(&note, object, folder);
        free(note.bytes);
    }
}

static int cc_main(const struct arguments *arguments)
{
    char *const *words = arguments->operands.items;
    size_t count = arguments->operands.count, first = 0;
    while (first + 1 < count && words[first + 1][0] != '-' &&
           text_is_one_of(base_name(words[first]), "ccache sccache distcc icecc"))
        first++;
    const char *compiler = words[first], *temporaries = getenv("TMPDIR");
    struct compilation compilation = compilation_of(words + first + 1, count - first - 1);
    AUTO_FREE char *folder =
        text_format("%s/perigee-cc-XXXXXX", temporaries && *temporaries ? temporaries : "/tmp");
    /* With the stamp among its inputs, the compiler would complain in other words. */
    FOR_EACH (source, compilation.sources)
        if (access(*source, F_OK))
            compilation.step = STEP_NOTHING;
    if (compilation.step == STEP_NOTHING || !mkdtemp(folder)) {
        compilation_free(&compilation);
        execvp(words[0], words);
        return cannot_run(words[0], errno);
    }

    strings_t command = {0};
    FOR_EACH (word, arguments->operands)
        strings_add(&command, *word);
    AUTO_FREE char *stamp = NULL;
    if (compilation.step == STEP_LINK) {
        struct buffer note = stamp_make(compiler, &compilation, NULL);
        stamp = stamp_as_object(&note, compiler, &compilation, folder);
        free(note.bytes);
    }
    /* Handed to the linker, it is not taken for a source when the command has -x. */
    if (stamp) {
        strings_add(&command, "-Xlinker");
        strings_add(&command, stamp);
    }
    ARRAY_ADD(command);

    struct child child;
    int cause = child_start(&child, command.items, NULL, NULL);
    int status = cause ? 0 : child_wait(&child);
    if (!cause && status == 0 && compilation.step == STEP_COMPILE)
        stamp_objects(compiler, &compilation, folder);
    if (stamp)
        unlink(stamp);
    rmdir(folder);
    strings_free(&command);
    compilation_free(&compilation);
    if (cause)
        return cannot_run(words[0], cause);
    end_like(status);
}

static const struct command_option options[] = {{0}};

const struct command cc_command = {
    .name = "cc",
    .summary = "Run a compiler, and stamp the build's flags, time and revision into its output",
    .operands = "COMPILER ARGUMENT...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .runs_a_program = true,
    .options = options,
    .main = cc_main,
};
