#include "measure/warn.h"

#include "measure/arena.h"
#include "measure/process.h"
#include "measure/thread.h"
#include "metadata/secrets.h"
#include "run/claims.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_WARNINGS = 50,
    LONGEST_WARNING = 1024
};

static struct stat standard_error;
static uint64_t given[MOST_WARNINGS]; /* hashes */
static uint32_t given_count;
static char *postponed;

void warn_note_standard_error(void)
{
    fstat(STDERR_FILENO, &standard_error);
}

static void say_text(void *text)
{
    say("%s", (const char *)text);
}

void tell(const char *text)
{
    struct stat now;
    if (fstat(STDERR_FILENO, &now) == 0 && now.st_dev == standard_error.st_dev &&
        now.st_ino == standard_error.st_ino)
        guard_memory(say_text, (void *)text);
}

/* Ranks agree through the run directory on who speaks. Where that fails, rank 0 does. */
static void tell_once_in_job(void *text)
{
    const char *run = process_run();
    enum creation claim = run ? run_claim_message(run, text) : NOT_CREATED;
    if (claim == CREATED || (claim == NOT_CREATED && LOAD(image_header->rank) == 0))
        tell(text);
}

static void give(const char *text)
{
    uint64_t hash = hash_text(text);
    for (size_t i = 0; i < MOST_WARNINGS; i++)
        if (LOAD(given[i]) == hash)
            return;
    if (LOAD(given_count) > MOST_WARNINGS)
        return;
    uint32_t number = __atomic_fetch_add(&given_count, 1, __ATOMIC_RELAXED);
    if (number < MOST_WARNINGS)
        STORE(given[number], hash);
    else
        text = "there are more warnings, which are left out";
    arena_add_text(IMAGE_WARNING, number, 0, text, strlen(text), "");
    guard_memory(tell_once_in_job, (void *)text);
}

void warn(const char *pattern, ...)
{
    char text[LONGEST_WARNING];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    mask_name(text);
    give(text);
}

bool is_first_disk_trouble(void)
{
    static bool has_had_any;
    return !__atomic_exchange_n(&has_had_any, true, __ATOMIC_RELAXED);
}

void warn_of_disk(const char *cause, const char *consequence)
{
    if (is_first_disk_trouble())
        warn("%s; %s", cause, consequence);
}

void warn_later(char *text)
{
    free(__atomic_exchange_n(&postponed, text, __ATOMIC_ACQ_REL));
}

void warn_forget(void)
{
    memset(given, 0, sizeof given);
    given_count = 0;
}

void warn_of_trouble(void)
{
    char *news = LOAD(postponed) ? __atomic_exchange_n(&postponed, NULL, __ATOMIC_ACQUIRE) : NULL;
    if (news) {
        give(news);
        free(news);
    }
    const char *cause = arena_take_trouble();
    if (!cause)
        return;
    struct error error;
    fail(&error, "cannot write the live image in %s: %s", process_run(), cause);
    warn_of_disk(error.text, "measuring goes on in memory, which is lost if the program crashes or "
                             "its profile finds no room");
}

void perigee_core_warn(const char *text)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return;
    struct setup setup;
    setup_begin(&setup, thread);
    give(text);
    setup_end(&setup);
}
