#include "import/term_files.h"

#include "format/gzip.h"
#include "import/foreign_terms.h"
#include "import/importer.h"
#include "import/text_encoding.h"
#include "support/files.h"

#include <string.h>

#define TERM_FILE_LIMIT ((size_t)64 << 20)

static void unquote(char *value)
{
    size_t length = strlen(value);
    if (length >= 2 && (*value == '"' || *value == '\'') && value[length - 1] == *value) {
        memmove(value, value + 1, length - 2);
        value[length - 2] = '\0';
    }
}

/* Takes what a shell script or a .env file would have, too: export KEY="value". */
static bool import_line(char *line, terms_t *terms, struct error *error)
{
    text_trim(line);
    if (!*line || *line == '#' || *line == ';')
        return true;
    char *equals = strchr(line, '=');
    if (!equals)
        return terms_add_assignment(terms, line, error);
    *equals = '\0';
    char *key = tidy_key(line), *value = text_trim(equals + 1);
    if (text_starts_with(key, "export "))
        key = text_trim(key + strlen("export "));
    unquote(key);
    unquote(value);
    return terms_add_user(terms, key, value, TYPE_TEXT, error);
}

static bool import_lines(char *text, terms_t *terms, struct error *error)
{
    for (size_t number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        AUTO_FREE char *line = text_copy_bytes(text, length);
        if (!import_line(line, terms, error))
            return fail(error, "line %zu: %s", number, error->text);
        text += length + (text[length] != '\0') + text_starts_with(text + length, "\r\n");
    }
    return true;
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
