/* A suggested filter, as a file that `perigee run` and `perigee cc` accept. */
#pragma once

#include "report/suggestion.h"

#include <stdio.h>

/* A sentence on what the filter would do. */
char *prediction_text(const struct suggestion *suggestion);
void print_filter_file(FILE *out, const struct suggestion *suggestion);
