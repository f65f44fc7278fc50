#include "format/record_xml.h"

#include "format/xml_reader.h"
#include "support/files.h"
#include "support/host_list.h"
#include "support/index.h"

#include <inttypes.h>
#include <string.h>

/* A few bytes can name millions of ranks. All the sets of a record together name no more. */
#define MOST_RANKS_NAMED (4 * (size_t)RANK_LIMIT)

struct reader {
    struct record *record;
    struct index node_numbers;
    struct index common_keys;
    size_t ranks_named;
    struct error *error;
};

static bool count_ranks(struct reader *reader, const xmlNode *element, size_t count)
{
    reader->ranks_named += count;
    return reader->ranks_named <= MOST_RANKS_NAMED ||
           xml_fail(reader->error, element, "the record names too many ranks");
}

static bool add_node(struct reader *reader, const xmlNode *element, const char *name,
                     const rank_set_t *first_ranks, uint64_t shift)
{
    if (first_ranks->items[first_ranks->count - 1].last + shift >= RANK_LIMIT)
        return xml_fail(reader->error, element, "a rank is out of range");
    if (reader->record->nodes.count == HOST_LIMIT ||
        index_add_text(&reader->node_numbers, name) != reader->record->nodes.count)
        return xml_fail(reader->error, element, "node %s is listed twice, or is one too many",
                        name);
    struct record_node *node = ARRAY_ADD(reader->record->nodes);
    *node = (struct record_node){text_copy(name), rank_set_copy(first_ranks)};
    FOR_EACH (range, node->ranks) {
        range->first += (uint32_t)shift;
        range->last += (uint32_t)shift;
    }
    return count_ranks(reader, element, rank_set_size(first_ranks));
}

static bool read_nodes(struct reader *reader, const xmlNode *element)
{
    AUTO_FREE char *hosts = xml_property(element, "name");
    AUTO_FREE char *ranks_text = xml_property(element, "ranks");
    AUTO_FREE char *shift_text = xml_property(element, "shift");
    strings_t names = {0};
    rank_set_t ranks = {0};
    uint64_t shift = 0;
    bool is_good = (hosts && ranks_text && host_list_parse(hosts, &names) &&
                    rank_set_parse(ranks_text, &ranks) &&
                    (!shift_text || parse_unsigned(shift_text, &shift)) && shift < RANK_LIMIT) ||
                   xml_fail(reader->error, element, "a malformed node list");
    for (size_t i = 0; is_good && i < names.count; i++)
        is_good = add_node(reader, element, names.items[i], &ranks, i * shift);
    strings_free(&names);
    ARRAY_FREE(ranks);
    return is_good;
}

static bool ranks_on_nodes(struct reader *reader, const xmlNode *element, const char *hosts,
                           rank_set_t *ranks)
{
    strings_t names = {0};
    rank_list_t list = {0};
    bool is_good = host_list_parse(hosts, &names);
    for (size_t i = 0; is_good && i < names.count; i++) {
        size_t number = index_find(&reader->node_numbers, names.items[i], strlen(names.items[i]));
        const rank_set_t *held =
            number == INDEX_ABSENT ? NULL : &reader->record->nodes.items[number].ranks;
        is_good = held && count_ranks(reader, element, rank_set_size(held));
        if (is_good)
            rank_list_add_set(&list, held);
    }
    strings_free(&names);
    *ranks = rank_set_from_list(&list);
    return is_good || xml_fail(reader->error, element, "'%.80s' is not in the node list", hosts);
}

static bool read_holders(struct reader *reader, const xmlNode *element, rank_set_t *ranks)
{
    AUTO_FREE char *hosts = xml_property(element, "nodes");
    AUTO_FREE char *text = xml_property(element, "ranks");
    if (hosts)
        return ranks_on_nodes(reader, element, hosts, ranks);
    if (text && !rank_set_parse(text, ranks))
        return xml_fail(reader->error, element, "'%.80s' is not a list of ranks", text);
    return count_ranks(reader, element, rank_set_size(ranks));
}

static bool read_term(struct reader *reader, const xmlNode *element, const char *key)
{
    AUTO_FREE char *type = xml_property(element, "type");
    AUTO_FREE char *origin = xml_property(element, "origin");
    struct term term = {
        .key = text_copy(key),
        .value = xml_content(element),
        .type = (enum term_type)GREATER(word_number(type, term_type_names), 0),
        .origin = (enum origin)GREATER(word_number(origin, origin_names), 0),
    };
    /* A person may have put white space around a number. */
    bool is_good = term_check(&term) || (text_trim(term.value) && term_check(&term)) ||
                   xml_fail(reader->error, element, "'%.80s' is no valid %.80s", term.value, key);
    is_good = is_good && read_holders(reader, element, &term.ranks);
    size_t known = reader->common_keys.keys.count;
    if (is_good && !term.ranks.count && index_add_text(&reader->common_keys, term.key) < known)
        is_good = xml_fail(reader->error, element, "%.80s has two values for the same ranks", key);
    if (is_good) {
        *ARRAY_ADD(reader->record->terms) = term;
        return true;
    }
    term_free(&term);
    return false;
}

static bool begins_a_pattern(const char *prefix, const char *name, const char *follower)
{
    AUTO_FREE char *start = text_format("%s%s%s", prefix, name, follower);
    for (size_t i = 0; i < dictionary_size; i++)
        if (text_starts_with(dictionary[i].pattern, start))
            return true;
    return false;
}

/* `prefix` is the key so far, with its final dot. */
static bool read_children(struct reader *reader, xmlNode *parent, const char *prefix)
{
    ARRAY(size_t) item_counts = {0};
    struct index lists = {0};
    bool is_good = true;
    for (xmlNode *child = xmlFirstElementChild(parent); is_good && child;
         child = xmlNextElementSibling(child)) {
        const char *name = xml_name(child);
        AUTO_FREE char *entry = text_equal(name, "entry") ? xml_property(child, "name") : NULL;
        AUTO_FREE char *plain = text_format("%s%s", prefix, entry ? entry : name);
        if (text_equal(plain, "resource.node"))
            continue;

        AUTO_FREE char *key = NULL;
        if (text_equal(plain, "resource.rank")) {
            key = text_copy(RANK_LIST);
        } else if (!entry && begins_a_pattern(prefix, name, "[")) {
            size_t *count = INDEXED_BY_TEXT(item_counts, lists, name);
            *count += !*count || !xmlHasProp(child, (const xmlChar *)"variant");
            key = text_format("%s[%zu]", plain, *count - 1);
        } else {
            key = text_copy(plain);
        }

        struct key parsed;
        AUTO_FREE char *deeper = text_format("%s.", key);
        if (key_parse(key, &parsed) && (entry != NULL) == (parsed.name != NULL))
            is_good = read_term(reader, child, key);
        else if (begins_a_pattern(prefix, name, ".") || begins_a_pattern(prefix, name, "[]."))
            is_good = read_children(reader, child, deeper);
        else
            is_good = xml_fail(reader->error, child, "%.80s is not in the dictionary", key);
    }
    ARRAY_FREE(item_counts);
    index_free(&lists);
    return is_good;
}

static bool read_root(struct reader *reader, xmlNode *root)
{
    AUTO_FREE char *version_text = xml_property(root, "version");
    AUTO_FREE char *complete = xml_property(root, "complete");
    uint64_t version;
    if (!text_equal(xml_name(root), "record") || !root->ns ||
        !text_equal((const char *)root->ns->href, RECORD_NAMESPACE) ||
        !parse_unsigned(version_text, &version))
        return fail(reader->error, "not a Perigee record");
    if (version > RECORD_VERSION)
        return fail(reader->error,
                    "has the newer format version %" PRIu64 "; this Perigee reads up to %d",
                    version, RECORD_VERSION);
    reader->record->is_complete = text_equal(complete, "true");

    FOR_EACH_ELEMENT (child, xml_child(root, "resource"))
        if (text_equal(xml_name(child), "node") && !read_nodes(reader, child))
            return false;
    return read_children(reader, root, "");
}

bool record_from_xml(const struct buffer *xml, struct record *record, struct error *error)
{
    *record = (struct record){0};
    struct reader reader = {.record = record, .error = error};
    xmlDoc *document = xml_parse(xml, NULL, error);
    bool is_read = document && read_root(&reader, xmlDocGetRootElement(document));
    xmlFreeDoc(document);
    index_free(&reader.node_numbers);
    index_free(&reader.common_keys);
    return is_read;
}

bool record_read(const char *path, struct record *record, struct error *error)
{
    *record = (struct record){0};
    struct buffer xml = {0};
    bool is_read =
        file_read(path, RECORD_FILE_LIMIT, &xml, error) &&
        (record_from_xml(&xml, record, error) || fail(error, "%s: %s", path, error->text));
    free(xml.bytes);
    return is_read;
}
