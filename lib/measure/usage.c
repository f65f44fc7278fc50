#include "measure/usage.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct page {
    char text[4096];
};

/* Once the first thread has ended, /proc/self has no memory figures; a running thread's does. */
static bool read_page(struct page *page, int64_t id, const char *file)
{
    if (id)
        snprintf(page->text, sizeof page->text, "/proc/self/task/%d/%s", (int)id, file);
    else
        snprintf(page->text, sizeof page->text, "/proc/thread-self/%s", file);
    int descriptor = open(page->text, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, page->text, sizeof page->text - 1);
    if (descriptor >= 0)
        close(descriptor);
    page->text[GREATER(length, 0)] = '\0';
    return length > 0;
}

/* The number after `skipped` blanks. */
static uint64_t field(const char *text, int skipped)
{
    while (text && skipped--)
        text = strchr(text + 1, ' ');
    return text ? strtoull(text, NULL, 10) : 0;
}

/* From a line such as "name   :   12". False if there is none. */
static bool store_labelled(uint64_t *place, const struct page *page, const char *label)
{
    const char *line = strstr(page->text, label), *colon = line ? strchr(line, ':') : NULL;
    if (colon)
        STORE(*place, field(colon + 1, 0));
    return colon != NULL;
}

static void read_thread(struct image_usage *usage)
{
    const int64_t id = LOAD(usage->id);
    struct page page;
    uint64_t known = LOAD(usage->known);
    if (!id)
        return;
    /* A kernel without scheduler statistics gives zeros. */
    if (read_page(&page, id, "schedstat") && field(page.text, 2)) {
        STORE(usage->cpu_ns, field(page.text, 0));
        STORE(usage->delay_ns, field(page.text, 1));
        known |= USAGE_TIMES;
    }
    if (read_page(&page, id, "stat")) {
        STORE(usage->minor_faults, field(strrchr(page.text, ')'), 8));
        STORE(usage->major_faults, field(strrchr(page.text, ')'), 10));
        known |= USAGE_FAULTS;
    }
    if (read_page(&page, id, "sched") &&
        store_labelled(&usage->migrations, &page, "\nse.nr_migrations"))
        known |= USAGE_MIGRATIONS;
    if ((store_labelled(&usage->voluntary, &page, "\nnr_voluntary_switches") &&
         store_labelled(&usage->involuntary, &page, "\nnr_involuntary_switches")) ||
        (read_page(&page, id, "status") &&
         store_labelled(&usage->voluntary, &page, "\nvoluntary_ctxt") &&
         store_labelled(&usage->involuntary, &page, "\nnonvoluntary_ctxt")))
        known |= USAGE_SWITCHES;
    STORE(usage->known, known);
}

void usage_start(struct thread_state *thread, pid_t id)
{
    thread->usage =
        record_create(&thread->cursor, IMAGE_USAGE, sizeof *thread->usage, FROM_RESERVE);
    if (thread->usage) {
        thread->usage->id = id;
        record_publish(&thread->cursor, thread->usage);
    }
}

void usage_stop(struct thread_state *thread)
{
    if (!thread->usage)
        return;
    read_thread(thread->usage);
    STORE(thread->usage->id, 0); /* which another thread may get */
}

static void update_record(uint32_t thread, const struct image_record *record, void *unused)
{
    (void)thread, (void)unused;
    if (record->type == IMAGE_USAGE)
        read_thread((struct image_usage *)record);
}

void usage_update(void)
{
    arena_visit(update_record, NULL);
    usage_resident_kib();
}

uint64_t usage_first_delay_ns(void)
{
    struct page page;
    return read_page(&page, getpid(), "schedstat") ? field(page.text, 1) : 0;
}

uint64_t usage_resident_kib(void)
{
    struct page page;
    uint64_t resident = 0;
    if (read_page(&page, 0, "status")) {
        store_labelled(&image_header->peak_resident_kib, &page, "\nVmHWM");
        store_labelled(&resident, &page, "\nVmRSS");
    }
    return resident;
}
