#include "system/output.h"

#include "support/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_open(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.stream = stdout, .path = path};
    if (!path || text_equal(path, "-"))
        return true;
    /* A device, a pipe or a link is written through, not replaced. */
    struct stat status;
    if (lstat(path, &status) || S_ISREG(status.st_mode))
        output->temporary = text_format("%s.%d.tmp", path, (int)getpid());
    output->stream = output->temporary ? fopen(output->temporary, "wxe") : fopen(path, "we");
    if (output->stream)
        return true;
    fail(error, "cannot write %s: %s", path, strerror(errno));
    free(output->temporary);
    return false;
}

bool output_close(struct output *output, bool is_good, struct error *error)
{
    if (output->stream == stdout)
        return is_good;
    bool is_written = !ferror(output->stream);
    is_written &= fclose(output->stream) == 0;
    if (is_good &&
        !(is_written && (!output->temporary || rename(output->temporary, output->path) == 0)))
        is_good = fail(error, "cannot write %s: %s", output->path, strerror(errno));
    if (!is_good && output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    return is_good;
}
