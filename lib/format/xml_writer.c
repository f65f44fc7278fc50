#include "format/xml_writer.h"

#include "config.h"
#include "support/loader.h"

#include <libxml/xmlwriter.h>

#define LIBXML_FUNCTIONS(X)        \
    X(xmlBufferCreate)             \
    X(xmlBufferContent)            \
    X(xmlBufferFree)               \
    X(xmlNewTextWriterMemory)      \
    X(xmlFreeTextWriter)           \
    X(xmlTextWriterSetIndent)      \
    X(xmlTextWriterStartDocument)  \
    X(xmlTextWriterEndDocument)    \
    X(xmlTextWriterStartElement)   \
    X(xmlTextWriterEndElement)     \
    X(xmlTextWriterWriteAttribute) \
    X(xmlTextWriterWriteString)

static struct {
#define X(name) __typeof__(name) *name;
    LIBXML_FUNCTIONS(X)
#undef X
} libxml;

static void check(struct xml_writer *xml, int result)
{
    xml->has_failed |= result < 0;
}

/* A compute node need not have the version that was built against. Version 2.14 changed the soname,
 * but none of these functions, and we look into none of their structures. */
static bool load(struct error *error)
{
    static const char *const sonames[] = {"libxml2.so.16", "libxml2.so.2"};
#define X(name) {#name, &libxml.name},
    const struct wanted_symbol symbols[] = {LIBXML_FUNCTIONS(X)};
#undef X
    bool is_loaded = library_load(LIBXML2_SONAME, symbols, COUNT_OF(symbols), error);
    struct error ignored;
    for (size_t i = 0; !is_loaded && i < COUNT_OF(sonames); i++)
        is_loaded = library_load(sonames[i], symbols, COUNT_OF(symbols), &ignored);
    return is_loaded;
}

bool xml_start(struct xml_writer *xml, struct error *error)
{
    if (!load(error))
        return false;
    *xml = (struct xml_writer){.buffer = libxml.xmlBufferCreate()};
    xml->writer = xml->buffer ? libxml.xmlNewTextWriterMemory(xml->buffer, 0) : NULL;
    if (!xml->writer)
        out_of_memory();
    check(xml, libxml.xmlTextWriterSetIndent(xml->writer, 1));
    check(xml, libxml.xmlTextWriterStartDocument(xml->writer, "1.0", "UTF-8", NULL));
    return true;
}

void xml_open(struct xml_writer *xml, const char *name)
{
    check(xml, libxml.xmlTextWriterStartElement(xml->writer, (const xmlChar *)name));
}

void xml_attribute(struct xml_writer *xml, const char *name, const char *value)
{
    check(xml, libxml.xmlTextWriterWriteAttribute(xml->writer, (const xmlChar *)name,
                                                  (const xmlChar *)value));
}

void xml_text(struct xml_writer *xml, const char *text)
{
    check(xml, libxml.xmlTextWriterWriteString(xml->writer, (const xmlChar *)text));
}

void xml_close(struct xml_writer *xml)
{
    check(xml, libxml.xmlTextWriterEndElement(xml->writer));
}

void xml_element(struct xml_writer *xml, const char *name, const char *text)
{
    if (!text)
        return;
    xml_open(xml, name);
    xml_text(xml, text);
    xml_close(xml);
}

bool xml_finish(struct xml_writer *xml, struct buffer *result, struct error *error)
{
    check(xml, libxml.xmlTextWriterEndDocument(xml->writer));
    libxml.xmlFreeTextWriter(xml->writer);
    if (!xml->has_failed)
        buffer_add(result, (const char *)libxml.xmlBufferContent(xml->buffer));
    libxml.xmlBufferFree(xml->buffer);
    return !xml->has_failed || fail(error, "libxml2 could not write the document");
}
