#include "format/record_xml.h"

#include "format/xml_reader.h"
#include "format/xml_writer.h"
#include "support/files.h"

#include <libxml/xmlschemas.h>
#include <string.h>

/* Opens an element with attributes given as name, value, ..., NULL. */
static void open_with(struct xml_writer *xml, const char *element, ...)
{
    xml_open(xml, element);
    va_list arguments;
    va_start(arguments, element);
    for (const char *name; (name = va_arg(arguments, const char *));)
        xml_attribute(xml, name, va_arg(arguments, const char *));
    va_end(arguments);
}

#define OPEN(xml, ...) open_with(xml, __VA_ARGS__, NULL)
#define EMPTY(xml, ...) (OPEN(xml, __VA_ARGS__), xml_close(xml))

static void close_levels(struct xml_writer *xml, int levels)
{
    while (levels--)
        xml_close(xml);
}

static void write_restriction(struct xml_writer *xml, const char *name, const char *base,
                              const char *facet, const char *const *values)
{
    OPEN(xml, "xs:simpleType", "name", name);
    OPEN(xml, "xs:restriction", "base", base);
    for (; *values; values++)
        EMPTY(xml, facet, "value", *values);
    close_levels(xml, 2);
}

static void write_pattern(struct xml_writer *xml, const char *name, const char *base,
                          const char *pattern)
{
    write_restriction(xml, name, base, "xs:pattern", (const char *const[]){pattern, NULL});
}

static void open_extension(struct xml_writer *xml, const char *name, const char *base)
{
    OPEN(xml, "xs:complexType", "name", name);
    OPEN(xml, "xs:simpleContent");
    OPEN(xml, "xs:extension", "base", base);
}

static void write_types(struct xml_writer *xml)
{
    static const char *const bases[TYPE_COUNT] = {
        [TYPE_TEXT] = "xs:string",      [TYPE_INTEGER] = "xs:long", [TYPE_NUMBER] = "xs:double",
        [TYPE_BOOLEAN] = "trueOrFalse", [TYPE_TIME] = "utcTime",    [TYPE_STATUS] = "jobStatus",
    };
    write_pattern(xml, "trueOrFalse", "xs:boolean", "true|false");
    write_pattern(xml, "utcTime", "xs:dateTime", ".*Z");
    write_pattern(xml, "rankList", "xs:string",
                  "[0-9]+(-[0-9]+(:[0-9]+)?)?(,[0-9]+(-[0-9]+(:[0-9]+)?)?)*");
    write_restriction(xml, "jobStatus", "xs:token", "xs:enumeration", job_status_names);
    write_restriction(xml, "originName", "xs:token", "xs:enumeration", origin_names);
    write_restriction(xml, "typeName", "xs:token", "xs:enumeration", term_type_names);

    OPEN(xml, "xs:attributeGroup", "name", "holders");
    EMPTY(xml, "xs:attribute", "name", "ranks", "type", "rankList");
    EMPTY(xml, "xs:attribute", "name", "nodes", "type", "xs:string");
    EMPTY(xml, "xs:attribute", "name", "origin", "type", "originName");
    EMPTY(xml, "xs:attribute", "name", "variant", "type", "trueOrFalse");
    xml_close(xml);
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        open_extension(xml, term_type_names[type], bases[type]);
        EMPTY(xml, "xs:attributeGroup", "ref", "holders");
        close_levels(xml, 3);
    }

    open_extension(xml, "count", "xs:unsignedLong");
    EMPTY(xml, "xs:attributeGroup", "ref", "holders");
    close_levels(xml, 3);
    open_extension(xml, "entry", "text");
    EMPTY(xml, "xs:attribute", "name", "name", "type", "xs:string", "use", "required");
    EMPTY(xml, "xs:attribute", "name", "type", "type", "typeName");
    close_levels(xml, 3);
    OPEN(xml, "xs:complexType", "name", "nodes");
    EMPTY(xml, "xs:attribute", "name", "name", "type", "xs:string", "use", "required");
    EMPTY(xml, "xs:attribute", "name", "ranks", "type", "rankList", "use", "required");
    EMPTY(xml, "xs:attribute", "name", "shift", "type", "xs:positiveInteger");
    xml_close(xml);
}

/* Declares the elements for the `count` patterns from `first`, which agree up to `depth` bytes. */
static void write_sequence(struct xml_writer *xml, const struct definition *first, size_t count,
                           size_t depth)
{
    OPEN(xml, "xs:sequence");
    for (size_t i = 0, span; i < count; i += span) {
        const char *pattern = first[i].pattern, *part = pattern + depth;
        size_t length = strcspn(part, ".");
        for (span = 1; i + span < count; span++)
            if (strncmp(first[i + span].pattern + depth, part, length + 1) != 0)
                break;
        AUTO_FREE char *name = text_copy_bytes(part, strcspn(part, ".["));
        bool is_leaf = !part[length], is_nodes = text_starts_with(pattern, NODE_LIST) && depth;
        bool repeats =
            is_leaf || (part[length - 1] == ']' && !text_starts_with(pattern, RANK_LIST));
        bool is_required = !depth && text_equal(name, "run");

        OPEN(xml, "xs:element", "name", *part == '*' ? "entry" : name);
        if (is_nodes || is_leaf)
            xml_attribute(xml, "type",
                          is_nodes              ? "nodes"
                          : *part == '*'        ? "entry"
                          : is_count(&first[i]) ? "count"
                                                : term_type_names[first[i].type]);
        if (!is_required)
            xml_attribute(xml, "minOccurs", "0");
        if (repeats)
            xml_attribute(xml, "maxOccurs", "unbounded");
        if (!is_nodes && !is_leaf) {
            OPEN(xml, "xs:complexType");
            write_sequence(xml, first + i, span, depth + length + 1);
            xml_close(xml);
        }
        xml_close(xml);
    }
    xml_close(xml);
}

char *record_schema(void)
{
    struct xml_writer xml;
    struct error error;
    struct buffer schema = {0};
    if (!xml_start(&xml, &error))
        return NULL;
    AUTO_FREE char *version = text_format("%d", RECORD_VERSION);
    OPEN(&xml, "xs:schema", "xmlns:xs", "http://www.w3.org/2001/XMLSchema", "xmlns",
         RECORD_NAMESPACE, "targetNamespace", RECORD_NAMESPACE, "elementFormDefault", "qualified");
    OPEN(&xml, "xs:annotation");
    xml_element(&xml, "xs:documentation",
                "The record of a run. Made by: perigee metadata --schema");
    xml_close(&xml);

    OPEN(&xml, "xs:element", "name", "record");
    OPEN(&xml, "xs:complexType");
    write_sequence(&xml, dictionary, dictionary_size, 0);
    OPEN(&xml, "xs:attribute", "name", "version", "use", "required");
    OPEN(&xml, "xs:simpleType");
    OPEN(&xml, "xs:restriction", "base", "xs:positiveInteger");
    EMPTY(&xml, "xs:maxInclusive", "value", version);
    close_levels(&xml, 3);
    EMPTY(&xml, "xs:attribute", "name", "complete", "type", "trueOrFalse", "use", "required");
    close_levels(&xml, 2);
    write_types(&xml);
    return xml_finish(&xml, &schema, &error) ? buffer_take(&schema) : NULL;
}

static bool validate_document(xmlDoc *document, struct error *error)
{
    AUTO_FREE char *text = record_schema();
    xmlSchemaParserCtxt *parser = text ? xmlSchemaNewMemParserCtxt(text, (int)strlen(text)) : NULL;
    xmlSchema *schema = parser ? xmlSchemaParse(parser) : NULL;
    xmlSchemaValidCtxt *validator = schema ? xmlSchemaNewValidCtxt(schema) : NULL;
    struct error problem = {0};
    xmlSchemaSetValidStructuredErrors(validator, xml_keep_error, &problem);
    bool is_valid = validator && xmlSchemaValidateDoc(validator, document) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    return is_valid ||
           fail(error, "%s", *problem.text ? problem.text : "libxml2 cannot validate it");
}

bool record_validate(const char *path, struct error *error)
{
    struct buffer xml = {0};
    if (!file_read(path, RECORD_FILE_LIMIT, &xml, error)) {
        free(xml.bytes);
        return false;
    }
    /* The reader checks what a schema cannot, such as the type of a custom value. */
    struct record record;
    bool is_valid = record_from_xml(&xml, &record, error);
    xmlDoc *document = is_valid ? xml_parse(&xml, NULL, error) : NULL;
    is_valid = document && validate_document(document, error);
    xmlFreeDoc(document);
    record_free(&record);
    free(xml.bytes);
    return is_valid || fail(error, "%s: %s", path, error->text);
}
