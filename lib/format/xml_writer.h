/* Writing indented XML to memory through libxml2, which is loaded on first use. Names and text must
 * be valid in XML. Failures are remembered, so only the first and last calls need checking. */
#pragma once

#include "support/error.h"
#include "support/text.h"

struct xml_writer {
    void *buffer, *writer;
    bool has_failed;
};

bool xml_start(struct xml_writer *xml, struct error *error);
void xml_open(struct xml_writer *xml, const char *name);
void xml_attribute(struct xml_writer *xml, const char *name, const char *value);
void xml_text(struct xml_writer *xml, const char *text);
void xml_close(struct xml_writer *xml);
/* An element with only text in it; nothing if the text is NULL. */
void xml_element(struct xml_writer *xml, const char *name, const char *text);
/* Closes what is open, appends the document to `result`, and frees the writer. */
bool xml_finish(struct xml_writer *xml, struct buffer *result, struct error *error);
