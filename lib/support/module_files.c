/* Which file a module came from, whatever name it was opened by. */
#include "support/modules.h"

#include "support/files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Its room is small, since a signal handler's stack may be. */
struct reader {
    long descriptor, used, length;
    char bytes[256];
};

/* 0 at the end. By direct system calls, which no wrapper takes for the program's. */
static char next_byte(struct reader *reader)
{
    if (reader->used >= reader->length) {
        reader->length = syscall(SYS_read, reader->descriptor, reader->bytes, sizeof reader->bytes);
        reader->used = 0;
    }
    return reader->length > 0 ? reader->bytes[reader->used++] : '\0';
}

static uintptr_t read_hexadecimal(struct reader *reader, char terminator)
{
    uintptr_t value = 0;
    for (char digit; (digit = next_byte(reader)) && digit != terminator;)
        value = 16 * value + (uintptr_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return value;
}

/* Takes the rest of a line, and gives the length of its path, which begins at the first slash. */
static size_t read_path(struct reader *reader, char *path, size_t size)
{
    size_t length = 0;
    for (char byte; (byte = next_byte(reader)) && byte != '\n';) {
        if (!length && byte != '/')
            continue;
        if (length < size)
            path[length] = byte;
        length++;
    }
    return length;
}

bool mapped_file_at(uintptr_t address, char *path, size_t size)
{
    /* Unlike /proc/self, this still answers when the first thread has ended. */
    struct reader reader = {.descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps",
                                                  O_RDONLY | O_CLOEXEC)};
    if (reader.descriptor < 0)
        return false;
    uintptr_t start, end;
    size_t length;
    do {
        start = read_hexadecimal(&reader, '-');
        end = read_hexadecimal(&reader, ' ');
        length = read_path(&reader, path, size);
    } while (end && end <= address);
    syscall(SYS_close, reader.descriptor);
    bool is_found = start <= address && length && length < size;
    if (size)
        path[is_found ? length : 0] = '\0';
    return is_found;
}

/* A relative path was from the working directory of the time when the module was loaded. */
static char *mapped_file_of(const struct module *module)
{
    AUTO_FREE char *path = allocate(PATH_MAX, 1);
    uintptr_t dynamic_section = (uintptr_t)module_entry(module, DT_STRTAB, NULL);
    return mapped_file_at(dynamic_section, path, PATH_MAX) ? text_copy(path) : NULL;
}

char *module_file(const struct module *module)
{
    if (*module->path == '/')
        return realpath(module->path, NULL);
    /* Unlike /proc/self, this still answers when the first thread has ended. */
    char *path = *module->path ? mapped_file_of(module) : link_target("/proc/thread-self/exe");
    static const char deleted[] = " (deleted)";
    if (path && text_ends_with(path, deleted))
        path[strlen(path) - strlen(deleted)] = '\0';
    return path;
}
