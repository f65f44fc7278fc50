#include "model/trace_copy.h"

#include "format/run_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 1 << 20
};

static bool copy_contents(int source, const char *path)
{
    int target = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (target < 0)
        return false;
    AUTO_FREE char *piece = allocate(1, PIECE_SIZE);
    ssize_t length;
    while ((length = read(source, piece, PIECE_SIZE)) > 0 &&
           write_all(target, piece, (size_t)length))
        continue;
    return close(target) == 0 && length == 0;
}

bool copy_trace(const struct profile_process *process, const char *from_run, const char *to_run,
                struct error *error)
{
    AUTO_FREE char *from = trace_path(from_run, process->trace);
    if (!process->trace || !file_exists(from))
        return true;
    AUTO_FREE char *to = trace_path(to_run, process->trace);
    AUTO_FREE char *folder = text_copy_bytes(to, (size_t)(base_name(to) - to));
    AUTO_FREE char *temporary = temporary_path(to, "copy");
    if (!make_directories(folder, error))
        return false;
    int source = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    bool is_copied =
        (source >= 0 && copy_contents(source, temporary) && rename(temporary, to) == 0) ||
        fail(error, "cannot copy %s to %s: %s", from, to, strerror(errno));
    if (source >= 0)
        close(source);
    unlink(temporary);
    return is_copied;
}
