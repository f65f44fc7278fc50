#include "format/image_decoder.h"

const struct table_list heap_tables = {0};

bool heap_check(const struct profile *profile, struct error *error)
{
    (void)profile, (void)error;
    return true;
}

void heap_decode(struct decoder *decoder)
{
    (void)decoder;
}
