/* The whole report as one JSON object, with nothing cut. docs/reports.md describes it. */
#pragma once

#include "analysis/overview.h"

#include <stdio.h>

bool print_json_report(FILE *out, const struct overview *overview, struct error *error);
