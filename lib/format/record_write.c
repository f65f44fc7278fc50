#include "format/record_xml.h"

#include "format/xml_writer.h"
#include "support/files.h"
#include "support/host_list.h"

#include <string.h>

struct writer {
    struct xml_writer xml;
    const struct record *record;
    strings_t open; /* the parts of the key that the open elements stand for: "run", "input[2]" */
};

/* Closes and opens elements, until those of the first `depth` parts are open. */
static void move_to(struct writer *writer, const strings_t *parts, size_t depth)
{
    size_t shared = 0;
    while (shared < LESSER(depth, writer->open.count) &&
           text_equal(parts->items[shared], writer->open.items[shared]))
        shared++;
    while (writer->open.count > shared) {
        xml_close(&writer->xml);
        free(writer->open.items[--writer->open.count]);
    }
    for (size_t i = shared; i < depth; i++) {
        AUTO_FREE char *name = text_copy_bytes(parts->items[i], strcspn(parts->items[i], "["));
        xml_open(&writer->xml, name);
        strings_add(&writer->open, parts->items[i]);
    }
}

static void write_holders(struct writer *writer, const struct term *term)
{
    if (term->ranks.count == 0)
        return;
    bool is_of_nodes = text_starts_with(term->key, "system.");
    AUTO_FREE char *nodes = is_of_nodes ? record_nodes_of(writer->record, &term->ranks) : NULL;
    AUTO_FREE char *ranks = rank_set_text(&term->ranks);
    xml_attribute(&writer->xml, nodes ? "nodes" : "ranks", nodes ? nodes : ranks);
}

static void write_term(struct writer *writer, const struct term *term, const struct key *key,
                       bool starts_item)
{
    AUTO_FREE char *path = key->name
                               ? text_format("%.*sentry", (int)(key->name - term->key), term->key)
                               : text_copy(term->key);
    strings_t parts = text_split(path, ".");
    move_to(writer, &parts, parts.count - 1);
    char *leaf = parts.items[parts.count - 1];
    bool is_item = strchr(leaf, '[') != NULL;
    leaf[strcspn(leaf, "[")] = '\0';

    xml_open(&writer->xml, leaf);
    if (key->name)
        xml_attribute(&writer->xml, "name", key->name);
    if (term->type != key->definition->type)
        xml_attribute(&writer->xml, "type", term_type_names[term->type]);
    /* Items are numbered by position, so one with several values must say that it goes on. */
    if (is_item && !starts_item)
        xml_attribute(&writer->xml, "variant", "true");
    write_holders(writer, term);
    if (term->origin != FROM_PROCESS)
        xml_attribute(&writer->xml, "origin", origin_names[term->origin]);
    xml_text(&writer->xml, term->value);
    xml_close(&writer->xml);
    strings_free(&parts);
}

static bool is_shifted(const rank_set_t *first, const rank_set_t *other, uint64_t shift)
{
    for (size_t i = 0; first->count == other->count && i < first->count; i++) {
        const struct rank_range *a = &first->items[i], *b = &other->items[i];
        if (a->first + shift != b->first || a->last + shift != b->last || a->step != b->step)
            return false;
    }
    return first->count == other->count;
}

/* One element for each run of nodes whose ranks follow a pattern, by blocks or in turn. */
static void write_nodes(struct writer *writer)
{
    const struct record *record = writer->record;
    strings_t resource = text_split("resource", ".");
    for (size_t i = 0, count; i < record->nodes.count; i += count) {
        const struct record_node *first = &record->nodes.items[i];
        bool is_last = i + 1 == record->nodes.count;
        uint64_t shift = is_last ? 0 : first[1].ranks.items[0].first - first->ranks.items[0].first;
        strings_t names = {0};
        for (count = 0; i + count < record->nodes.count; count++) {
            if (!is_shifted(&first->ranks, &first[count].ranks, count * shift))
                break;
            strings_add(&names, first[count].name);
        }
        AUTO_FREE char *hosts = host_list_text(&names);
        AUTO_FREE char *ranks = rank_set_text(&first->ranks);
        AUTO_FREE char *shift_text = text_format("%u", (unsigned)shift);
        move_to(writer, &resource, 1);
        xml_open(&writer->xml, "node");
        xml_attribute(&writer->xml, "name", hosts);
        xml_attribute(&writer->xml, "ranks", ranks);
        if (count > 1)
            xml_attribute(&writer->xml, "shift", shift_text);
        xml_close(&writer->xml);
        strings_free(&names);
    }
    strings_free(&resource);
}

bool record_to_xml(struct record *record, struct buffer *xml, struct error *error)
{
    struct writer writer = {.record = record};
    if (!xml_start(&writer.xml, error))
        return false;
    AUTO_FREE char *version = text_format("%d", RECORD_VERSION);
    xml_open(&writer.xml, "record");
    xml_attribute(&writer.xml, "xmlns", RECORD_NAMESPACE);
    xml_attribute(&writer.xml, "version", version);
    xml_attribute(&writer.xml, "complete", record->is_complete ? "true" : "false");

    record_sort(record);
    bool nodes_are_due = true;
    FOR_EACH (term, record->terms) {
        struct key key;
        key_parse(term->key, &key);
        if (nodes_are_due && key_follows_nodes(&key)) {
            write_nodes(&writer);
            nodes_are_due = false;
        }
        write_term(&writer, term, &key,
                   term == record->terms.items || !text_equal(term->key, term[-1].key));
    }
    if (nodes_are_due)
        write_nodes(&writer);
    strings_free(&writer.open);
    return xml_finish(&writer.xml, xml, error);
}

bool record_write(struct record *record, const char *path, struct error *error)
{
    struct buffer xml = {0};
    bool is_written =
        record_to_xml(record, &xml, error) && file_replace(path, xml.bytes, xml.length, error);
    free(xml.bytes);
    return is_written;
}
