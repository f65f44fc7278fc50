/* run.xml. Writing is open to the library, which loads libxml2 only for that moment.
 * Reading and validating, in record_read.c and record_schema.c, are linked into the command alone.
 *
 * A key's parts are nested elements; an item of a list is a repeated one; "*" is <entry name="">.
 * A value that only some have says who, in a `ranks` or `nodes` attribute. */
#pragma once

#include "metadata/record.h"

#define RECORD_NAMESPACE "urn:perigee:run"
#define RECORD_VERSION 1
#define RECORD_FILE_LIMIT ((size_t)256 << 20)

/* Sorts the record. */
bool record_to_xml(struct record *record, struct buffer *xml, struct error *error);
bool record_write(struct record *record, const char *path, struct error *error);

/* The caller frees the record even after a failure. Errors name the file. */
bool record_read(const char *path, struct record *record, struct error *error);
bool record_from_xml(const struct buffer *xml, struct record *record, struct error *error);

/* The XSD, made from the dictionary. */
char *record_schema(void);
bool record_validate(const char *path, struct error *error);
