#include "import/term_files.h"

#include "format/gzip.h"
#include "import/foreign_terms.h"
#include "import/importer.h"
#include "import/text_encoding.h"
#include "metadata/misspelling.h"
#include "support/assignment_lines.h"
#include "support/files.h"

#include <string.h>

#define TERM_FILE_LIMIT ((size_t)64 << 20)

static bool import_lines(const char *text, terms_t *terms, struct error *error)
{
    struct assignment_reader reader = {.rest = text};
    enum assignment_result result;
    while ((result = assignment_next(&reader, error)) == ASSIGNMENT_READ &&
           terms_add_user(terms, tidy_key(reader.key), reader.value, TYPE_TEXT, error)) {
        AUTO_FREE char *doubt = doubt_about_key(tidy_key(reader.key));
        if (doubt)
            say("%s", doubt);
    }
    if (result == ASSIGNMENT_MALFORMED && !reader.value)
        terms_add_assignment(terms, reader.key,
                             error); /* for an error that shows the line, masked */
    assignment_reader_free(&reader);
    return result == ASSIGNMENTS_ENDED || fail(error, "line %zu: %s", reader.line, error->text);
}

static bool import_xml(const struct buffer *text, terms_t *terms, struct error *error)
{
    xmlDoc *document = import_parse_xml(text, error);
    if (!document)
        return false;

    xmlNode *root = xmlDocGetRootElement(document);
    bool is_read;
    if (text_equal(xml_name(root), "metadata"))
        is_read = import_tau_metadata(root, terms, error);
    else if (text_equal(xml_name(root), "runrules"))
        is_read = import_peri(root, terms, error);
    else
        is_read = xml_fail(error, root, "<%.80s> is neither tau:metadata nor peri:runrules",
                           xml_name(root));
    xmlFreeDoc(document);
    return is_read;
}

bool terms_import_bytes(const struct buffer *bytes, terms_t *terms, struct error *error)
{
    struct buffer unpacked = {0}, text = {0};
    bool is_packed = bytes->length >= 2 && text_starts_with(bytes->bytes, "\x1f\x8b");
    bool is_read = (!is_packed || gzip_unpack(bytes, TERM_FILE_LIMIT, &unpacked, error)) &&
                   decode_text(is_packed ? &unpacked : bytes, &text, error);
    if (is_read)
        is_read = text.bytes[strspn(text.bytes, " \t\r\n")] == '<'
                      ? import_xml(&text, terms, error)
                      : import_lines(text.bytes, terms, error);
    free(unpacked.bytes);
    free(text.bytes);
    return is_read && (terms->count || fail(error, "it holds no terms"));
}

bool terms_import(const char *path, terms_t *terms, struct error *error)
{
    struct buffer bytes = {0};
    bool is_read =
        file_read(path, TERM_FILE_LIMIT, &bytes, error) &&
        (terms_import_bytes(&bytes, terms, error) || fail(error, "%s: %s", path, error->text));
    free(bytes.bytes);
    return is_read;
}

bool terms_import_option(const char *assignment, terms_t *terms, struct error *error)
{
    if (!terms_add_assignment(terms, assignment, error))
        return false;
    AUTO_FREE char *doubt = doubt_about_key(assignment);
    if (doubt)
        say("%s", doubt);
    const char *comma = strchr(assignment, '=');
    while (comma && !starts_another_assignment(comma))
        comma = strchr(comma + 1, ',');
    if (comma)
        say("all that follows the first = is the value of %s; each term needs a --set of its own",
            terms->items[terms->count - 1].key);
    return true;
}
