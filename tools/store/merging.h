/* What a stored run gains when it is added again. It never loses a file, or a byte of one. */
#pragma once

#include "store/packing_list.h"

struct gains {
    bool has_files;
    strings_t kept; /* the paths at which the offered file is neither the stored one nor better */
};

/* Adds to `stored`, an unpacked copy of the run, what is new among the `offered` files. Such files
 * become links to those that are offered. The caller frees `kept` even after a failure. */
bool merge_files(const char *stored, const struct packing_list *offered, struct gains *gains,
                 struct error *error);
