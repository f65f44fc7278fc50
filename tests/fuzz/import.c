/* Other tools' profiles: every importer gets each input, whether it would recognise it or not. */
#include "fuzz.h"
#include "import/importer.h"

static void try_importer(const struct buffer *bytes, const struct importer *importer)
{
    struct import *import = import_start();
    struct error error;
    if (import_bytes("input", bytes, importer, import, &error) && import_finish(import, &error))
        for (size_t i = 0; import_profile(import, i); i++)
            use_profile(import_profile(import, i));
    import_free(import);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer bytes = buffer_from(data, size);
    try_importer(&bytes, NULL);
    for (size_t i = 0; importer_at(i); i++)
        try_importer(&bytes, importer_at(i));
    free(bytes.bytes);
    return 0;
}
