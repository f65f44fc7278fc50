/* Files of KEY=VALUE lines, as people write them for a shell, a .env file or TAU:
 *
 *     export KEY = "some value"   # a comment
 */
#pragma once

#include "support/error.h"
#include "support/text.h"

/* struct assignment_reader reader = {.rest = text}; */
struct assignment_reader {
    const char *rest;
    size_t line;       /* that was read last, from 1 */
    char *key, *value; /* of that line, until the next is read */
    char *copy;        /* assignment_reader_free() frees it */
};

enum assignment_result {
    ASSIGNMENT_READ,
    ASSIGNMENT_MALFORMED, /* the lines after it can still be read */
    ASSIGNMENTS_ENDED,
};

/* Passes over blank lines and comments. The error has neither the line's number nor its text,
 * which may be a password. A line without a = is left as the key, with NULL for the value. */
enum assignment_result assignment_next(struct assignment_reader *reader, struct error *error);
void assignment_reader_free(struct assignment_reader *reader);
