/* A run's files, kept as they are in pieces of at most a mebibyte. */
#pragma once

#include "model/run.h"
#include "store/packing_list.h"
#include "store/sql.h"

struct checksum {
    char text[32];
};

struct file_sums {
    struct checksum fingerprint; /* of the record and the profiles, which make it this run */
    struct checksum checksum;    /* of everything */
};

bool pieces_sum(const struct packing_list *list, struct file_sums *sums, struct error *error);

/* These two stand in place of any files that the run has, and return the checksum of the new. */
struct checksum pieces_store(struct sql *sql, int64_t id, const struct packing_list *list);
struct checksum pieces_store_record(struct sql *sql, int64_t id, const struct buffer *xml);
/* Whether the run has any file but run.xml. */
bool pieces_go_beyond_record(struct sql *sql, int64_t id);

/* Writes the files into an empty folder, and nowhere else, whatever the database says. */
void pieces_unpack(struct sql *sql, int64_t id, const char *folder);
/* Within a transaction: opens a temporary copy of the run, which run_close() removes. */
bool pieces_open_run(struct sql *sql, int64_t id, struct run *run, struct error *error);
