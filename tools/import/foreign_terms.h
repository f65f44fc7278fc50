/* Other tools' metadata, mapped onto the dictionary. Elements are known by their local names,
 * whatever the prefix. What the dictionary has no term for becomes a custom one. */
#pragma once

#include "format/xml_reader.h"
#include "metadata/record.h"

bool import_tau_metadata(xmlNode *root, terms_t *terms, struct error *error);
bool import_peri(xmlNode *root, terms_t *terms, struct error *error);
/* As a record of its own: with the nodes whose ranks it gives, and each value of a key once. */
bool import_peri_record(xmlNode *root, struct record *record, struct error *error);
