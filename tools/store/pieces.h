/* A run's files, kept as they are in pieces of at most a mebibyte. */
#pragma once

#include "store/sql.h"

struct checksum {
    char text[32];
};

struct packing_list {
    const char *folder;
    strings_t paths;             /* within it, in order; a folder's ends with a slash */
    struct checksum fingerprint; /* of the record and the profiles, which make it this run */
    struct checksum checksum;    /* of everything */
};

/* Reads the files. Leaves out the database's own, and says what else it leaves out. The caller
 * frees the paths even after a failure. */
bool packing_list_of(const struct sql *sql, const char *folder, struct packing_list *list,
                     struct error *error);

/* These two return the checksum of what they stored. */
struct checksum pieces_store(struct sql *sql, int64_t id, const struct packing_list *list);
struct checksum pieces_store_record(struct sql *sql, int64_t id, const struct buffer *xml);

/* Writes the files into an empty folder, and nowhere else, whatever the database says. */
void pieces_unpack(struct sql *sql, int64_t id, const char *folder);
