/* A scaling study as text, as JSON and as a page. */
#pragma once

#include "studies/scaling/study.h"

#include <stdio.h>

/* `top` is the number of regions in each table. */
void print_study_text(FILE *out, const struct study *study, size_t top);
/* False, naming the package, if this build cannot write it. */
bool print_study_json(FILE *out, const struct study *study, struct error *error);
bool print_study_page(FILE *out, const struct study *study, struct error *error);

/* The caller frees these. The second is NULL if no prediction was asked for. */
char *study_headline(const struct study *study);
char *study_prediction(const struct study *study);
