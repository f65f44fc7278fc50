/* A whole report of one run: as text, as JSON and as a page. `top` is the most rows in a table. */
#pragma once

#include "analysis/overview.h"

/* ---- Text. heading.c and caveats.c have what stands above every view. ---- */

void print_background(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_whereabouts(const struct terminal *terminal, const struct census *census, size_t top);
/* What the figures cover, and what was left out of them. */
void print_scope(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_overhead(const struct terminal *terminal, const struct overview *overview, size_t top);
/* Of an overview that was gathered for the audit. */
void print_audit(const struct terminal *terminal, const struct overview *overview, size_t top);

/* ---- Of an overview that was gathered for everything ---- */

/* With nothing cut. docs/reports.md describes it. */
void print_json_report(FILE *out, const struct overview *overview);
bool print_page_report(FILE *out, const struct overview *overview, struct error *error);

/* The JSON report without the lists that are written a row at a time. */
json_t *outline_json(const struct overview *overview);
/* An object with the keys audit, efficiency and findings. */
json_t *audit_json(const struct overview *overview);
