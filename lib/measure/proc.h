/* The kernel's figures for this process, read from /proc without malloc. */
#pragma once

#include "support/compiler.h"

struct proc_page {
    char text[4096];
};

/* A file of the thread with this id, or for 0 of the calling one. */
bool proc_read(struct proc_page *page, int64_t id, const char *file);
/* The number after `skipped` blanks. */
uint64_t proc_field(const char *text, int skipped);
/* From a line such as "name   :   12". False if there is none. */
bool proc_store_labelled(uint64_t *place, const struct proc_page *page, const char *label);

/* The resident size, or 0 if it cannot be read. Also notes its peak in the image. */
uint64_t proc_resident_kib(void);
