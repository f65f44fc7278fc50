/* Taking a row of a printed table apart, from the left. Fields are separated by white space. */
#pragma once

#include "support/text.h"

/* What follows the white space at the start. */
char *fields_rest(char *row);
/* Cuts the next field off the row, in place. It is empty if the row has no more. */
char *field_word(char **row);
/* These leave the row as it is unless its next field is such a number, finite and not negative. */
bool field_count(char **row, uint64_t *count);
bool field_number(char **row, double *number);

/* A copy of a name that is used many times, cut to a length at which that is cheap. */
char *bounded_name(const char *name);
