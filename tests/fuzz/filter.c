/* A filter file, with its last line as the name of a region. */
#include "fuzz.h"

#include "support/filter.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer text = buffer_from(data, size);
    const char *last = strrchr(text.bytes, '\n');
    AUTO_FREE char *name = text_copy(last ? last + 1 : "");
    text.length = last ? (size_t)(last - text.bytes) : size;
    text.bytes[text.length] = '\0';

    struct filter filter;
    struct error error;
    if (filter_parse(&text, &filter, &error)) {
        filter_keeps(&filter, name, NULL);
        filter_keeps_file(&filter, name);
    }
    filter_free(&filter);
    free(text.bytes);
    return 0;
}
