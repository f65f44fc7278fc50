#include "import/foreign_terms.h"

#include "import/text_encoding.h"
#include "support/index.h"
#include "support/launch.h"

#include <string.h>

/* ---- Names and values ---- */

/* The key that one of TAU's or PerfTrack's names stands for; else the name itself. */
static char *key_for(const char *name, bool is_tau)
{
    for (size_t i = 0; i < dictionary_size; i++) {
        const char *pattern = dictionary[i].pattern;
        if (!text_equal(name, is_tau ? dictionary[i].tau : dictionary[i].perftrack))
            continue;
        if (text_starts_with(pattern, RANK_LIST) || !strpbrk(pattern, "[*"))
            return text_copy(pattern);
        if (list_prefix_length(pattern) && !text_starts_with(pattern, NODE_LIST))
            return item_key(pattern, 0);
    }
    return text_copy(name);
}

/* "24681184 kB" and "2445.406" for integers, and "2007-03-01T12:00:00" for times. */
static char *in_our_notation(const char *key_text, const char *value)
{
    struct key key;
    if (!key_parse(key_text, &key) || type_accepts(key.definition->type, value))
        return text_copy(value);
    char *unit;
    double number = strtod(value, &unit);
    bool is_plausible = unit != value && number >= 0 && number < 1e15;
    if (key.definition->type == TYPE_INTEGER && is_plausible &&
        (!*unit || !strcasecmp(unit, " kB")))
        return text_format("%.0f", *unit ? number * 1024 : number);
    return text_format("%s%s", value, key.definition->type == TYPE_TIME ? "Z" : "");
}

/* Another tool's value that does not fit our type is kept under its own name. */
static bool add_term(terms_t *terms, const char *key, const char *name, const char *value,
                     const xmlNode *element, struct error *error)
{
    AUTO_FREE char *trimmed = text_trim(text_copy(value));
    bool is_in_kilobytes = text_ends_with(name, "KB") && !text_equal(key, name);
    AUTO_FREE char *with_unit = text_format("%s%s", trimmed, is_in_kilobytes ? " kB" : "");
    AUTO_FREE char *ours = in_our_notation(key, with_unit);
    AUTO_FREE char *custom = text_format("custom.%s", name);
    return terms_add_user(terms, key, ours, TYPE_TEXT, error) ||
           (*name && terms_add_user(terms, custom, trimmed, TYPE_TEXT, error)) ||
           xml_fail(error, element, "%s", error->text);
}

/* ---- TAU ---- */

static bool add_tau_attributes(xmlNode *parent, int64_t rank, terms_t *terms, struct error *error)
{
    FOR_EACH_ELEMENT (attribute, parent) {
        if (!text_equal(xml_name(attribute), "attribute"))
            continue;
        AUTO_FREE char *name = xml_content(xml_child(attribute, "name"));
        AUTO_FREE char *value = xml_content(xml_child(attribute, "value"));
        if (!name || !value)
            return xml_fail(error, attribute, "an attribute has no %s", name ? "value" : "name");
        AUTO_FREE char *key = key_for(tidy_key(name), true);
        if (!add_term(terms, key, name, value, attribute, error))
            return false;
        if (rank >= 0)
            rank_set_add(&terms->items[terms->count - 1].ranks, (uint32_t)rank);
    }
    return true;
}

/* A record has values for ranks, not threads. The later pass wins. */
enum tau_pass {
    COMMON_ATTRIBUTES,
    OTHER_THREADS,
    FIRST_THREADS,
};

static bool add_tau_group(xmlNode *group, enum tau_pass pass, terms_t *terms, struct error *error)
{
    if (text_equal(xml_name(group), "CommonProfileAttributes"))
        return pass != COMMON_ATTRIBUTES || add_tau_attributes(group, -1, terms, error);
    if (!text_equal(xml_name(group), "ProfileAttributes"))
        return true;
    AUTO_FREE char *node = xml_property(group, "node");
    AUTO_FREE char *thread = xml_property(group, "thread");
    int64_t rank;
    if (!node || !parse_signed(text_trim(node), &rank) || rank < 0 || rank >= RANK_LIMIT)
        return xml_fail(error, group, "ProfileAttributes needs a rank in its node attribute");
    bool is_first = !thread || text_equal(text_trim(thread), "0");
    return pass != (is_first ? FIRST_THREADS : OTHER_THREADS) ||
           add_tau_attributes(group, rank, terms, error);
}

bool import_tau_metadata(xmlNode *root, terms_t *terms, struct error *error)
{
    if (!add_tau_attributes(root, -1, terms, error))
        return false;
    for (enum tau_pass pass = COMMON_ATTRIBUTES; pass <= FIRST_THREADS; pass++)
        FOR_EACH_ELEMENT (group, root)
            if (!add_tau_group(group, pass, terms, error))
                return false;
    return true;
}

/* ---- PERI ---- */

#define MOST_NODE_TERMS 1000

/* By the last elements of the path, and an attribute after "@". */
static const struct {
    const char *path, *pattern;
} peri_places[] = {
    {"/run/time@value", "run.start"},
    {"/program/name", "application.name"},
    {"/program/version@number", "application.version"},
    {"/person/user", "user.name"},
    {"/person/realName", "user.real_name"},
    {"/person/email", "user.email"},
    {"/person/group", "user.group"},
    {"/operatingSystem/name", "system.os.name"},
    {"/operatingSystem/version", "system.os.release"},
    {"/schedulerJob/jobid@id", "scheduler.queue_contents[].job_id"},
    {"/schedulerJob/hoursRunning", "scheduler.queue_contents[].hours_running"},
    {"/schedulerJob/status", "scheduler.queue_contents[].status"},
    {"/fileSystem/name", "resource.file_system[].mount"},
    {"/library/file@filename", "run.library[].path"},
    {"/library/version", "run.library[].version"},
    {"/inputs/file@abspath", "run.input[].path"},
    {"/transformation/time@value", "build.time"},
    {"/outputs/file@abspath", "executable.path"},
    {"/transformation/resource/name", "build.compiler[].name"},
    {"/nodeList@concurrency", "run.concurrency"},
    {"/cpu/MHz", "system.cpu.mhz"},
    {"/memory/mainKB", "system.memory"},
};

struct list_state {
    size_t count;
    const xmlNode *item; /* the element that the last item came from */
};

struct peri_reader {
    terms_t *terms;
    struct error *error;
    ARRAY(struct list_state) lists;
    struct index list_index;
    bool has_seen_node;
    terms_t first_node;
    struct record *record; /* for the nodes; or NULL */
    strings_t other_nodes;
};

static char *key_at(struct peri_reader *reader, const char *pattern, const xmlNode *element)
{
    size_t prefix = list_prefix_length(pattern);
    if (!prefix)
        return text_copy(pattern);
    struct list_state *list =
        indexed_item(&reader->lists, sizeof *list, index_add(&reader->list_index, pattern, prefix));
    const xmlNode *item =
        text_equal(xml_name(element->parent), "inputs") ? element : element->parent;
    list->count += item != list->item;
    list->item = item;
    return item_key(pattern, list->count - 1);
}

static char *value_at(const xmlNode *element, const char *attribute)
{
    AUTO_FREE char *value = attribute ? xml_property(element, attribute + 1) : xml_content(element);
    AUTO_FREE char *folder =
        text_equal(attribute, "@filename") ? xml_property(element, "path") : NULL;
    if (!value || !*text_trim(value))
        return NULL;
    const char *unit = text_equal(xml_name(element), "mainKB") ? " kB" : "";
    return text_format("%s%s%s%s", folder ? folder : "", folder && *folder ? "/" : "", value, unit);
}

static bool add_peri_pair(struct peri_reader *reader, xmlNode *element, const char *path)
{
    AUTO_FREE char *name = xml_property(element, "name");
    AUTO_FREE char *value = xml_content(element);
    if (!name || !value)
        return xml_fail(reader->error, element, "an nvp has no name");
    if (text_ends_with(path, "/node/nvp") && text_equal(name, "ranks"))
        return true;
    /* Perigee's own export says which ranks have a value that is not common. */
    rank_set_t ranks = {0};
    char *holders = text_ends_with(name, ")") ? strstr(name, " (ranks ") : NULL;
    AUTO_FREE char *list = holders ? text_copy_bytes(holders + 8, strlen(holders) - 9) : NULL;
    if (list && rank_set_parse(list, &ranks))
        *holders = '\0';

    AUTO_FREE char *known = key_for(name, false);
    struct key parsed;
    const char *prefix = "";
    if (text_ends_with(path, "/run/environment/nvp"))
        prefix = "run.environment.";
    else if (text_ends_with(path, "/settings/nvp") && !key_parse(known, &parsed))
        prefix = "scheduler.scheduler_parameters.";
    AUTO_FREE char *key = text_format("%s%s", prefix, *prefix ? name : known);
    bool is_added = add_term(reader->terms, key, name, value, element, reader->error);
    if (is_added)
        reader->terms->items[reader->terms->count - 1].ranks = ranks;
    else
        ARRAY_FREE(ranks);
    return is_added;
}

static bool read_peri_element(struct peri_reader *reader, xmlNode *element,
                              const char *parent_path);

static bool read_peri_children(struct peri_reader *reader, xmlNode *element, const char *path)
{
    FOR_EACH_ELEMENT (child, element)
        if (!read_peri_element(reader, child, path))
            return false;
    return true;
}

/* Only Perigee's own export says which ranks a node had. */
static rank_set_t ranks_of_node(xmlNode *node)
{
    rank_set_t ranks = {0};
    FOR_EACH_ELEMENT (child, node) {
        AUTO_FREE char *name = xml_property(child, "name");
        AUTO_FREE char *text = text_equal(name, "ranks") ? xml_content(child) : NULL;
        if (text && rank_set_parse(text_trim(text), &ranks))
            break;
    }
    return ranks;
}

/* The record's own list has no place for a node whose ranks are not known. */
static void add_node(struct peri_reader *reader, xmlNode *node, const rank_set_t *ranks)
{
    AUTO_FREE char *name = xml_content(xml_child(node, "nodeName"));
    if (!name || !*text_trim(name))
        return;
    if (ranks->count)
        *ARRAY_ADD(reader->record->nodes) =
            (struct record_node){safe_file_name(name), rank_set_copy(ranks)};
    else
        strings_add(&reader->other_nodes, name);
}

/* The first node describes them all, and a later one adds where it differs. */
static bool read_peri_node(struct peri_reader *reader, xmlNode *node, const char *path)
{
    terms_t own = {0}, *all = reader->terms;
    reader->terms = &own;
    bool is_read = read_peri_children(reader, node, path);
    reader->terms = all;
    /* An exact size in an nvp comes before the rounded one in mainKB. */
    terms_t first_given = {0};
    FOR_EACH (term, own)
        if (first_given.count < MOST_NODE_TERMS && !terms_value(&first_given, term->key))
            terms_add_copy(&first_given, term);
    terms_free(&own);

    rank_set_t ranks = ranks_of_node(node);
    FOR_EACH (term, first_given) {
        if (!reader->has_seen_node) {
            terms_add_copy(all, term);
            terms_add_copy(&reader->first_node, term);
        } else if (ranks.count && !term->ranks.count &&
                   !text_equal(term->value, terms_value(&reader->first_node, term->key))) {
            terms_add_copy(all, term)->ranks = rank_set_copy(&ranks);
        }
    }
    reader->has_seen_node = true;
    if (reader->record)
        add_node(reader, node, &ranks);
    ARRAY_FREE(ranks);
    terms_free(&first_given);
    return is_read;
}

static bool read_peri_element(struct peri_reader *reader, xmlNode *element, const char *parent_path)
{
    AUTO_FREE char *path = text_format("%s/%s", parent_path, xml_name(element));
    if (text_equal(xml_name(element), "nvp"))
        return add_peri_pair(reader, element, path);
    if (text_ends_with(path, "/nodeList/node"))
        return read_peri_node(reader, element, path);
    for (size_t i = 0; i < COUNT_OF(peri_places); i++) {
        const char *attribute = strchr(peri_places[i].path, '@');
        AUTO_FREE char *place =
            text_copy_bytes(peri_places[i].path, strcspn(peri_places[i].path, "@"));
        AUTO_FREE char *value = text_ends_with(path, place) ? value_at(element, attribute) : NULL;
        AUTO_FREE char *key = value ? key_at(reader, peri_places[i].pattern, element) : NULL;
        if (value && !add_term(reader->terms, key, key, value, element, reader->error))
            return false;
    }
    return read_peri_children(reader, element, path);
}

static bool read_peri(xmlNode *root, terms_t *terms, struct record *record, struct error *error)
{
    terms_t found = {0};
    struct peri_reader reader = {.terms = &found, .error = error, .record = record};
    bool is_read = read_peri_element(&reader, root, "");
    /* The values of single ranks go over the common ones, wherever they stood. */
    FOR_EACH (term, found)
        if (!term->ranks.count)
            terms_add_copy(terms, term);
    FOR_EACH (term, found)
        if (term->ranks.count)
            terms_add_copy(terms, term);
    terms_take(terms, "custom.nodes", strings_join(&reader.other_nodes, ","));
    strings_free(&reader.other_nodes);
    terms_free(&found);
    terms_free(&reader.first_node);
    ARRAY_FREE(reader.lists);
    index_free(&reader.list_index);
    return is_read;
}

bool import_peri(xmlNode *root, terms_t *terms, struct error *error)
{
    return read_peri(root, terms, NULL, error);
}

bool import_peri_record(xmlNode *root, struct record *record, struct error *error)
{
    terms_t found = {0};
    AUTO_FREE char *id = xml_property(root, "id");
    terms_add(&found, "run.id", id);
    bool is_read = read_peri(root, &found, record, error);
    FOR_EACH (term, found) {
        term->origin = FROM_PROCESS;
        if (!term->ranks.count)
            terms_add_copy(&record->terms, term);
    }
    terms_settle(&record->terms);
    FOR_EACH (term, found)
        if (term->ranks.count)
            terms_add_copy(&record->terms, term);
    terms_free(&found);
    return is_read;
}
