/* The record and the dictionary, for people. */
#pragma once

#include "document/terminal.h"
#include "metadata/record.h"

/* Unless `is_whole`, long lists are cut, and say so. */
void print_record(const struct terminal *terminal, struct record *record, bool is_whole);
/* As a Markdown table. */
void print_dictionary(FILE *out);
