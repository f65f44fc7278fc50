/* A scaling study as text, and as the JSON that its page draws too. */
#pragma once

#include "studies/scaling/study.h"

#include <stdio.h>

/* `top` is the number of regions in each table. */
void print_study_text(FILE *out, const struct study *study, size_t top);
json_t *study_json(const struct study *study);

/* The caller frees these. The second is NULL if no prediction was asked for. */
char *study_headline(const struct study *study);
char *study_prediction(const struct study *study);
