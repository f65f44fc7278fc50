/* run.xml. */
#include "format/record_xml.h"
#include "fuzz.h"

static size_t ranks_named(const struct record *record)
{
    size_t count = 0;
    FOR_EACH (node, record->nodes)
        count += rank_set_size(&node->ranks);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer bytes = buffer_from(data, size), written = {0};
    struct record record;
    struct error error;
    /* Millions of ranks are valid, and only slow the search. */
    if (record_from_xml(&bytes, &record, &error) && ranks_named(&record) < 10000)
        MUST(record_to_xml(&record, &written, &error));
    record_free(&record);
    free(written.bytes);
    free(bytes.bytes);
    return 0;
}
