#include "measure/proc.h"

#include "measure/arena.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Once the first thread has ended, /proc/self has no memory figures; a running thread's does. */
bool proc_read(struct proc_page *page, int64_t id, const char *file)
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

uint64_t proc_field(const char *text, int skipped)
{
    while (text && skipped--)
        text = strchr(text + 1, ' ');
    return text ? strtoull(text, NULL, 10) : 0;
}

bool proc_store_labelled(uint64_t *place, const struct proc_page *page, const char *label)
{
    const char *line = strstr(page->text, label), *colon = line ? strchr(line, ':') : NULL;
    if (colon)
        STORE(*place, proc_field(colon + 1, 0));
    return colon != NULL;
}

uint64_t proc_resident_kib(void)
{
    struct proc_page page;
    uint64_t resident = 0;
    if (proc_read(&page, 0, "status")) {
        proc_store_labelled(&image_header->peak_resident_kib, &page, "\nVmHWM");
        proc_store_labelled(&resident, &page, "\nVmRSS");
    }
    return resident;
}
