/* A scaling study as text, and as the JSON that its page draws too. */
#pragma once

#include "document/document.h"
#include "studies/scaling/study.h"

#include <stdio.h>

void describe_study(const struct study *study, struct document *document);
json_t *study_json(const struct study *study);

/* The caller frees these. The second is NULL if no prediction was asked for. */
char *study_headline(const struct study *study);
char *study_prediction(const struct study *study);
