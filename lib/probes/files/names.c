#include "probes/files/names.h"

#include "measure/process.h"
#include "measure/regions.h"
#include "measure/thread.h"
#include "metadata/secrets.h"
#include "probes/files/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_FILES = 4096,
    /* Of files that are named before they are opened, so that a search leaves room for the rest. */
    MOST_UNOPENED = MOST_FILES / 2,
    KEPT_DESCRIPTORS = 1 << 16,
    NOT_OPEN = UINT16_MAX, /* in place of a file */
};

static struct {
    pthread_mutex_t lock; /* over all but the reading of `records` */
    uint32_t count, unopened;
    struct map by_path;
} files = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct image_file_name *records[FILE_OTHER + 1 + MOST_FILES];
/* Not on the stack, which in a signal handler may be tiny. */
static char path_room[2 * PATH_MAX];

/* A file's number plus one; 0 if it is not known. */
static uint16_t descriptors[KEPT_DESCRIPTORS];
static unsigned descriptor_bound;

/* ---- From paths to numbers ---- */

struct image_file_name *file_numbered(uint32_t number)
{
    return LOAD_ACQUIRE(records[number]);
}

static struct image_file_name *create_record(uint32_t number, const char *path,
                                             enum urgency urgency)
{
    size_t size = strlen(path) + 1;
    struct cursor *cursor = arena_lock_shared();
    struct image_file_name *record =
        record_create(cursor, IMAGE_FILE, sizeof *record + size, urgency);
    if (record) {
        record->number = number;
        memcpy(record->path, path, size);
        record_publish(cursor, record);
        STORE_RELEASE(records[number], record);
    }
    arena_unlock_shared();
    return record;
}

static uint32_t find_other(void)
{
    return records[FILE_OTHER] || create_record(FILE_OTHER, OTHER_FILES, FROM_RESERVE) ? FILE_OTHER
                                                                                       : NO_FILE;
}

uint32_t file_other(void)
{
    pthread_mutex_lock(&files.lock);
    uint32_t number = find_other();
    pthread_mutex_unlock(&files.lock);
    return number;
}

static uint32_t find_file(char *path, bool is_open)
{
    mask_name(path);
    size_t length = strlen(path);
    uint64_t hash = name_hash(path, length);
    struct image_file_name *record;
    /* Another path with the same hash is at the next. */
    for (; (record = map_find(&files.by_path, hash, length)); hash++)
        if (strcmp(record->path, path) == 0)
            return record->number;
    if (files.count < MOST_FILES && (is_open || files.unopened < MOST_UNOPENED))
        record = create_record(FILE_OTHER + 1 + files.count, path, WITHIN_LIMIT);
    if (!record)
        return find_other();
    files.count++;
    files.unopened += !is_open;
    perigee_core_map_add(&files.by_path, hash, length, record);
    return record->number;
}

static bool is_in(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

/* /dev/shm holds ordinary files, and /dev/zero is where benchmarks get their data. */
bool perigee_core_may_be_file(const char *path)
{
    if (is_in(path, "/dev"))
        return is_in(path, "/dev/shm") || is_in(path, "/dev/zero");
    return !is_in(path, "/proc") && !is_in(path, "/sys");
}

/* ---- From descriptors and relative paths to whole ones, in `path_room` ---- */

static bool read_descriptor_path(int descriptor)
{
    static const char folder[] = "/proc/thread-self/fd/";
    char link[sizeof folder + 10], *start = link + sizeof link - 1;
    *start = '\0';
    do
        *--start = (char)('0' + descriptor % 10);
    while (descriptor /= 10);
    for (size_t i = strlen(folder); i > 0;)
        *--start = folder[--i];
    ssize_t length = readlink(start, path_room, PATH_MAX - 1);
    path_room[GREATER(length, 0)] = '\0';
    return *path_room == '/';
}

/* fstat would have a parallel file system ask its servers for the size. */
static bool read_type(int descriptor, struct stat *status)
{
    struct statx brief;
    if (statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_NLINK, &brief))
        return errno != EBADF && fstat(descriptor, status) == 0;
    *status = (struct stat){.st_mode = brief.stx_mode, .st_nlink = brief.stx_nlink};
    return true;
}

static uint32_t ask_about(int descriptor)
{
    static const char deleted[] = " (deleted)";
    struct stat status;
    if (!read_type(descriptor, &status))
        return NOT_OPEN;
    if (S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode))
        return NO_FILE;
    if (!read_descriptor_path(descriptor))
        return S_ISREG(status.st_mode) ? find_other() : NO_FILE;
    if (!status.st_nlink && text_ends_with(path_room, deleted))
        path_room[strlen(path_room) - strlen(deleted)] = '\0';
    bool is_file = perigee_core_may_be_file(path_room) && !text_starts_with(path_room, "/memfd:");
    return is_file ? find_file(path_room, true) : NO_FILE;
}

/* By its text alone: to ask the file system would add to the load that is being measured. */
static bool make_absolute(int directory, const char *path)
{
    if (*path == '/')
        strcpy(path_room, "/");
    else if (directory == AT_FDCWD ? syscall(SYS_getcwd, path_room, PATH_MAX) < 0
                                   : directory < 0 || !read_descriptor_path(directory))
        return false;
    if (*path_room != '/' || strnlen(path, PATH_MAX) == PATH_MAX)
        return false;
    char *end = path_room[1] ? strchr(path_room, '\0') : path_room;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length == 2 && memcmp(path, "..", 2) == 0) {
            while (end > path_room && *--end != '/')
                continue;
        } else if (length > 1 || (length && *path != '.')) {
            *end++ = '/';
            end = mempcpy(end, path, length);
        }
    }
    end[end == path_room] = '\0';
    return true;
}

static NEVER_INLINE uint32_t learn_descriptor(unsigned descriptor)
{
    if (!process_is_recording())
        return NO_FILE;
    struct setup setup;
    setup_begin(&setup, thread_if_attached());
    pthread_mutex_lock(&files.lock);
    *path_room = '\0';
    uint32_t file = ask_about((int)descriptor);
    /* Perigee's threads read /proc with descriptors of their own, which have the same numbers. */
    if (file != NOT_OPEN && descriptor < KEPT_DESCRIPTORS && !is_in(path_room, "/proc")) {
        STORE(descriptor_bound, GREATER(descriptor_bound, descriptor + 1));
        STORE(descriptors[descriptor], (uint16_t)(file + 1));
    }
    pthread_mutex_unlock(&files.lock);
    setup_end(&setup);
    return file == NOT_OPEN ? NO_FILE : file;
}

uint32_t perigee_core_file_of(int descriptor)
{
    if (descriptor < 0)
        return NO_FILE;
    uint32_t known = descriptor < KEPT_DESCRIPTORS ? LOAD(descriptors[descriptor]) : 0;
    return LIKELY(known) ? known - 1 : learn_descriptor((unsigned)descriptor);
}

void perigee_core_forget_descriptors(unsigned first, unsigned last)
{
    for (unsigned bound = LOAD(descriptor_bound); first <= last && first < bound; first++)
        STORE(descriptors[first], 0);
}

uint32_t perigee_core_file_at(int directory, const char *path)
{
    struct setup setup;
    setup_begin(&setup, thread_if_attached());
    pthread_mutex_lock(&files.lock);
    uint32_t file = !make_absolute(directory, path)       ? find_other()
                    : perigee_core_may_be_file(path_room) ? find_file(path_room, false)
                                                          : NO_FILE;
    pthread_mutex_unlock(&files.lock);
    setup_end(&setup);
    return file;
}
