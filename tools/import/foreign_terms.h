/* Other tools' metadata, mapped onto the dictionary. Elements are known by their local names,
 * whatever the prefix. What the dictionary has no term for becomes a custom one. */
#pragma once

#include "format/xml_reader.h"
#include "metadata/terms.h"

bool import_tau_metadata(xmlNode *root, terms_t *terms, struct error *error);
bool import_peri(xmlNode *root, terms_t *terms, struct error *error);
