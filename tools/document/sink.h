/* Rows on their way to CSV or JSON. */
#pragma once

#include "support/text.h"

#include <stdio.h>

enum cell_type {
    CELL_NONE, /* not measured, or not known: empty in CSV, null in JSON */
    CELL_TEXT,
    CELL_COUNT,
    CELL_SECONDS,
    CELL_NUMBER, /* the user's own, with all its digits; as CELL_NONE unless it is finite */
};

struct cell {
    enum cell_type type;
    union {
        const char *text;
        uint64_t count;
        double seconds, number;
    };
};

#define NO_CELL ((struct cell){.type = CELL_NONE})
#define TEXT_CELL(value) ((struct cell){.type = CELL_TEXT, .text = (value)})
#define COUNT_CELL(value) ((struct cell){.type = CELL_COUNT, .count = (uint64_t)(value)})
#define SECONDS_CELL(value) ((struct cell){.type = CELL_SECONDS, .seconds = (value)})
#define NUMBER_CELL(value) ((struct cell){.type = CELL_NUMBER, .number = (value)})

struct sink {
    FILE *out;
    bool is_json;
    strings_t columns;
    size_t table_count, row_count;
};

/* CSV holds one table. JSON is one object, with an array of row objects for each. */
struct sink sink_open(FILE *out, bool is_json);
/* For later tables of such an object, whose text the caller will put before its end. */
struct sink sink_continue(FILE *out);
/* Takes over the list of columns. */
void sink_table(struct sink *sink, const char *name, strings_t columns);
/* One cell for each column. */
void sink_row(struct sink *sink, const struct cell *cells);
void sink_close(struct sink *sink, bool is_partial);
