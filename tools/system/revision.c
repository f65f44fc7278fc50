#include "system/revision.h"

#include "support/files.h"
#include "system/program.h"

#include <string.h>

/* Spares most files the cost of starting git. */
static char *work_tree_of(const char *path)
{
    char *folder = realpath(path, NULL);
    for (char *slash; folder && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        AUTO_FREE char *marker = text_format("%s/.git", folder);
        if (file_exists(marker))
            return folder;
    }
    free(folder);
    return NULL;
}

/* It writes nothing, and starts no monitor that the repository's settings name. */
#define GIT(tree, ...) \
    OUTPUT_OF("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", tree, __VA_ARGS__)

struct revision revision_of(const char *path)
{
    struct revision revision = {0};
    AUTO_FREE char *tree = work_tree_of(path);
    AUTO_FREE char *head = tree ? GIT(tree, "rev-parse", "HEAD", "--abbrev-ref", "HEAD") : NULL;
    strings_t lines = text_split(head, "\n");
    if (lines.count == 2) {
        AUTO_FREE char *changes = GIT(tree, "status", "--porcelain", "--untracked-files=no");
        revision.commit = text_copy(lines.items[0]);
        revision.branch = text_equal(lines.items[1], "HEAD") ? NULL : text_copy(lines.items[1]);
        if (changes)
            revision.dirty = *changes ? "true" : "false";
    }
    strings_free(&lines);
    return revision;
}

void revision_free(struct revision *revision)
{
    free(revision->commit);
    free(revision->branch);
}
