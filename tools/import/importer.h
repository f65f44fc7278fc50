/* Reading other tools' profiles. An importer turns the bytes of one file into calls of the builder
 * in import/builder.h. It opens no file itself. */
#pragma once

#include "format/xml_reader.h"
#include "import/builder.h"

struct import_file {
    const char *name; /* within the folder that was given; else the last part of its path */
    /* Terminated, and with gzip undone. Unless the importer is binary: UTF-8 without a byte-order
     * mark or a NUL, with lines that end in \n alone. */
    struct buffer bytes;
    size_t position; /* among the folder's files of this format, in natural order; else 0 */
};

struct importer {
    const char *name;  /* for --from, such as "mpip" */
    const char *title; /* for people, and the default of data.tool.name */
    bool is_binary;
    /* Whether a folder of such files is one run. If not, it must hold just one. */
    bool takes_many_files;
    /* A quick look, which a damaged file of the format should pass, so that read() can say why. */
    bool (*recognises)(const struct import_file *file);
    /* Errors are "line N: cause". The caller puts the file in front, and discards the import. */
    bool (*read)(const struct import_file *file, struct import *import, struct error *error);
};

extern const struct importer tau_importer, tau_xml_importer, peri_importer, mpip_importer,
    gprof_importer, ipm_importer, cube3_importer, cube4_importer;

/* NULL past the last. */
const struct importer *importer_at(size_t position);
const struct importer *importer_named(const char *name);
/* All of them, for a message. The caller frees the text. */
char *importer_names(const char *separator);

/* Adds a file or a folder to `import`. `importer` is NULL to recognise the format. Errors name the
 * file. */
bool import_path(const char *path, const struct importer *importer, struct import *import,
                 struct error *error);
/* The same for one file's bytes, as they are on disk. */
bool import_bytes(const char *name, const struct buffer *bytes, const struct importer *importer,
                  struct import *import, struct error *error);

/* ---- For importers ---- */

#define IMPORT_FILE_LIMIT ((size_t)1 << 30)

/* For the parts of a binary file: these append to `plain` and `text` what import_file promises.
 * Bytes that are not in gzip format are copied. */
bool import_unpack(const struct buffer *bytes, struct buffer *plain, struct error *error);
bool import_decode(const struct buffer *bytes, struct buffer *text, struct error *error);

/* As xml_parse(), for decoded text, which may have blank lines before its declaration. */
xmlDoc *import_parse_xml(const struct buffer *text, struct error *error);

/* struct line_reader lines = {.rest = file->bytes.bytes}; */
struct line_reader {
    const char *rest;
    size_t number;      /* of the line that was read last, from 1 */
    struct buffer line; /* lines_free() frees it */
};

/* The next line that is not blank, without white space at its end; NULL after the last. The caller
 * may change it, and it is valid until the next call. */
char *lines_next(struct line_reader *lines);
/* As fail, with the line's number in front. */
bool lines_fail(const struct line_reader *lines, struct error *error, const char *pattern, ...)
    PRINTF_LIKE(3, 4);
void lines_free(struct line_reader *lines);
