/* The report as a web page: the JSON report, cut to a size that can be mailed. */
#pragma once

#include "analysis/overview.h"

#include <stdio.h>

/* The overview must have been gathered as for the JSON report. */
bool print_page_report(FILE *out, const struct overview *overview, struct error *error);
