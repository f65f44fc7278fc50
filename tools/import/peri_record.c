/* A PERI XML record, which describes a run and holds no profile. */
#include "import/foreign_terms.h"
#include "import/importer.h"

#include <string.h>

static bool recognises(const struct import_file *file)
{
    return strstr(file->bytes.bytes, "<runrules") || strstr(file->bytes.bytes, ":runrules");
}

static bool read_record(xmlNode *root, struct import *import, struct error *error)
{
    if (!text_equal(xml_name(root), "runrules"))
        return xml_fail(error, root, "<%.80s> is not peri:runrules", xml_name(root));
    struct record *record = import_record(import);
    if (!import_peri_record(root, record, error))
        return false;
    import_note(import, "it was imported from a PERI record, which holds no profile");
    return record->terms.count || xml_fail(error, root, "it holds no terms");
}

static bool read_file(const struct import_file *file, struct import *import, struct error *error)
{
    xmlDoc *document = import_parse_xml(&file->bytes, error);
    bool is_read = document && read_record(xmlDocGetRootElement(document), import, error);
    xmlFreeDoc(document);
    return is_read;
}

const struct importer peri_importer = {
    .name = "peri",
    .title = "PERI",
    .recognises = recognises,
    .read = read_file,
};
