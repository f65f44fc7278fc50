/* Live images. */
#include "format/image.h"
#include "fuzz.h"
#include "run/outcome.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer bytes = buffer_from(data, size);
    struct profile profile;
    struct error error;
    if (image_decode(bytes.bytes, bytes.length, 0, &profile, &error)) {
        struct fate fate = fate_of(&profile.process, PROCESS_GONE);
        free(fate_text(&fate));
        use_profile(&profile);
    }
    profile_free(&profile);
    free(bytes.bytes);
    return 0;
}
