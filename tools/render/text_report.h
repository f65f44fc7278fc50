/* The sections of the text report. `top` is the most rows in a table; each says what it left out.
 */
#pragma once

#include "analysis/overview.h"
#include "document/terminal.h"

/* background.c */
void print_background(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_whereabouts(const struct terminal *terminal, const struct census *census, size_t top);

/* caveats.c */
/* What the figures cover, and what was left out of them. */
void print_scope(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_overhead(const struct terminal *terminal, const struct overview *overview, size_t top);

/* region_tables.c */
void print_time(const struct terminal *terminal, const struct summary *summary);
void print_tree(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_flat(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_counters(const struct terminal *terminal, const struct summary *summary, size_t top);
char *counter_total_text(const struct summary *summary, const struct summary_counter *counter);
/* The flat list, by exclusive time. The caller frees it. */
const struct flat_region **regions_by_time(const struct summary *summary);
/* These say what a cut list left out, if anything: without and with its share. */
void print_cut(const struct terminal *terminal, size_t count, const char *noun);
void print_omitted(const struct terminal *terminal, size_t count, const char *noun, double part,
                   double whole);

/* sections_view.c */
void print_section(const struct terminal *terminal, const struct overview *overview,
                   enum topic_number topic, size_t top);
/* The first table that belongs on the first screen, and where the others are. */
void print_brief_sections(const struct terminal *terminal, const struct overview *overview,
                          size_t top);

/* Each of these is in a file of its own. */
void print_audit(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_callers(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_groups(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_phases(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_events(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_snapshots(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_timeline(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_mpi(const struct terminal *terminal, const struct overview *overview, size_t top);
