/* gzip, and the tables of profiles, term sets and symbols. */
#include "format/gzip.h"
#include "fuzz.h"
#include "model/sites.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer bytes = buffer_from(data, size), unpacked = {0};
    struct profile profile = {0};
    struct site_file sites = {0};
    struct term_file terms = {0};
    struct error error;
    struct buffer *text = gzip_unpack(&bytes, 1 << 20, &unpacked, &error) ? &unpacked : &bytes;
    if (text_starts_with(text->bytes, site_file_layout.kind))
        tables_from_text(&site_file_layout, text, &sites, &error);
    else if (text_starts_with(text->bytes, term_file_layout.kind))
        tables_from_text(&term_file_layout, text, &terms, &error);
    else if (tables_from_text(&profile_layout, text, &profile, &error) &&
             profile_check(&profile, &error))
        use_profile(&profile);
    FOR_EACH (term, terms.terms)
        term_check(term);
    tables_free(&site_file_layout, &sites);
    tables_free(&term_file_layout, &terms);
    profile_free(&profile);
    free(unpacked.bytes);
    free(bytes.bytes);
    return 0;
}
