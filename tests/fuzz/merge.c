/* The files of `perigee metadata --merge`: encodings, key=value lines, TAU's XML and PERI XML. */
#include "formats/term_files.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer bytes = buffer_from(data, size);
    terms_t terms = {0};
    struct error error;
    terms_import_bytes(&bytes, &terms, &error);
    FOR_EACH (term, terms)
        MUST(term_check(term));
    terms_free(&terms);
    free(bytes.bytes);
    return 0;
}
