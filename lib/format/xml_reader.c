#include "format/xml_reader.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <limits.h>
#include <string.h>

/* The readers recurse, so they need a limit. With XML_PARSE_HUGE, libxml2's is 2048 or none. */
#define DEEPEST_ELEMENT 2000

/* Later versions deprecate a parser's members, and the handler that a thread's parsers share. */
#if LIBXML_VERSION < 21400
#define xmlCtxtGetSaxHandler(parser) ((parser)->sax)
#define xmlCtxtGetPrivate(parser) (((xmlParserCtxt *)(parser))->_private)
#define xmlCtxtSetPrivate(parser, data) ((parser)->_private = (data))
#define xmlCtxtSetErrorHandler(parser, handler, data) xmlSetStructuredErrorFunc(data, handler)
#endif

struct parsing {
    struct error problem; /* the first */
    int depth;
};

void xml_keep_error(void *error, xml_problem_t *problem)
{
    struct error *kept = error;
    if (*kept->text || problem->level < XML_ERR_ERROR)
        return;
    fail(kept, "line %d: %s", problem->line, problem->message ? problem->message : "malformed");
    kept->text[strcspn(kept->text, "\n")] = '\0';
}

static void refuse(void *parser, const char *cause)
{
    struct parsing *parsing = xmlCtxtGetPrivate(parser);
    if (!*parsing->problem.text)
        fail(&parsing->problem, "line %d: %s", xmlSAX2GetLineNumber(parser), cause);
    xmlStopParser(parser);
}

static void refuse_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                           const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    refuse(parser, "a DOCTYPE is not allowed, since it can load other files");
}

static void start_element(void *parser, const xmlChar *name, const xmlChar *prefix,
                          const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                          int attribute_count, int default_count, const xmlChar **attributes)
{
    struct parsing *parsing = xmlCtxtGetPrivate(parser);
    if (++parsing->depth <= DEEPEST_ELEMENT) {
        xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces,
                              attribute_count, default_count, attributes);
        return;
    }
    AUTO_FREE char *cause = text_format("elements are nested more than %d deep", DEEPEST_ELEMENT);
    refuse(parser, cause);
}

static void end_element(void *parser, const xmlChar *name, const xmlChar *prefix,
                        const xmlChar *uri)
{
    struct parsing *parsing = xmlCtxtGetPrivate(parser);
    parsing->depth--;
    xmlSAX2EndElementNs(parser, name, prefix, uri);
}

xmlDoc *xml_parse(const struct buffer *text, const char *encoding, struct error *error)
{
    if (text->length == 0 || text->length > INT_MAX) {
        fail(error, text->length ? "too large" : "the file is empty");
        return NULL;
    }
    xmlParserCtxt *parser = xmlNewParserCtxt();
    if (!parser)
        out_of_memory();
    struct parsing parsing = {0};
    xmlCtxtSetPrivate(parser, &parsing);
    xmlSAXHandler *handlers = xmlCtxtGetSaxHandler(parser);
    handlers->internalSubset = refuse_doctype;
    handlers->startElementNs = start_element;
    handlers->endElementNs = end_element;
    xmlCtxtSetErrorHandler(parser, xml_keep_error, &parsing.problem);
    /* A large run's row or list can pass 10 MB. With no entities, nothing outgrows the file. */
    int options = XML_PARSE_HUGE | XML_PARSE_NONET | XML_PARSE_BIG_LINES |
                  (encoding ? XML_PARSE_IGNORE_ENC : 0);
    xmlDoc *document =
        xmlCtxtReadMemory(parser, text->bytes, (int)text->length, NULL, encoding, options);
    xmlCtxtSetErrorHandler(parser, NULL, NULL);
    xmlFreeParserCtxt(parser);

    if (document && !*parsing.problem.text && xmlDocGetRootElement(document))
        return document;
    xmlFreeDoc(document);
    fail(error, "%s", *parsing.problem.text ? parsing.problem.text : "not XML");
    return NULL;
}

const char *xml_name(const xmlNode *element)
{
    return (const char *)element->name;
}

xmlNode *xml_child(xmlNode *parent, const char *name)
{
    FOR_EACH_ELEMENT (child, parent)
        if (text_equal(xml_name(child), name))
            return child;
    return NULL;
}

char *xml_content(const xmlNode *element)
{
    if (!element)
        return NULL;
    xmlChar *text = xmlNodeGetContent(element);
    if (!text)
        out_of_memory();
    char *copy = text_copy((const char *)text);
    xmlFree(text);
    return copy;
}

/* xmlGetProp would give NULL too when memory has run out. */
char *xml_property(const xmlNode *element, const char *name)
{
    return xml_content((const xmlNode *)xmlHasProp(element, (const xmlChar *)name));
}

bool xml_fail(struct error *error, const xmlNode *element, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *cause = text_vformat(pattern, arguments);
    va_end(arguments);
    return fail(error, "line %ld: %s", xmlGetLineNo(element), cause);
}
