#include "measure/usage.h"

#include "parts/usage.h"
#include "support/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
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

/* ---- Readings ---- */

/* clang-format off */
#define FIGURES(X) \
    X(cpu_ns, TIMES) X(delay_ns, TIMES) X(voluntary, SWITCHES) X(involuntary, SWITCHES) \
    X(migrations, MIGRATIONS) X(minor_faults, FAULTS) X(major_faults, FAULTS)
/* clang-format on */

static void read_times(struct image_usage *reading)
{
    struct page page;
    /* A kernel without scheduler statistics gives zeros. */
    if (read_page(&page, reading->id, "schedstat") && field(page.text, 2)) {
        reading->cpu_ns = field(page.text, 0);
        reading->delay_ns = field(page.text, 1);
        reading->known |= USAGE_TIMES;
    }
}

/* One system call, in place of a file or two. */
static bool read_own_counts(struct image_usage *reading)
{
    struct rusage own;
    if (reading->id != syscall(SYS_gettid) || getrusage(RUSAGE_THREAD, &own))
        return false;
    reading->voluntary = (uint64_t)own.ru_nvcsw;
    reading->involuntary = (uint64_t)own.ru_nivcsw;
    reading->minor_faults = (uint64_t)own.ru_minflt;
    reading->major_faults = (uint64_t)own.ru_majflt;
    reading->known |= USAGE_SWITCHES | USAGE_FAULTS;
    return true;
}

static struct image_usage reading_of(int64_t id)
{
    struct image_usage reading = {.id = id};
    struct page page;
    read_times(&reading);
    if (!read_own_counts(&reading) && read_page(&page, id, "stat")) {
        reading.minor_faults = field(strrchr(page.text, ')'), 8);
        reading.major_faults = field(strrchr(page.text, ')'), 10);
        reading.known |= USAGE_FAULTS;
    }
    if (read_page(&page, id, "sched") &&
        store_labelled(&reading.migrations, &page, "\nse.nr_migrations"))
        reading.known |= USAGE_MIGRATIONS;
    if (!(reading.known & USAGE_SWITCHES) &&
        ((store_labelled(&reading.voluntary, &page, "\nnr_voluntary_switches") &&
          store_labelled(&reading.involuntary, &page, "\nnr_involuntary_switches")) ||
         (read_page(&page, id, "status") &&
          store_labelled(&reading.voluntary, &page, "\nvoluntary_ctxt") &&
          store_labelled(&reading.involuntary, &page, "\nnonvoluntary_ctxt"))))
        reading.known |= USAGE_SWITCHES;
    return reading;
}

/* ---- The baseline ---- */

/* The kernel's account goes on through exec, but the profile starts when the library is loaded. */
static struct image_usage at_load;
static uint64_t children_cpu_us_at_load;

static uint64_t children_cpu_us(void)
{
    struct rusage children;
    return getrusage(RUSAGE_CHILDREN, &children) ? 0 : cpu_us_in(&children);
}

/* The recorder may start before this constructor has its turn. */
__attribute__((constructor)) static void take_baseline(void)
{
    if (at_load.id)
        return;
    const int saved_errno = errno;
    at_load = reading_of(getpid());
    children_cpu_us_at_load = children_cpu_us();
    errno = saved_errno;
}

/* Other threads, and a forked child, have accounts of their own. */
static const struct image_usage *baseline_of(int64_t id)
{
    static const struct image_usage none;
    return id == at_load.id ? &at_load : &none;
}

/* ---- Records ---- */

static void read_thread(struct image_usage *usage)
{
    const int64_t id = LOAD(usage->id);
    if (!id)
        return;
    const struct image_usage now = reading_of(id), *before = baseline_of(id);
#define X(figure, part)           \
    if (now.known & USAGE_##part) \
        STORE(usage->figure, EXCESS(now.figure, before->figure));
    FIGURES(X)
#undef X
    STORE(usage->known, LOAD(usage->known) | now.known);
}

void usage_start(struct thread_state *thread, pid_t id)
{
    take_baseline();
    if (id == at_load.id)
        STORE(image_header->earlier_children_cpu_us, children_cpu_us_at_load);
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
    const uint64_t children = children_cpu_us();
    STORE(image_header->children_cpu_us, EXCESS(children, image_header->earlier_children_cpu_us));
}

uint64_t usage_first_delay_ns(void)
{
    struct image_usage now = {.id = getpid()};
    read_times(&now);
    return EXCESS(now.delay_ns, baseline_of(now.id)->delay_ns);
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
