#include "formats/format.h"

#include "system/output.h"

#include <ctype.h>

#define FORMAT_ADDRESS(name) &name##_format,
const struct format *const formats[FORMAT_COUNT] = {FORMATS(FORMAT_ADDRESS)};

const struct format *format_named(const char *name)
{
    FOR_EACH_FORMAT (format)
        if (text_equal(format->name, name))
            return format;
    return NULL;
}

const struct format *format_with_suffix(const char *suffix)
{
    AUTO_FREE char *lower = text_copy(suffix);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    FOR_EACH_FORMAT (format)
        if (format->suffixes && text_is_one_of(lower, format->suffixes))
            return format;
    return NULL;
}

static char *format_names(bool is_for_export, const char *separator)
{
    struct buffer names = {0};
    FOR_EACH_FORMAT (format)
        if (is_for_export ? format->write != NULL : format->read != NULL)
            buffer_printf(&names, "%s%s", names.length ? separator : "", format->name);
    return buffer_take(&names);
}

char *import_format_names(const char *separator)
{
    return format_names(false, separator);
}

char *export_format_names(const char *separator)
{
    return format_names(true, separator);
}

bool export_run(struct run *run, struct export_request request, struct error *error)
{
    if (!run_record(run)->terms.count && !run_has_ranks(run, error))
        return false;
    if (request.format->output == WRITES_FOLDER)
        return request.format->write(run, &request, error);
    struct output output;
    if (!output_open(&output, request.path, error))
        return false;
    request.stream = output.stream;
    return output_close(&output, request.format->write(run, &request, error), error);
}

const char *export_value(const struct export_request *request, const struct export_option *option)
{
    for (size_t i = 0; i < MOST_EXPORT_OPTIONS; i++)
        if (request->format->options[i] == option)
            return request->values[i];
    return NULL;
}

bool export_xml(struct xml_writer *xml, const struct export_request *request, struct error *error)
{
    struct buffer text = {0};
    bool is_made = xml_finish(xml, &text, error);
    if (is_made)
        fputs(text.bytes, request->stream);
    free(text.bytes);
    return is_made;
}
