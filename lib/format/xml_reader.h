/* Parsing XML from anywhere, safely: no DTD, so no entity to load or expand, and no network. */
#pragma once

#include "support/error.h"
#include "support/text.h"

#include <libxml/tree.h>
#include <libxml/xmlerror.h>

#if LIBXML_VERSION < 21200
typedef xmlError xml_problem_t;
#else
typedef const xmlError xml_problem_t;
#endif

/* NULL on failure, with the line and the cause. `encoding` overrides the document's, or is NULL. */
xmlDoc *xml_parse(const struct buffer *text, const char *encoding, struct error *error);

/* A libxml2 error handler that keeps the first error in a zeroed struct error. */
void xml_keep_error(void *error, xml_problem_t *problem);

#define FOR_EACH_ELEMENT(child, parent) \
    for (xmlNode *child = xmlFirstElementChild(parent); child; child = xmlNextElementSibling(child))

/* By local name, whatever the prefix. */
const char *xml_name(const xmlNode *element);
xmlNode *xml_child(xmlNode *parent, const char *name);
/* Both are NULL if there is no such element or attribute. */
char *xml_content(const xmlNode *element);
char *xml_property(const xmlNode *element, const char *name);

/* As fail, with the element's line in front. */
bool xml_fail(struct error *error, const xmlNode *element, const char *pattern, ...)
    PRINTF_LIKE(3, 4);
