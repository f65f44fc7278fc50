#include "format/xml_reader.h"

#include <libxml/parser.h>
#include <limits.h>
#include <string.h>

void xml_keep_error(void *error, const xmlError *problem)
{
    struct error *kept = error;
    if (*kept->text || problem->level < XML_ERR_ERROR)
        return;
    fail(kept, "line %d: %s", problem->line, problem->message ? problem->message : "malformed");
    kept->text[strcspn(kept->text, "\n")] = '\0';
}

static void refuse_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                           const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    xmlParserCtxt *context = parser;
    fail(context->_private, "line %d: a DOCTYPE is not allowed, since it can load other files",
         context->input->line);
    xmlStopParser(context);
}

xmlDoc *xml_parse(const struct buffer *text, const char *encoding, struct error *error)
{
    if (text->length == 0 || text->length > INT_MAX) {
        fail(error, text->length ? "too large" : "the file is empty");
        return NULL;
    }
    xmlParserCtxt *context = xmlNewParserCtxt();
    if (!context)
        out_of_memory();
    struct error problem = {0};
    context->_private = &problem;
    context->sax->internalSubset = refuse_doctype;
    xmlSetStructuredErrorFunc(&problem, (xmlStructuredErrorFunc)xml_keep_error);
    int options = XML_PARSE_NONET | XML_PARSE_BIG_LINES | (encoding ? XML_PARSE_IGNORE_ENC : 0);
    xmlDoc *document =
        xmlCtxtReadMemory(context, text->bytes, (int)text->length, NULL, encoding, options);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(context);

    if (document && !*problem.text && xmlDocGetRootElement(document))
        return document;
    xmlFreeDoc(document);
    fail(error, "%s", *problem.text ? problem.text : "not XML");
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

static char *adopt(xmlChar *text)
{
    char *copy = text ? text_copy((const char *)text) : NULL;
    xmlFree(text);
    return copy;
}

char *xml_content(const xmlNode *element)
{
    return element ? adopt(xmlNodeGetContent(element)) : NULL;
}

char *xml_property(const xmlNode *element, const char *name)
{
    return element ? adopt(xmlGetProp(element, (const xmlChar *)name)) : NULL;
}

bool xml_fail(struct error *error, const xmlNode *element, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *cause = text_vformat(pattern, arguments);
    va_end(arguments);
    return fail(error, "line %ld: %s", xmlGetLineNo(element), cause);
}
