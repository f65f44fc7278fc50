/* The whole report as one JSON object, with nothing cut. docs/reports.md describes it. */
#pragma once

#include "analysis/overview.h"

#include <stdio.h>

/* What the overview must have been gathered with. */
#define JSON_REPORT_PARTS (~0U)

bool print_json_report(FILE *out, const struct overview *overview, struct error *error);
