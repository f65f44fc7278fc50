#include "document/record_text.h"

#include "support/units.h"

#include <string.h>

enum {
    KEY_WIDTH = 32,
    MOST_ITEMS = 8,
    MOST_BYTES = 2000
};

struct printer {
    const struct terminal *terminal;
    const struct record *record;
    bool is_whole;
    char *category;
    size_t left_out;
};

static void finish_list(struct printer *printer)
{
    if (printer->left_out)
        fprintf(printer->terminal->out, "  ... and %s; --all shows them\n",
                plural_text((int64_t)printer->left_out, "more value").text);
    printer->left_out = 0;
}

/* Values are not wrapped, so that they can be copied and searched for. */
static void print_line(struct printer *printer, const char *key, const char *value,
                       const char *holders)
{
    finish_list(printer);
    AUTO_FREE char *category = text_copy_bytes(key, strcspn(key, "."));
    if (!text_equal(category, printer->category)) {
        print_heading(printer->terminal, "%s", category);
        free(printer->category);
        printer->category = text_copy(category);
    }
    bool is_cut = !printer->is_whole && strlen(value) > MOST_BYTES;
    AUTO_FREE char *line =
        text_format("  %-*s %.*s%s%s", KEY_WIDTH, key, is_cut ? MOST_BYTES : (int)strlen(value),
                    value, is_cut ? " ... (--all shows the rest)" : "", holders);
    AUTO_FREE char *printable = text_printable(line, ESCAPE_LINE_BREAKS);
    fprintf(printer->terminal->out, "%s\n", printable);
}

static char *holders_text(const struct record *record, const struct term *term)
{
    if (term->ranks.count == 0)
        return text_copy("");
    AUTO_FREE char *nodes =
        text_starts_with(term->key, "system.") ? record_nodes_of(record, &term->ranks) : NULL;
    AUTO_FREE char *ranks = rank_set_text(&term->ranks);
    if (nodes)
        return text_format("  <- only on %s", nodes);
    return text_format("  <- rank%s %s", rank_set_size(&term->ranks) > 1 ? "s" : "", ranks);
}

static void print_nodes(struct printer *printer)
{
    const struct record *record = printer->record;
    for (size_t i = 0; i < record->nodes.count; i++) {
        AUTO_FREE char *key = item_key(NODE_LIST, i);
        AUTO_FREE char *ranks = rank_set_text(&record->nodes.items[i].ranks);
        AUTO_FREE char *value = text_format("%s, ranks %s", record->nodes.items[i].name, ranks);
        if (printer->is_whole || i < MOST_ITEMS)
            print_line(printer, key, value, "");
        else
            printer->left_out++;
    }
}

/* The least and the greatest of one key's values. Like nodes differ a little in memory, and the odd
 * one must not be lost among them. */
struct extremes {
    const struct term *least, *greatest;
};

static struct extremes extremes_from(const struct term *first, const terms_t *terms)
{
    struct extremes extremes = {0};
    int64_t value, least = INT64_MAX, greatest = INT64_MIN;
    for (const struct term *term = first;
         term < terms->items + terms->count && text_equal(term->key, first->key); term++) {
        if (!text_starts_with(term->key, "system.") || !parse_signed(term->value, &value))
            continue;
        extremes.least = value < least ? term : extremes.least;
        extremes.greatest = value > greatest ? term : extremes.greatest;
        least = LESSER(least, value);
        greatest = GREATER(greatest, value);
    }
    return extremes;
}

void print_record(const struct terminal *terminal, struct record *record, bool is_whole)
{
    struct printer printer = {.terminal = terminal, .record = record, .is_whole = is_whole};
    record_sort(record);
    bool nodes_are_due = true;
    size_t variant = 0;
    struct extremes extremes = {0};
    FOR_EACH (term, record->terms) {
        struct key key;
        key_parse(term->key, &key);
        if (nodes_are_due && key_follows_nodes(&key)) {
            print_nodes(&printer);
            nodes_are_due = false;
        }
        variant =
            term > record->terms.items && text_equal(term->key, term[-1].key) ? variant + 1 : 0;
        if (variant == 0)
            extremes = extremes_from(term, &record->terms);
        bool is_extreme = term == extremes.least || term == extremes.greatest;
        if (!is_whole && (key.index >= MOST_ITEMS || (variant >= MOST_ITEMS && !is_extreme))) {
            printer.left_out++;
            continue;
        }
        AUTO_FREE char *holders = holders_text(record, term);
        print_line(&printer, term->key, term->value, holders);
    }
    if (nodes_are_due)
        print_nodes(&printer);
    finish_list(&printer);
    free(printer.category);
}

void print_dictionary(FILE *out)
{
    static const char *const treatments[] = {
        [REVEALS_ANYTHING] = "dropped", [REVEALS_IDENTITY] = "dropped",
        [REVEALS_HOST] = "dropped",     [REVEALS_FOLDER] = "dropped",
        [REVEALS_NOTHING] = "kept",     [REVEALS_NAME] = "scrubbed",
        [REVEALS_PATH] = "last part",   [REVEALS_PROSE] = "scrubbed",
        [REVEALS_COMMAND] = "outline",  [REVEALS_FLAGS] = "outline",
        [REVEALS_SETTING] = "if plain",
    };
    fputs("| Term | Type | Meaning | Anonymised | TAU | PerfTrack |\n|---|---|---|---|---|---|\n",
          out);
    for (const struct definition *term = dictionary; term < dictionary + dictionary_size; term++)
        fprintf(out, "| `%s` | %s | %s | %s | %s | %s |\n", term->pattern,
                term_type_names[term->type], term->meaning, treatments[term->privacy],
                term->tau ? term->tau : "", term->perftrack ? term->perftrack : "");
}
