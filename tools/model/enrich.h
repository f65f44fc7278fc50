/* The terms that need another program, debug information or much reading. */
#pragma once

#include "metadata/record.h"

/* Adds what can still be found and the record lacks. `is_new` if it was just assembled, so that
 * the library has not looked at its files. */
void enrich_record(struct record *record, bool is_new);

/* Lays the terms over the record as found by the command, and frees them. */
void overlay_as_command(struct record *record, terms_t *terms);
